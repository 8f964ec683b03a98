# SmolLM models throughout: SmolLM2-1.7B, which is smaller and weaker, takes Granite's place.
tiers:
  tier2: smollm2-1.7b
ensemble: [smollm2-135m, smollm2-360m, smollm2-1.7b]
mbpp:
  budget: 600
presets:
  default: [smollm2-1.7b]
speed:
  models: [smollm2-135m, smollm2-1.7b]
