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
    """Report an error in a handler and exit, after releasing Snakemake's own lock."""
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
    """Return the number of threads for a rule that runs a model.

    On one machine it takes every core, so that no other job disturbs its timing.
    """
    if plan.settings[RECORDED]:
        return 1
    # A module has no earlier chance to notice this.
    if plan.is_module and host.hides_execution():
        _warn_once("with Snakemake's log above INFO, no lock is held and no run is recorded")
    return host.local_cores() or plan.resources.cores


def environment(host: Host) -> str | None:
    """Return the conda file that describes Snakemake's own Python, in which the jobs run.

    Return None if Snakemake would build a second environment from it.
    """
    path = str(ROOT / "envs" / "bureau.yaml")
    # Snakemake would take a brace in the path for a wildcard.
    return None if host.deploys_conda() or {*path} & {*"{}"} else path


def job_command(plan: Plan, code: str) -> Callable[[str], str]:
    """Return a function that builds a job's shell command from its stages and arguments."""
    # These go in the environment, as a change in the command would rerun the timed benchmarks.
    os.environ.update(BUREAU_PYTHON=sys.executable, BUREAU_PATH=python_path(), BUREAU_CODE=code)
    words = shlex.join([*python("bureau.workflow.rules")[1:], plan.results])
    start = f'PYTHONPATH="$BUREAU_PATH" exec "$BUREAU_PYTHON" {words} "$BUREAU_CODE" $PPID'
    return lambda arguments: f"{start} {arguments}"


def _hold(folder: Path, remedy: str) -> None:
    """Lock the folder until this process ends, however it ends."""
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
    """Lock the folder and record the run's start. In a module, `handlers` does this instead."""
    if not plan.is_module:
        with unlocking_errors(host):
            claim(plan, host)
            provenance.begin()


def finish(plan: Plan, provenance: Provenance, host: Host, succeeded: bool) -> None:
    if not plan.is_module:
        with unlocking_errors(host):
            conclude(plan, provenance, host, succeeded)
        # Snakemake stores the jobs' settings with permissions of its own, so restrict them.
        for path in Path(".snakemake").rglob("*") if plan.job or plan.discovery else ():
            restrict(path, ~denied_by(Path().stat().st_mode))


def _repeat_errors(logs: list[Path]) -> None:
    """Print the errors of failed jobs again, because Snakemake's own output buries them."""
    for log in logs:
        if log.exists() and log.stat().st_mtime >= STARTED:
            print(log.read_text(encoding="utf-8"), end="", file=sys.stderr)


def _show_summary(plan: Plan) -> None:
    if plan.job and plan.job.summary().exists():
        print(printable("\n".join(plan.job.read_summary()["lines"])), file=sys.stderr)


def _compare_with_recording(plan: Plan) -> None:
    """Compare the replies with the recorded run. This comes last, so no table depends on it."""
    study = plan.experiment("policies")
    cards = read_records(*map(Path, plan.cards(*study.steps())))
    files = [
        Path(f) for policy in study.policies for f in study.step_files(policy, "replies.jsonl")
    ]
    table = Path(plan.results, "table3_differences.csv")
    for line in compare(read_recording(), cards, exchanges(files), table):
        print(printable(line), file=sys.stderr)


def build_stamp() -> str:
    """Return a digest that changes when llama.cpp is reinstalled or its kernels are switched."""
    found = importlib.util.find_spec("llama_cpp")
    libraries = sorted(Path(found.origin).parent.glob("lib/*.*")) if found and found.origin else []
    return digest([kernel_switches(), *map(file_stamp, libraries)])
