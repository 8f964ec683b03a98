"""Starting a run: the plan, the lock on its folder, and the command that runs a job."""

import fcntl
import importlib.util
import os
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, reduce
from pathlib import Path

from bureau.files.errors import BureauError, printable, stop_now, warn
from bureau.files.modes import denied_by, restrict
from bureau.files.processes import python, python_path
from bureau.files.records import Record, digest, file_stamp, read_records
from bureau.files.shipped import ROOT
from bureau.models.machine import kernel_switches
from bureau.models.recording import RECORDED, read_recording
from bureau.studies.policies.differences import compare, exchanges
from bureau.workflow import orphans
from bureau.workflow.host import Host
from bureau.workflow.job_file import relocated
from bureau.workflow.plan import VERDICTS, Plan
from bureau.workflow.provenance import Provenance
from bureau.workflow.settings import load_settings
from bureau.workflow.work_folder import prepare, protect

STARTED = time.time()
_LOCK_PATIENCE_SECONDS = 2  # A run that was just killed takes a moment to end.
_warn_once = cache(warn)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (BureauError, OSError) as error:
        # Snakemake would catch any exception, SystemExit too, and add a traceback.
        stop_now(error)


@contextmanager
def unlocking_errors(host: Host) -> Iterator[None]:
    """In a handler. Snakemake's own lock, if the workflow takes it, would outlive the exit."""
    with plain_errors():
        try:
            yield
        except (BureauError, OSError):
            host.unlock()
            raise


def make_plan(config: Record, host: Host) -> Plan:
    with plain_errors():
        paths = host.config_files()
        return Plan(load_settings(reduce(relocated, paths, config), paths), host.may_use_cluster())


def model_threads(plan: Plan, host: Host) -> int:
    """On one machine a model takes every core, and nothing runs beside it: its time is measured."""
    if plan.settings[RECORDED]:
        return 1
    # A module has no earlier chance to notice this.
    if plan.is_module and host.hides_execution():
        _warn_once("with Snakemake's log above INFO, no lock is held and no run is recorded")
    return host.local_cores() or plan.resources.cores


def environment(host: Host) -> str | None:
    """Jobs run in Snakemake's own Python, which this file describes. None builds a second one."""
    path = str(ROOT / "envs" / "bureau.yaml")
    # Snakemake would take a brace in the path for a wildcard.
    return None if host.deploys_conda() or {*path} & {*"{}"} else path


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


def claim(plan: Plan, host: Host) -> None:
    """Make sure that this run alone writes to the folder, and that it can do its work."""
    plan.require_extra()
    setting = f"set another `{'work' if plan.job else 'results'}`"
    _hold(Path(plan.results), setting if plan.is_module else "use --config results=DIR")
    if plan.job:
        prepare(plan.job.job)
    if plan.discovery:
        protect(plan.discovery.job)
    if plan.settings[RECORDED]:  # Each replay runs the tests itself.
        shutil.rmtree(Path(plan.results, VERDICTS), ignore_errors=True)
    plan.check_machine()
    orphans.cancel(host.cluster_ids(host.jobs().of(plan)), host.starting_folder())


def conclude(plan: Plan, provenance: Provenance, host: Host, succeeded: bool) -> None:
    jobs = host.jobs().of(plan)
    if succeeded:
        _show_summary(plan)
    else:
        _repeat_errors(jobs.logs())
    provenance.end("finished" if succeeded else "failed", jobs.outputs())
    is_fresh = succeeded and not plan.job and not plan.settings[RECORDED]
    if is_fresh and Path(plan.results, "table3.csv") in map(Path, jobs.outputs()):
        with suppress(FileNotFoundError):  # The user may have deleted the steps behind a table.
            _compare_with_recording(plan)


def start(plan: Plan, provenance: Provenance, host: Host) -> None:
    """A module has `handlers` instead, though the user's Snakefile can call these too."""
    if not plan.is_module:
        with unlocking_errors(host):
            claim(plan, host)
            provenance.begin()


def finish(plan: Plan, provenance: Provenance, host: Host, succeeded: bool) -> None:
    if not plan.is_module:
        with unlocking_errors(host):
            conclude(plan, provenance, host, succeeded)
        # Snakemake gives its records of the jobs' settings a mode of its own.
        for path in Path(".snakemake").rglob("*") if plan.job or plan.discovery else ():
            restrict(path, ~denied_by(Path().stat().st_mode))


def _repeat_errors(logs: list[Path]) -> None:
    """A job's log holds only the message of its failure, which Snakemake's own report buries."""
    for log in logs:
        if log.exists() and log.stat().st_mtime >= STARTED:
            print(log.read_text(encoding="utf-8"), end="", file=sys.stderr)


def _show_summary(plan: Plan) -> None:
    if plan.job and plan.job.summary().exists():
        print(printable("\n".join(plan.job.read_summary()["lines"])), file=sys.stderr)


def _compare_with_recording(plan: Plan) -> None:
    """This follows the run, so that no table depends on the recorded replies."""
    study = plan.experiment("policies")
    cards = read_records(*map(Path, plan.cards(*study.steps())))
    files = [
        Path(f) for policy in study.policies for f in study.step_files(policy, "replies.jsonl")
    ]
    table = Path(plan.results, "table3_differences.csv")
    for line in compare(read_recording(), cards, exchanges(files), table):
        print(printable(line), file=sys.stderr)


def build_stamp() -> str:
    """Changes when llama.cpp is installed again, or its kernels are switched."""
    found = importlib.util.find_spec("llama_cpp")
    libraries = sorted(Path(found.origin).parent.glob("lib/*.*")) if found and found.origin else []
    return digest([kernel_switches(), *map(file_stamp, libraries)])
