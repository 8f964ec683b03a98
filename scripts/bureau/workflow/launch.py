"""Starting a run: the plan, the lock on its folder, and the command that runs a job."""

import fcntl
import importlib.util
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import Any

from bureau.files.errors import BureauError, printable, stop_now
from bureau.files.modes import denied_by, restrict
from bureau.files.processes import python, python_path
from bureau.files.records import Record, digest, file_stamp, read_record
from bureau.files.shipped import ROOT
from bureau.models.machine import kernel_switches
from bureau.workflow import orphans
from bureau.workflow.job_file import relocated
from bureau.workflow.plan import Plan
from bureau.workflow.provenance import Provenance
from bureau.workflow.settings import load_settings
from bureau.workflow.targets import is_own
from bureau.workflow.work_folder import prepare

STARTED = time.time()
_LOCK_PATIENCE_SECONDS = 2  # A run that was just killed takes a moment to end.


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (BureauError, OSError) as error:
        # Snakemake would catch any exception, SystemExit too, and add a traceback.
        stop_now(error)


@contextmanager
def unlocking_errors(workflow: Any) -> Iterator[None]:
    """In a handler. Snakemake's own lock, if the workflow takes it, would outlive the exit."""
    with plain_errors():
        try:
            yield
        except (BureauError, OSError):
            workflow.persistence.unlock()
            raise


def make_plan(config: Record, workflow: Any) -> Plan:
    # The executor is not known yet, but only a cluster has a number of jobs.
    on_cluster = workflow.remote_exec or workflow.resource_settings.nodes is not None
    with plain_errors():
        paths = list(map(Path, workflow.configfiles))
        return Plan(load_settings(reduce(relocated, paths, config), paths), on_cluster)


def model_threads(plan: Plan, workflow: Any) -> int:
    """On one machine a model takes every core, and nothing runs beside it: its time is measured."""
    on_cluster = workflow.remote_exec or workflow.non_local_exec
    return plan.resources.cores if on_cluster else int(workflow.cores)


def localrules(workflow: Any, *names: str) -> None:
    """Snakemake's directive does not follow a module's rules to their new names."""
    workflow.localrules(*filter(None, map(workflow.modifier.avail_rulename, names)))


def environment(workflow: Any) -> str | None:
    """Jobs run in Snakemake's own Python, which this file describes. None builds a second one."""
    methods = {method.name for method in workflow.deployment_settings.deployment_method}
    path = str(ROOT / "envs" / "bureau.yaml")
    # Snakemake would take a brace in the path for a wildcard.
    return None if "CONDA" in methods or {*path} & {*"{}"} else path


def job_command(plan: Plan, code: str) -> Callable[[str], str]:
    """Gives the command that runs a module of `rules`, from its name and arguments."""
    # Not in the command: a change to that would run the timed benchmarks again.
    os.environ.update(BUREAU_PYTHON=sys.executable, BUREAU_PATH=python_path(), BUREAU_CODE=code)
    words = shlex.join([*python("bureau.workflow.rules")[1:], plan.results])
    start = f'PYTHONPATH="$BUREAU_PATH" exec "$BUREAU_PYTHON" {words} "$BUREAU_CODE" $PPID'
    return lambda arguments: f"{start} {arguments}"


def _hold(folder: Path, remedy: str) -> None:
    """Until this process ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder / ".lock", os.O_RDWR | os.O_CREAT, 0o666)
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.1)
    raise BureauError(f"{folder}: another run is writing here; wait for it, or {remedy}")


def _own_jobs(plan: Plan, workflow: Any) -> list[Any]:
    return [job for job in workflow.dag.jobs if is_own(job.rule, plan)]


def claim(plan: Plan, workflow: Any) -> None:
    """Make sure that this run alone writes to the folder, and that it can do its work."""
    setting = f"set another `{'work' if plan.job else 'results'}`"
    _hold(Path(plan.results), setting if plan.is_module else "use --config results=DIR")
    if plan.job:
        prepare(plan.job.job)
    plan.check_machine()
    jobs = _own_jobs(plan, workflow)
    left = {number for job in jobs for number in workflow.persistence.external_jobids(job)}
    orphans.cancel(left, Path(workflow.workdir_init))


def conclude(plan: Plan, provenance: Provenance, workflow: Any, succeeded: bool) -> None:
    jobs = _own_jobs(plan, workflow)
    if succeeded:
        _show_summary(plan)
    else:
        _repeat_errors(jobs)
    outputs = [str(each) for job in jobs for each in job.output]
    provenance.end("finished" if succeeded else "failed", outputs)


def start(plan: Plan, provenance: Provenance, workflow: Any) -> None:
    """A module has `handlers` instead, though the user's Snakefile can call these too."""
    if not plan.is_module:
        with unlocking_errors(workflow):
            claim(plan, workflow)
            provenance.begin()


def finish(plan: Plan, provenance: Provenance, workflow: Any, succeeded: bool) -> None:
    if not plan.is_module:
        with unlocking_errors(workflow):
            conclude(plan, provenance, workflow, succeeded)
        # Snakemake gives its records of the jobs' settings a mode of its own.
        for path in Path(".snakemake").rglob("*") if plan.job else ():
            restrict(path, ~denied_by(Path().stat().st_mode))


def _repeat_errors(jobs: list[Any]) -> None:
    """A job's log holds only the message of its failure, which Snakemake's own report buries."""
    for log in sorted(Path(each) for job in jobs for each in job.log):
        if log.exists() and log.stat().st_mtime >= STARTED:
            print(log.read_text(encoding="utf-8"), end="", file=sys.stderr)


def _show_summary(plan: Plan) -> None:
    if plan.job and plan.job.summary().exists():
        print(printable("\n".join(read_record(plan.job.summary())["lines"])), file=sys.stderr)


def build_stamp() -> str:
    """Changes when llama.cpp is installed again, or its kernels are switched."""
    found = importlib.util.find_spec("llama_cpp")
    libraries = sorted(Path(found.origin).parent.glob("lib/*.*")) if found and found.origin else []
    return digest([kernel_switches(), *map(file_stamp, libraries)])
