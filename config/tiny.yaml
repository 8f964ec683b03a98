# The 135M model and the smallest embedder: for the tests, and for a quick look at the files.
tiers:
  tier0: minilm-23m
  tier1: smollm2-135m
  tier2: smollm2-135m
  tier3: smollm2-135m
embedders:
  english-large:
    repo: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
ensemble: [smollm2-135m]
presets:
  default: [smollm2-135m]
