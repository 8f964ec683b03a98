"""Certify a job's answers, and write them beside the user's rows."""

from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.receipts import UsersFiles, receipt_of
from bureau.files.records import Record, copy_whole, read_record, read_records, write_records
from bureau.files.sheets.formats import content_digest, write_answered
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.coverage import missed_labels
from bureau.jobs.job import Job
from bureau.jobs.names import IN_MODULE, RESULTS, copy_name
from bureau.jobs.parsed import PARSED, handed_over, read_input
from bureau.jobs.rows import header_notes, text_column, unreadable_rows
from bureau.jobs.sample_bias import warnings
from bureau.jobs.summary import summarise
from bureau.jobs.verdicts import choose_threshold, conclude, row_verdicts
from bureau.jobs.written import keep_if_edited, read_written


def _write(job: Job, sheet: Sheet, added: int, verdicts: list[Record], folder: Path) -> list[str]:
    """Gives the summary's first line, and the notes on the files."""
    output, written = Path(job.output), read_written(folder)
    # A work folder from before `written.json` has the last output's digest in its receipt.
    last = None if written.digests else receipt_of(Path(job.work, RESULTS), "deliver_job")
    kept = keep_if_edited(output, [*written.digests, *(last.outputs.values() if last else [])])
    notes = write_answered(sheet, added, output, job.like_input)
    written.add(verdicts)
    written.digests = list(dict.fromkeys([*written.digests, digest := content_digest(output)]))
    written.save(folder)
    first = f"Wrote {len(verdicts):,} rows to {output}"
    if kept and content_digest(kept) == digest:
        kept.unlink()
    elif kept:
        first += f". The file there had been edited, and is kept as {kept.name}."
    return [first, *notes]


def run(
    settings: Record,
    rows: Path,
    given: Path,
    tuning: Path,
    decisions: list[Path],
    answers: Path,
    summary: Path,
) -> UsersFiles:
    job, tuned, roles = Job(**settings["job"]), read_record(tuning), read_records(rows)
    sheet = handed_over(rows.with_name(PARSED), job, tuned["content"]) or read_input(job)
    if content_digest(Path(job.input)) != tuned["content"]:
        raise BureauError(f"{job.input}: changed during the run; run the same command again")
    labels = {record["row"]: record["gold"] for record in read_records(given)}
    concluded = conclude(job, tuned, read_records(*decisions))
    acceptance = choose_threshold(job, tuned, roles, concluded, labels)
    verdicts = row_verdicts(roles, concluded, labels, acceptance, unreadable_rows(sheet, job.texts))
    found = summarise(job, tuned, acceptance, verdicts, settings["steps"])
    if job.gold and tuned["certifying"]:
        found["lines"] += warnings(roles, concluded, text_column(sheet, job.texts))
    if job.answer_type.has_options:
        found["lines"] += missed_labels(roles, verdicts)
    found["lines"] += header_notes(sheet, job.texts)
    del sheet.rows[len(verdicts) :]
    cells = map(list, zip(*map(job.answer_type.cells, verdicts), strict=True))
    columns = list(map(sheet.add_column, job.answer_type.columns(), cells))
    first, *notes = _write(job, sheet, len(columns), verdicts, summary.parent)
    found["lines"] = [first, *found["lines"], *notes]
    if IN_MODULE in settings:
        copy_whole(Path(job.output), summary.with_name(copy_name(job.output)))
    write_records(answers, verdicts)
    write_records(summary, [found | {"columns": columns, "acceptance": acceptance}])
    rows.with_name(PARSED).unlink(missing_ok=True)
    return UsersFiles({job.input: tuned["content"]}, {job.output: content_digest(Path(job.output))})
