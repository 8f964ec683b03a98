# 148 more development tasks. `fast` and `best` were chosen on these and the first 30.
tasks: data/dev_extended.jsonl
results: results/dev_extended
