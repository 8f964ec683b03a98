# The studies' own models. None has been run with Bureau; see docs/models.md.
# The studies name no revisions, so each is the hub's main branch when it is first fetched.

tiers:
  tier1: qwen2.5-0.5b
  tier2: qwen2.5-1.5b
  tier3: qwen2.5-coder-3b

# Smallest first, except that the study's best model is last: it is the chief, and breaks ties.
ensemble:
  [gemma-3-1b, llama-3.2-1b, qwen2.5-coder-1.5b, smollm2-1.7b-published, internvl3-2b, qwen3-1.7b]

models:
  qwen2.5-0.5b:
    repo: Qwen/Qwen2.5-0.5B-Instruct-GGUF
    file: qwen2.5-0.5b-instruct-q4_k_m.gguf
  qwen2.5-coder-3b:
    repo: Qwen/Qwen2.5-Coder-3B-Instruct-GGUF
    file: qwen2.5-coder-3b-instruct-q4_k_m.gguf

  # The sections study's models.
  qwen2.5-coder-1.5b:
    repo: Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF
    file: qwen2.5-coder-1.5b-instruct-q4_0.gguf
  llama-3.2-1b:
    repo: bartowski/Llama-3.2-1B-Instruct-GGUF
    file: Llama-3.2-1B-Instruct-Q4_0.gguf
  qwen3-1.7b:
    repo: unsloth/Qwen3-1.7B-GGUF
    file: Qwen3-1.7B-Q4_0.gguf
    template_options: {enable_thinking: false}
  internvl3-2b:
    repo: ggml-org/InternVL3-2B-Instruct-GGUF
    file: InternVL3-2B-Instruct-Q4_K_M.gguf
  gemma-3-1b:
    repo: unsloth/gemma-3-1b-it-GGUF
    file: gemma-3-1b-it-Q5_K_S.gguf
  smollm2-1.7b-published:
    repo: HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF
    file: smollm2-1.7b-instruct-q4_k_m.gguf
