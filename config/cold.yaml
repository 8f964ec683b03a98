# Each policy computes all of its own replies, with an empty cache: the run for comparing times.
cold: true
results: results/cold
