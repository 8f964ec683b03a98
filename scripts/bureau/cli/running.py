"""Running the workflow on a job, and stopping it early with what is finished."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bureau.cli.job_file import NAME, write_job_file
from bureau.errors import OWN_REPORTS, BureauError
from bureau.files.records import Record, read_record
from bureau.files.shipped import ROOT
from bureau.userjobs.intake import Intake, take_in
from bureau.userjobs.job import DEFAULT_MODELS
from bureau.workflow.plan import Plan
from bureau.workflow.settings import load_settings, merge

SNAKEMAKE = [sys.executable, "-P", "-m", "snakemake", "-s", str(ROOT / "Snakefile")]
_GRACE_SECONDS = 3
_STANDARD_ERROR = 2


def check_job(config: Record, overlays: list[Path]) -> tuple[Plan, Intake]:
    """Every fault in the user's files shows here, before anything is written."""
    plan = Plan(load_settings(config, overlays, "the job"))
    if plan.job is None:
        raise BureauError(f"{overlays[0]}: has no `job`")
    plan.trial(plan.job.main.name)
    plan.check_machine()
    return plan, take_in(plan.job.job, bool(plan.job.models))


def run_job(
    config: Record, overlays: list[Path], max_seconds: float | None = None, keep_file: bool = False
) -> tuple[Record, bool]:
    """Gives the summary, and whether Ctrl-C stopped it. `keep_file` leaves job.yaml as it is."""
    started = time.monotonic()
    checked, intake = check_job(config, overlays)
    plan = checked.job
    assert plan
    # The job would not ask its default model, and so need not fetch it.
    spared: Record = {"presets": {DEFAULT_MODELS: []}} if intake.brief["spares_models"] else {}
    del intake
    work = Path(plan.job.work)
    work.mkdir(parents=True, exist_ok=True)
    config = config | {"job": plan.job.to_record()}
    try:
        with FileLock(work / ".lock", timeout=0):
            write_job_file(work / ".run.yaml", merge(config, spared))
            if not keep_file:
                write_job_file(work / NAME, config)
            left = None if max_seconds is None else started + max_seconds - time.monotonic()
            try:
                _run(work, left)
            except (subprocess.TimeoutExpired, KeyboardInterrupt) as stop:
                print("\nStopping, and writing what is finished.", file=sys.stderr)
                _run(work, None, "--config", "cached_only=true")
                return read_record(plan.summary()), isinstance(stop, KeyboardInterrupt)
            return read_record(plan.summary()), False
    except Timeout:
        raise BureauError(f"{work}: another run is using it; wait, or give --work") from None


def _run(work: Path, timeout: float | None, *flags: str) -> None:
    log = work / "snakemake.log"
    with log.open("wb") as errors:
        # A session of its own, so that Ctrl-C comes here alone and all its jobs can be stopped.
        workflow = subprocess.Popen(
            [*SNAKEMAKE, "--configfile", ".run.yaml", *flags],
            cwd=work,
            env=os.environ | {OWN_REPORTS: "1"},
            stdin=subprocess.DEVNULL,
            stdout=_STANDARD_ERROR,
            stderr=errors,
            start_new_session=True,
        )
    try:
        failed = workflow.wait(timeout)
    except BaseException:
        _stop(workflow)
        raise
    if failed:
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
        causes = [line.removeprefix("bureau: ") for line in lines if line.startswith("bureau: ")]
        raise BureauError(causes[-1] if causes else f"the workflow failed; see {log}")


def _stop(workflow: subprocess.Popen[bytes]) -> None:
    try:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(workflow.pid, signal.SIGINT)
            workflow.wait(_GRACE_SECONDS)
    finally:
        # macOS refuses to signal a group whose processes have all ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(workflow.pid, signal.SIGKILL)
        workflow.wait()
