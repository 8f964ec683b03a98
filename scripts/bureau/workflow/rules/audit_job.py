"""Audit a job's test rows, and save the snapshot of the label store that the output is based on."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.records import Record, read_record, read_records, stream_records, write_records
from bureau.files.sheets.formats import content_digest
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.certification.opening import run_audits
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results, predictions_of, read_shards, results_of
from bureau.jobs.names import LEARNED, LEARNED_STEP
from bureau.jobs.parsed import PARSED, handed_over, read_input
from bureau.jobs.rows import text_column
from bureau.jobs.spec import Job


def _vectors(replies: list[Path], ids: Collection[str]) -> dict[str, str]:
    found = (each for each in stream_records(*replies) if "vector" in each)
    return {each["id"]: each["vector"] for each in found if each["id"] in ids}


def load_results(
    job: Job,
    rows: Path,
    given: Path,
    tuning: Path,
    decisions: list[Path],
    fitted: Sequence[Path] = (),
) -> tuple[Results, Sheet]:
    """Load a job's predictions and its input table.

    `fitted` holds the learner's out-of-sample decisions on its training rows.
    """
    plan = read_record(tuning)
    sheet = handed_over(rows.with_name(PARSED), job, plan["content"])
    sheet = sheet or read_input(job, rows.resolve().parent)
    if content_digest(Path(job.input)) != plan["content"]:
        raise BureauError(f"{job.input}: changed during the run; run the same command again")
    texts, shards = text_column(sheet, job.texts), read_shards(decisions)
    results = results_of(job, plan, read_records(rows), texts, read_records(given), shards)
    # These represent the job's predictions only if no language model answered any row.
    used = {each.model for each in results.predictions.values()}
    if plan["learned"] == "answers" and used <= {LEARNED}:
        results = replace(results, left_out=predictions_of(job, plan, read_records(*fitted)))
    # `bureau verify` gives links to these files, and the embeddings lie beside the real ones.
    beside = [tuning, *(path for path in decisions if path.parts[-3] == LEARNED_STEP)]
    replies = [path.resolve().with_name("replies.jsonl") for path in beside]
    return replace(results, vectors=partial(_vectors, list(filter(Path.exists, replies)))), sheet


def run(
    settings: Record, rows: Path, given: Path, tuning: Path, decisions: list[Path], events: Path
) -> None:
    store, is_withheld = Store.open(job := Job(**settings["job"]), by_run=True), False
    if job.strictest and (store.audits or read_record(tuning)["certifying"]):
        is_withheld = run_audits(load_results(job, rows, given, tuning, decisions)[0], store)
    note = {"event": "withheld", "question": job.question_key}
    write_records(events, [*store.events, note] if is_withheld else store.events)
