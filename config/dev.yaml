# The development split, on which the prompts were chosen and calibration is fitted.
tasks: data/dev.jsonl
results: results/dev
