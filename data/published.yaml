# The studies' figures, for the report. They come from other models, tasks and machines than ours.

# F3-Swarm v1.5.2, DOI 10.5281/zenodo.24095260.
table3:
  total: 30
  correct: {P1: 12, P2: 22, P3: 19, P4: 23, P5a: 27, P5b: 29}
  seconds: {P1: 57.76, P2: 111.18, P3: 96.21, P4: 84.70, P5a: 119.07, P5b: 121.19}
table4:
  P5b: {tasks_passed: 7, tasks_accepted: 8, cases_passed: 31, cases_total: 32}
table2:
  - {condition: streaming, delay_ms: 0, steps_per_s: 1.44, gain: 1}
  - {condition: pipeline, delay_ms: 0.4, steps_per_s: 19.79, gain: 13.70}
  - {condition: pipeline, delay_ms: 4.5, steps_per_s: 15.62, gain: 10.82}
  - {condition: pipeline, delay_ms: 60, steps_per_s: 4.84, gain: 3.35}

# When Small LLMs Beat the Swarm. Its swarm and oracle are of these six models.
sections:
  qwen2.5-coder-1.5b: {whole: 0.175, blocks: 0.7}
  llama-3.2-1b: {whole: 0.4, blocks: 0.725}
  internvl3-2b: {whole: 0.575, blocks: 0.825}
  qwen3-1.7b: {whole: 0.725, blocks: 0.85}
  gemma-3-1b: {whole: 0, blocks: 0.05}
  smollm2-1.7b: &smollm2 {whole: 0, blocks: 0}
  smollm2-1.7b-published: *smollm2
  swarm: {whole: 0.75, blocks: 0.9}
  oracle: {blocks: 0.975}
mbpp: {role_swarm: 0.29, best_of_n: 0.52}
