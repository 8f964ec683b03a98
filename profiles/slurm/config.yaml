# snakemake --profile profiles/slurm. docs/cluster.md says what to set for your own cluster.
executor: slurm
jobs: 100
# A job that is killed asks for twice the memory and time, and goes on from the cache.
retries: 3
latency-wait: 60
# A shard passes all of its steps in one Slurm job, so that it waits in the queue once.
groups:
  run_step: steps
  run_tier: steps
# Without this, a shell reads the paths in the command a second time.
slurm-pass-command-as-script: true
