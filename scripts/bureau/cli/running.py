"""Running the workflow on a job, and writing the finished rows if it is stopped early."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import site_config_path, user_config_path

from bureau.cli.estimate import rounds_needed
from bureau.files.documents.ocr import require_languages
from bureau.files.errors import OWN_REPORTS, BureauError
from bureau.files.modes import denied_by, masking
from bureau.files.processes import child
from bureau.files.records import Record, copy_whole, file_digest, file_stamp
from bureau.files.shipped import ROOT
from bureau.jobs.inputs import Inputs, load_inputs
from bureau.jobs.labels.store import Store
from bureau.jobs.names import EDITED, EVENTS, LEDGER, REPORT, RESULTS, SUMMARY
from bureau.jobs.parsed import PARSED, hand_over
from bureau.jobs.scans import require_ocr
from bureau.jobs.spec import DEFAULT_MODELS, Job
from bureau.workflow.fork_server import Access, serving
from bureau.workflow.job_file import NAME, RUN_FILE, write_job_file
from bureau.workflow.job_plan import JobPlan, rows_folder
from bureau.workflow.plan import Plan
from bureau.workflow.settings import load_settings, merge
from bureau.workflow.work_folder import protect

SNAKEMAKE = [sys.executable, "-P", "-m", "bureau.workflow", "-s", str(ROOT / "Snakefile")]
_GRACE_SECONDS = 3
_STANDARD_ERROR = 2
_FULL_BYTES = 1 << 16


def check_job(config: Record, overlays: list[Path]) -> tuple[Plan, Inputs]:
    """Validate the user's files before anything is written, and return the plan and the inputs."""
    plan = Plan(load_settings(config, overlays, "the job"))
    if plan.job is None:
        raise BureauError(f"{overlays[0]}: has no `job`")
    plan.experiment(plan.job.main.name)
    plan.check_machine()
    if plan.job.job.ocr_language:
        require_languages(plan.job.job.ocr_language)
    inputs = load_inputs(Store.read(plan.job.job), bool(plan.job.models))
    require_ocr(inputs.sheet)
    if not inputs.plan["spares_models"]:
        plan.require_extra()
    return plan, inputs


def with_fork_server(flags: Sequence[str]) -> AbstractContextManager[Access]:
    """Return a context that runs a fork server, but only on Linux and without a profile.

    A profile may run several jobs at once, and macOS's libraries are not safe to fork.
    """
    return serving() if not flags and sys.platform == "linux" else nullcontext(Access())


@contextmanager
def holding(work: Path) -> Iterator[None]:
    """Lock the work folder, and limit the permissions of new files to those of the folder."""
    try:
        with masking(denied_by(work.stat().st_mode)), FileLock(work / ".lock", timeout=0):
            yield
    except Timeout:
        raise BureauError(f"{work}: another run is using it; wait, or give --work") from None


def run_job(
    config: Record,
    overlays: list[Path],
    max_seconds: float | None = None,
    keep_file: bool = False,
    flags: Sequence[str] = (),
    with_report: bool = True,
) -> tuple[Record, bool]:
    """Run a job, and return its summary and whether Ctrl-C stopped it.

    With `keep_file`, job.yaml is left unchanged.
    """
    started = time.monotonic()
    with with_fork_server(flags) as access, _prepared(config, overlays, keep_file) as plan:
        work, before = Path(plan.job.work), _stamp(plan.summary())
        left = None if max_seconds is None else started + max_seconds - time.monotonic()
        target, is_interrupted = f"{RESULTS}/{REPORT if with_report else SUMMARY}", False
        try:
            run_workflow(work, access, left, target, *flags)
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as cause:
            print("\nStopping, and writing what is finished.", file=sys.stderr)
            run_workflow(work, access, None, target, "--config", "cached_only=true")
            is_interrupted = isinstance(cause, KeyboardInterrupt)
        summary: Record = plan.read_summary() | {"report": work / target}
        if _stamp(plan.summary()) == before:
            summary["lines"][0] = f"{plan.job.output} is up to date."
            # `bureau label` drops the last run's flags if the job file is newer than the summary.
            # The report is touched too, or `bureau verify` would call it out of date.
            if keep_file and (work / NAME).stat().st_mtime > plan.summary().stat().st_mtime:
                for path in plan.summary(), work / target:
                    path.touch()
        return summary, is_interrupted


def _stamp(path: Path) -> list[int] | None:
    return file_stamp(path) if path.exists() else None


@contextmanager
def _prepared(config: Record, overlays: list[Path], keep_file: bool) -> Iterator[JobPlan]:
    """Lock the job's work folder, write the files that the workflow needs, and yield the plan."""
    checked, inputs = check_job(config, overlays)
    plan = checked.job
    assert plan
    # If the job will not use its default language model, there is no need to download it.
    spared: Record = {"presets": {DEFAULT_MODELS: []}} if inputs.plan["spares_models"] else {}
    # Rounds with nothing to do are left out, to save starting their processes.
    if not inputs.sheet.has_scans:
        spared |= {"rounds": rounds_needed(plan.job, inputs, plan.teaching(1))}
    work = Path(plan.job.work)
    protect(plan.job)
    parsed = rows_folder(work) / PARSED
    with holding(work):
        config = config | {"job": _with_output_copied(plan.job).to_record()}
        _outdate_if_unknown(work)
        parsed.unlink(missing_ok=True)
        if not inputs.sheet.has_scans:  # Scans are read later, by a workflow rule.
            hand_over(parsed, plan.job, plan.settings()["content"][0], inputs.sheet)
        del inputs
        write_job_file(work / RUN_FILE, merge(config, spared))
        if not keep_file:
            write_job_file(work / NAME, config)
        yield plan
        parsed.unlink(missing_ok=True)  # A run with nothing to do does not remove the file.


def _outdate_if_unknown(work: Path) -> None:
    """Force the job to rerun if its ledger or Snakemake's metadata is missing."""
    copy = work / RESULTS / EVENTS
    has_lost_store = not (work / LEDGER).exists() and copy.exists() and copy.stat().st_size
    if has_lost_store or not (work / ".snakemake").exists():
        # Rows written by an earlier release are kept, because the upgrade still has to read them.
        name = "rows.jsonl" if copy.exists() else "brief.json"
        (rows_folder(work) / name).unlink(missing_ok=True)


def _with_output_copied(job: Job) -> Job:
    """Return the job with corrections in its output read from a copy, as the run overwrites it."""
    if job.output not in job.corrections:
        return job
    output = Path(job.output)
    files = [output, *filter(Path.exists, job.table_files().values())]
    folder = Path(job.work, EDITED, "".join(file_digest(each)[:12] for each in files))
    for each in files:
        copy_whole(each, folder / each.name)
    copy = folder / output.name
    return replace(job, corrections=[str(copy) if c == job.output else c for c in job.corrections])


def profile_flags(name: str | None) -> list[str]:
    if not name:
        return []
    places = [Path.cwd(), user_config_path("snakemake"), site_config_path("snakemake")]
    folders = [place / Path(name).expanduser() for place in (*places, ROOT / "profiles")]
    if not (found := next((each for each in folders if any(each.glob("*.yaml"))), None)):
        raise BureauError(f"--profile {name}: no such profile; give slurm, or a profile's folder")
    if name == "slurm" and not find_spec("snakemake_executor_plugin_slurm"):
        raise BureauError("--profile slurm needs `pip install snakemake-executor-plugin-slurm`")
    if name == "slurm" and not shutil.which("sbatch"):
        raise BureauError("--profile slurm: there is no sbatch here; run it on a login node")
    return ["--profile", str(found)]


def run_workflow(work: Path, access: Access, timeout: float | None, *words: str) -> None:
    log = work / "snakemake.log"
    # SNAKEMAKE_PROFILE may name a dry run, or a cluster, for the user's other workflows.
    no_profile = () if "--profile" in words else ("--profile", "none")
    # The workflow gets its own session, so that only this process receives Ctrl-C and can then stop
    # all of the workflow's jobs.
    with (
        log.open("wb") as errors,
        child(
            [*SNAKEMAKE, *words, *no_profile, "--configfile", RUN_FILE],
            {OWN_REPORTS: "1"} | access.environment,
            cwd=work,
            stdin=access.stdin,
            stdout=_STANDARD_ERROR,
            stderr=errors,
            start_new_session=True,
        ) as workflow,
    ):
        try:
            failed = workflow.wait(timeout)
        except BaseException:
            stop(workflow, partial(os.killpg, workflow.pid))
            raise
    if failed:
        raise BureauError(_cause(log))


def _cause(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    # On a full disk, the log may be missing the error.
    if shutil.disk_usage(log).free < _FULL_BYTES:
        return f"{log.parent}: the disk is full; free some space, and run the same command again"
    causes = [line.removeprefix("bureau: ") for line in lines if line.startswith("bureau: ")]
    return causes[-1] if causes else f"the workflow failed; see {log}"


def stop(workflow: subprocess.Popen[str], send: Callable[[int], None]) -> None:
    try:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            send(signal.SIGINT)
            workflow.wait(_GRACE_SECONDS)
    finally:
        # macOS refuses to signal a group whose processes have all ended.
        with suppress(ProcessLookupError, PermissionError):
            send(signal.SIGKILL)
        workflow.wait()
