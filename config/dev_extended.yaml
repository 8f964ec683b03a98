# 148 more development tasks. `fast` and `best` were tuned on these and the first 30.
tasks: data/dev_extended.jsonl
results: results/dev_extended
