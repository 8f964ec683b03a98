# The defaults. Lay a file over them with --configfile, or single keys with --config.
# docs/config-keys.md is generated from the comments here.

# The task set of the cascade study. A path under `data/` that is not in the current folder means
# Bureau's own file.
tasks: data/test.jsonl

# The tasks on which calibration is fitted and the frontier is searched. With the default, the
# search also takes `data/dev_extended.jsonl`.
dev_tasks: data/dev.jsonl

# The output folder. Targets move with it.
results: results

# The policies to run, by file name.
policies: [P1, P2, P3, P4, P5a, P5b, fast, best]

# A folder of your own policies. One with the name of ours replaces it.
policy_folder: null

# A folder of your own prompts. One with the name of ours replaces it.
prompt_folder: null

# The model of each tier.
tiers:
  tier0: minilm-118m
  tier1: smollm2-360m
  tier2: granite3.3-2b
  tier3: smollm3-3b

# The models of the sections study and of MBPP, smallest first. The last breaks ties.
ensemble: [smollm2-360m, granite3.3-2b, smollm3-3b]

# Where each model comes from.
models:
  minilm-23m: {embedder: english}
  minilm-118m: {embedder: multilingual}
  smollm2-135m:
    repo: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
    quantise: Q8_0
  smollm2-360m:
    repo: HuggingFaceTB/SmolLM2-360M-Instruct
    revision: a10cc1512eabd3dde888204e902eca88bddb4951
    quantise: Q8_0
  smollm2-1.7b:
    repo: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    quantise: Q4_K_M
  smollm2-1.7b-q8:
    repo: HuggingFaceTB/SmolLM2-1.7B-Instruct
    revision: 31b70e2e869a7173562077fd711b654946d38674
    quantise: Q8_0
  granite3.3-2b:
    repo: ibm-granite/granite-3.3-2b-instruct
    revision: 707f574c62054322f6b5b04b6d075f0a8f05e0f0
    quantise: Q4_K_M
  smollm3-3b:
    repo: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    quantise: Q4_K_M
    template_options: {enable_thinking: false}
  # The study's tier 2. It has not been run with Bureau; see docs/models.md.
  qwen2.5-1.5b:
    repo: Qwen/Qwen2.5-1.5B-Instruct-GGUF
    file: qwen2.5-1.5b-instruct-q4_k_m.gguf

# For a tier, a model or `all`: the workers over which its layers are split, as HOST:PORT.
workers: {}

# A job on your own file, which then replaces the studies. Its files go to its work folder.
job: null

# A discovery of labels, which then replaces the studies. It writes `results/discover/labels.yaml`.
discover: null

# The rounds in which a language model teaches a job that has few labelled rows or none. With 0 it
# reads nothing.
rounds: 3

# Lists of models that a job can name.
presets:
  default: [granite3.3-2b]
  multilingual: [smollm3-3b]
  none: []
  # For a job that names no model, and began without the extra `llm`.
  without-llm: []

# The `repo` and `revision` of each embedder, and optionally its `pooling`, `prefix` and
# `precision`.
embedders:
  english:
    repo: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  english-large:
    repo: sentence-transformers/all-mpnet-base-v2
    revision: e8c3b32edf5434bc2275fc9bab85f82640a19130
  multilingual:
    repo: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
    revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42

# For triage: `fitted` for each model, or `published`.
calibration: fitted
published_calibration:
  # The study's bias, which was tuned for Qwen2.5-0.5B.
  bias: 2.5
  # The study's temperature.
  temperature: 1.6

sections:
  # `test` or `dev`.
  split: test
  # How many tasks are generated.
  tasks: 40
  # Further development tasks, at least 6, on which the methods are calibrated.
  fit_tasks: 10
  # The seed of the generated tasks.
  seed: 0
  # The policies to run with each model alone, and with all of them voting.
  methods: [whole, blocks, rows, read]
  # The policy of the row `cascade`.
  cascade: read_cascade
  # A switch for each of the study's seven elements.
  elements:
    split: true
    executors: true
    foreign_ids: true
    cross_review: true
    format_control: true
    chief: true
    revision: true

sweep:
  # The numbers of records in a block.
  sizes: [1, 2, 3, 6, 9, 18]
  # Fewer models, for a shorter sweep.
  models: []
  # Fewer tasks, for a shorter sweep.
  tasks: null

mbpp:
  # A URL, or the path of `mbpp.jsonl`. A download is kept beside the models.
  source: https://raw.githubusercontent.com/google-research/google-research/master/mbpp/mbpp.jsonl
  # `test`, or `dev` for ids 511 to 600.
  split: test
  # How many problems are solved.
  tasks: 200
  # The policies to compare.
  policies: [one_try, best_of_n, role_swarm, repair_cascade]
  # Each policy's budget for one problem, in tokens times billions of parameters.
  budget: 4000

speed:
  # The models to time.
  models: [smollm2-135m, granite3.3-2b]
  # The workloads to time.
  workloads: [score, blocks, extract, write, repair, long]
  # The other engines to time.
  engines: [llama-server, llama-loop, llama-bench]
  # The requests in a workload. `write` and `repair` have at most 32, and `long` has one.
  requests: 32
  # The runs of each engine.
  rounds: 3
  # A folder with `llama-server` and `llama-bench`, which are otherwise compiled.
  peers: null
  # llama-server's flags. The first round tries each, and the later ones repeat the fastest.
  # Repacked weights are faster on some processors and slower on others, so each is tried both ways.
  server:
    score: [-np 1, -np 1 --no-repack]
    blocks: [-np 1, -np 1 --no-repack, -np 4, -np 4 --no-repack]
    extract:
      - -np 4
      - -np 4 --no-repack
      - -np 1
      - -np 1 --no-repack
      - >-
        -np 1 --spec-type ngram-simple
        --spec-ngram-simple-size-n 2 --spec-ngram-simple-size-m 15
      - >-
        -np 1 --no-repack --spec-type ngram-simple
        --spec-ngram-simple-size-n 2 --spec-ngram-simple-size-m 15
    write: [-np 32, -np 32 --no-repack, -np 16, -np 16 --no-repack]
    repair:
      - -np 32
      - -np 32 --no-repack
      - -np 16
      - -np 16 --no-repack
      - >-
        -np 4 --spec-type ngram-simple
        --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 15
      - >-
        -np 4 --no-repack --spec-type ngram-simple
        --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 15
    long: [-np 1, -np 1 --no-repack]

frontier:
  # The policies to run beside the search's own.
  baselines: [P1, P2, P3, P4, P5a, P5b]
  # The most steps for one kind of task.
  most_steps: 3
  # Each name goes to the cheapest policy whose cross-validated accuracy is within this of the
  # highest.
  within: {fast: 0.05, best: 0.005}
  # The steps that the search chooses among, for each kind of task.
  # A list gives the settings to choose among, and `false` leaves a key out. One small model is often
  # sure of a wrong label or value, so every candidate here accepts one only with a second opinion.
  # They ask by `words`, `spans` and `conditions`, as a job on a user's file must.
  candidates:
    triage:
      - model: tier0
        ask: words
        prompt: triage_likeness
        lower_case: true
        mentions: 2
        checks: {confirmed: true}
      - &words
        model: tier1
        ask: words
        prompt: triage_words
        lower_case: true
        below_merit: [false, 0.9, 0.7, 0.5]
        checks: {confidence: [0.8, 0.5], confirmed: true}
      - {<<: *words, model: tier2}
      - {<<: *words, model: tier3}
    extract:
      # The fields' names choose, and the model is asked only about text.
      - {model: tier1, ask: spans, prompt: job_extract, cues: 0, checks: {seconded: 0.75}}
      - &spans
        model: tier2
        ask: spans
        prompt: job_extract
        cues: 0.9
        below_merit: [false, 0.5]
        checks: {seconded: 0.75}
      - {<<: *spans, model: tier3}
    code:
      - &function
        model: tier1
        prompt: code_brief
        shown_tests: 2
        max_tokens: 160
        min_merit: [false, 0.25, 0.5]
        checks: {visible_tests: true}
      - {<<: *function, model: tier2}
      - {<<: *function, model: tier3}
      - {<<: *function, model: tier3, shown_tests: 1, max_tokens: 80}
      - {<<: *function, model: tier3, shown_tests: 100}
      # Of many samples, one may pass the tests by luck.
      - <<: *function
        model: tier3
        samples: [2, 4]
        temperature: 0.8
        seed: 1
        checks: {visible_tests: true, second_opinion: true}
    filter:
      - {model: tier3, ask: conditions, prompt: job_filter, checks: {confidence: 0.8}}

compare:
  # The policy that a comparison varies.
  policy: P2
  # The models to compare.
  models: []
  # The prompts to compare.
  prompts: []
  # The seeds to compare.
  seeds: []
  # A temperature for all that the models write.
  temperature: null

table2:
  # The layers of the memory benchmark's network.
  layers: 24
  # The width of each layer.
  width: 4096
  # The seed of its weights.
  seed: 0
  # How often a vector passes through the network.
  steps: 32
  # The processes of the pipeline.
  processes: 3
  # The most memory that each may hold.
  limit_mib: 600
  # The delays on each hop.
  delays_ms: [0.4, 4.5, 60]
  # The inputs that are under way at once.
  in_flight: 16

hosts:
  # The model that `hosts.csv` times.
  model: smollm2-1.7b
  # How many workers hold its layers.
  workers: 3
  # How the workers are connected.
  links: [loopback, namespaces]
  # The round-trip times to try.
  delays_ms: [0, 0.4, 4.5, 60]
  # The numbers of replies written at once.
  sequences: [1, 16]
  # The length of each reply.
  tokens: 32
  # Where there are no user namespaces, start the workers on the machine's own loopback.
  trust_local_users: false

engine:
  # The memory budget of the model's process. `auto` follows the model and the machine.
  memory_mib: auto
  # The same for each worker. `auto` is 600, or more if its layers and 2,048 tokens need it.
  worker_mib: auto
  # The most replies written at once.
  sequences: 32
  # With `false`, llama.cpp's tiled attention is used, and a reply may depend on the others in its
  # batch.
  independent: true
  # `auto` uses Bureau's own kernels where they can run, and `llama.cpp` turns them off.
  kernels: auto
  # `auto` is the physical cores that the process may use. `--cores` does not change it.
  threads: auto
  # The layers on the GPU, where the build has one.
  gpu_layers: all

sandbox:
  # The processor time for one test of generated code.
  cpu_seconds: 2
  # The address space of generated code.
  memory_mib: 512
  # Where Linux cannot isolate generated code, run it with your own rights.
  allow_unisolated: false

# Give every step an empty cache, and keep none of its replies.
cold: false

# For a job: compute nothing, and mark the rows that the cache cannot answer as `pending`.
cached_only: false

# Rebuild Table 3 from the recorded replies, in the folder `recorded` under `results`.
recorded: false

# Split the tasks into up to 256 parts, which changes no answer. `auto` gives each 4 to 8 MiB of the
# input, less on a cluster, and is 1 in a module.
shards: auto

cluster:
  # The cores that a job with a model asks of Slurm.
  cores: 4
  # The time that such a job asks for. It doubles with each attempt.
  minutes: 240
  # A factor on the memory that every job asks for.
  memory_factor: 1
