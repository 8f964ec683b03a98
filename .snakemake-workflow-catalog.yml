# How the Snakemake workflow catalogue would describe running Bureau.
usage:
  mandatory-flags:
    desc: >-
      Jobs run in the Python that runs Snakemake, so install Bureau there first:
      see docs/install.md, or create the environment from envs/bureau.yaml.
    flags: ""
  # None of these deploys Bureau's software. `--sdm conda` is accepted, and builds no environment.
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
