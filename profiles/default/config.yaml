cores: 1
# Snakemake's own lock outlives a killed run. The Snakefile takes one that does not.
nolock: true
rerun-incomplete: true
# The jobs are many and small, and the default scheduler starts a solver for each.
scheduler: greedy
quiet: [rules, host]
