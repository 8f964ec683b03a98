# The defaults. Lay a file over them with --configfile, or single keys with --config.
# docs/configuration.md describes each key.

tasks: data/test.jsonl
dev_tasks: data/dev.jsonl
results: results

policies: [P1, P2, P3, P4, P5a, P5b, fast, best]
policy_folder: null
prompt_folder: null

tiers:
  tier0: minilm-118m
  tier1: smollm2-360m
  tier2: granite3.3-2b
  tier3: smollm3-3b

# The models of the sections study and of MBPP, smallest first.
ensemble: [smollm2-360m, granite3.3-2b, smollm3-3b]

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

# A user's job, in place of the studies. docs/jobs.md describes its keys.
job: null

# A discovery of labels, in place of the studies. docs/discover.md describes its keys.
discover: null

# With few labels or none: the rounds in which a language model teaches a job's learner.
rounds: 3

# Lists of tiers that a job can name.
presets:
  default: [granite3.3-2b]
  multilingual: [smollm3-3b]
  none: []
  # For a job that names no model, and began without the extra `llm`.
  without-llm: []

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

calibration: fitted
published_calibration: {bias: 2.5, temperature: 1.6}

sections:
  split: test
  tasks: 40
  fit_tasks: 10
  seed: 0
  methods: [whole, blocks, rows, read]
  cascade: read_cascade
  elements:
    split: true
    executors: true
    foreign_ids: true
    cross_review: true
    format_control: true
    chief: true
    revision: true

sweep:
  sizes: [1, 2, 3, 6, 9, 18]
  models: []
  tasks: null

mbpp:
  source: https://raw.githubusercontent.com/google-research/google-research/master/mbpp/mbpp.jsonl
  split: test
  tasks: 200
  policies: [one_try, best_of_n, role_swarm, repair_cascade]
  budget: 4000

speed:
  models: [smollm2-135m, granite3.3-2b]
  workloads: [score, blocks, extract, write, repair, long]
  engines: [llama-server, llama-loop, llama-bench]
  requests: 32
  rounds: 3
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
  baselines: [P1, P2, P3, P4, P5a, P5b]
  most_steps: 3
  # Each name goes to the cheapest point that is within this of the highest accuracy.
  within: {fast: 0.05, best: 0.005}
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
  policy: P2
  models: []
  prompts: []
  seeds: []
  temperature: null

table2:
  layers: 24
  width: 4096
  seed: 0
  steps: 32
  processes: 3
  limit_mib: 600
  delays_ms: [0.4, 4.5, 60]
  in_flight: 16

hosts:
  model: smollm2-1.7b
  workers: 3
  links: [loopback, namespaces]
  delays_ms: [0, 0.4, 4.5, 60]
  sequences: [1, 16]
  tokens: 32
  trust_local_users: false

engine:
  memory_mib: auto
  worker_mib: auto
  sequences: 32
  independent: true
  kernels: auto
  threads: auto
  gpu_layers: all

sandbox:
  cpu_seconds: 2
  memory_mib: 512
  allow_unisolated: false

cold: false
cached_only: false
recorded: false
shards: auto

cluster:
  cores: 4
  minutes: 240
  memory_factor: 1
