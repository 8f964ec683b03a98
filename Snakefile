# Bureau: checked answers from small local models. The settings are in config/config.yaml.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# A checkout runs its own code, whatever else is installed.
sys.path.insert(0, str(Path(str(workflow.current_basedir)) / "scripts"))

from bureau.workflow.launch import JOB, build_stamp, code_digest, make_plan, repeat_errors, start
from bureau.workflow.plan import as_argument

plan = make_plan(config, workflow.configfiles)
RESULTS = plan.results
CODE = code_digest()
BUILD = build_stamp()

# One model in memory at a time, whatever --cores is.
workflow.global_resources["models"] = 1


wildcard_constraints:
    split="test|dev",
    model="[^/]+",
    fit="[^/]+",
    policy="[^/]+",
    step="[^/]+",
    shard=r"shard-\d+",


onstart:
    start(plan)


onerror:
    repeat_errors(plan)


rule all:
    default_target: True
    input:
        f"{RESULTS}/table3.csv",


include: "rules/inputs.smk"
include: "rules/cascade.smk"
include: "rules/calibration.smk"
include: "rules/tables.smk"
