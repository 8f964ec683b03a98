# Bureau: checked answers from small local models. The settings are in config/config.yaml.

import sys
from importlib.util import find_spec
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# A checkout runs its own code, whatever else is installed.
sys.path.insert(0, str(Path(str(workflow.current_basedir)) / "scripts"))
if not find_spec("bureau"):
    raise WorkflowError("bureau: this Snakefile came without its package; install that with pip")

from bureau.files.shipped import code_digest
from bureau.studies.sections.elements import WHOLE_BUREAU
from bureau.workflow import as_module, launch, speed_plan, targets
from bureau.workflow.frontier import CHOICE
from bureau.workflow.host import Host
from bureau.workflow.launch import STARTED, plain_errors
from bureau.workflow.plan import EXPERIMENTS, MADE_SETS, as_argument
from bureau.workflow.provenance import Provenance

host = Host(workflow)
plan = (as_module if host.is_module() else launch).make_plan(config, host)
experiment = plain_errors()(plan.experiment)
resources_for = plan.resources
every_core = lambda w: launch.model_threads(plan, host)
keep_local = host.keep_local
RESULTS = plan.results
CODE = code_digest()
BUILD = launch.build_stamp()
ENVIRONMENT = launch.environment(host)
as_job = launch.job_command(plan, CODE)
provenance = Provenance(plan, CODE)

# One model in memory at a time, whatever --cores is. Jobs on a cluster's nodes do not count.
host.limit("models", 1)


resource_scopes:
    models="local",


wildcard_constraints:
    split=f"test|dev|candidates|{MADE_SETS}",
    experiment=f"job|job_trial|job_round[0-9]+|{EXPERIMENTS}",
    study=MADE_SETS,
    model="[^/]+",
    fit="[^/]+",
    workload="[^/]+",
    policy="[^/]+",
    step="[1-9][^/]*",
    shard=r"shard-\d+",


onstart:
    launch.start(plan, provenance, host)


onsuccess:
    launch.finish(plan, provenance, host, succeeded=True)


onerror:
    launch.finish(plan, provenance, host, succeeded=False)


rule default:
    default_target: not plan.is_module
    input:
        targets.default_tables(plan),
        targets.report(plan),


rule all:
    input:
        targets.study_tables(plan),
        targets.report(plan),


# On a cluster, these run where Snakemake does: some need the network, and the rest take seconds.
keep_local(
    "make_tasks",
    "fetch_model",
    "build_peers",
    "split_tasks",
    "conclude_policy",
    "cost_policy",
    "contrast_policies",
    "tabulate_policies",
    "tabulate_comparison",
    "tabulate_sections",
    "tabulate_elements",
    "tabulate_sweep",
    "tabulate_mbpp",
    "tabulate_speed",
    "tabulate_memory",
    "tabulate_hosts",
)


include: "rules/inputs.smk"
include: "rules/cascade.smk"
include: "rules/calibration.smk"
include: "rules/tables.smk"
include: "rules/frontier.smk"
include: "rules/sections.smk"
include: "rules/speed.smk"
include: "rules/memory.smk"
include: "rules/hosts.smk"


if plan.job:

    if plan.is_module:

        include: "rules/publish.smk"

    else:

        workdir: plan.job.job.work

    include: "rules/job.smk"

elif plan.discovery:

    include: "rules/discover.smk"

else:

    include: "rules/report.smk"
