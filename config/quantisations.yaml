# Granite and SmolLM3 in several quantisations, on the development tasks, for compare.csv.
tasks: data/dev.jsonl
results: results/quantisations
compare:
  policy: P2
  models: [granite-q4-0, granite3.3-2b, granite-q6, granite-q8, smollm3-3b, smollm3-q6]
models:
  granite-q4-0: &granite
    repo: ibm-granite/granite-3.3-2b-instruct
    revision: 707f574c62054322f6b5b04b6d075f0a8f05e0f0
    quantise: Q4_0
  granite-q6: {<<: *granite, quantise: Q6_K}
  granite-q8: {<<: *granite, quantise: Q8_0}
  smollm3-q6:
    repo: HuggingFaceTB/SmolLM3-3B
    revision: fcdab600285a1a9288ed2b08a38e2499bb9cca79
    quantise: Q6_K
    template_options: {enable_thinking: false}
