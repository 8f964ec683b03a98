# The defaults. Lay a file over them with --configfile, or single keys with --config.
# docs/configuration.md describes each key.

tasks: data/test.jsonl
dev_tasks: data/dev.jsonl
results: results

policies: [P1, P2, P3, P4, P5a, P5b]
policy_folder: null
prompt_folder: null

tiers:
  tier1: smollm2-360m
  tier2: smollm2-1.7b
  # Stands in for the study's 3B code specialist. It is tier 2's model at a higher precision.
  tier3: smollm2-1.7b-q8

models:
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

calibration: fitted
published_calibration: {bias: 2.5, temperature: 1.6}

engine:
  memory_mib: 2750
  sequences: 16
  threads: auto
  gpu_layers: all

sandbox:
  cpu_seconds: 2
  memory_mib: 512
  allow_unisolated: false

cold: false
shards: 1
