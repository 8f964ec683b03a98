# 120 more test tasks.
tasks: data/extended.jsonl
results: results/extended
