# The 135M model in every tier but the embedder's: for the tests, and for a quick look at the files.
tiers:
  tier0: minilm-23m
  tier1: smollm2-135m
  tier2: smollm2-135m
  tier3: smollm2-135m
ensemble: [smollm2-135m]
presets:
  default: [smollm2-135m]
