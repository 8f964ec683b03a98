# Bureau: checked answers from small local models. The settings are in config/config.yaml.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# A checkout runs its own code, whatever else is installed.
sys.path.insert(0, str(Path(str(workflow.current_basedir)) / "scripts"))

from bureau.studies.elements import WHOLE_BUREAU
from bureau.workflow import speed_plan
from bureau.workflow.launch import JOB, STARTED, build_stamp, code_digest, make_plan
from bureau.workflow.launch import plain_errors, repeat_errors, show_summary, start
from bureau.workflow.plan import STUDIES, as_argument

plan = make_plan(config, workflow.configfiles)
trial = plain_errors()(plan.trial)
RESULTS = plan.results
CODE = code_digest()
BUILD = build_stamp()

# One model in memory at a time, whatever --cores is.
workflow.global_resources["models"] = 1


wildcard_constraints:
    split=f"test|dev|{STUDIES}",
    trial=f"policies|compare|job|job_trial|{STUDIES}",
    study=STUDIES,
    model="[^/]+",
    fit="[^/]+",
    workload="[^/]+",
    policy="[^/]+",
    step="[1-9][^/]*",
    shard=r"shard-\d+",


onstart:
    start(plan)


onsuccess:
    show_summary(plan)


onerror:
    repeat_errors(plan)


rule all:
    default_target: True
    input:
        f"{RESULTS}/job/summary.json" if plan.job else f"{RESULTS}/table3.csv",


include: "rules/inputs.smk"
include: "rules/cascade.smk"
include: "rules/calibration.smk"
include: "rules/tables.smk"
include: "rules/sections.smk"
include: "rules/speed.smk"
include: "rules/memory.smk"
include: "rules/hosts.smk"


if plan.job:

    workdir: plan.job.job.work

    include: "rules/job.smk"
