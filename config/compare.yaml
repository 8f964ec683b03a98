# An example for results/compare.csv: every combination of these, on the test tasks.
compare:
  models: [smollm2-135m, smollm2-360m]
  prompts: [code_write, code_brief]
  seeds: [1, 2]
  temperature: 0.5
