"""Prepare a job's work folder: its permissions, any upgrade, and the record of earlier audits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bureau import migrations
from bureau.files.folders import cache_folder
from bureau.files.modes import PRIVATE, allowed_mode, denied_by, masking, restrict
from bureau.jobs.labels.ledger import append_events, read_events
from bureau.jobs.labels.store import Store
from bureau.jobs.names import LEDGER, WRITTEN
from bureau.jobs.output.written import read_written
from bureau.jobs.spec import Job

_AUDITS = "audits.jsonl"


def protect(job: Job) -> None:
    """Make the work folder, readable by no more people than the job's files are.

    Every later file takes its rights from this folder. The output is restricted only together
    with the folder, so that a mode which the user gives it afterwards stays.
    """
    work, output = Path(job.work), Path(job.output)
    mode = allowed_mode(job.sources(), work) & allowed_mode(job.sources(), output)
    summaries = [Path(job.summary)] if job.summary else []
    for path in summaries:
        mode &= allowed_mode(job.sources(), path)
    work.mkdir(parents=True, exist_ok=True)
    if work.stat().st_mode & 0o777 & ~mode:
        for path in (output, *summaries, *job.table_files().values(), *work.rglob("*"), work):
            restrict(path, mode)


def prepare(job: Job) -> None:
    """Protect the work folder, and save what an earlier release kept in its results."""
    protect(job)
    work, store = Path(job.work), Store.open(job, by_run=True)
    with masking(denied_by(work.stat().st_mode)):
        store.add(*migrations.events_of_results(job, store.events))
        if not (work / WRITTEN).exists() and (written := read_written(work)).answers:
            written.save(work)
    migrations.finish_upgrade(work)


@contextmanager
def remembering_risk(work: Path) -> Iterator[None]:
    """Share the record of earlier audits between temporary work folders.

    Each audit uses up some of the allowed risk of a false promise, so a new folder must know of it.
    Only the hashes of a few rows are kept, in the cache's folder, and no text or label.
    """
    memory = cache_folder() / _AUDITS
    if known := read_events(memory):
        append_events(work / LEDGER, known)
    try:
        yield
    finally:
        store = Store(Job("classify", "", ""), read_events(work / LEDGER))
        tests = {(each["key"], each.get("outcome")) for each in known}
        if new := [x for x in store.risk_records() if (x["key"], x.get("outcome")) not in tests]:
            with masking(denied_by(PRIVATE)):
                append_events(memory, new)
