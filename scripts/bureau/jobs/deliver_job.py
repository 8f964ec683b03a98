"""Certify a job's answers, and write them beside the user's rows."""

from pathlib import Path

from bureau.errors import BureauError
from bureau.files.receipts import UsersFiles
from bureau.files.records import Record, copy_whole, read_record, read_records, write_records
from bureau.sheets.formats import content_digest, write_sheet
from bureau.userjobs.intake import read_input
from bureau.userjobs.job import Job
from bureau.userjobs.likeness import warnings
from bureau.userjobs.names import IN_MODULE, copy_name
from bureau.userjobs.output import add_answers
from bureau.userjobs.rows import text_column
from bureau.userjobs.summary import summarise
from bureau.userjobs.verdicts import choose_threshold, conclude, row_verdicts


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
    sheet = read_input(job)
    if content_digest(Path(job.input)) != tuned["content"]:
        raise BureauError(f"{job.input}: changed during the run; run the same command again")
    labels = {record["row"]: record["gold"] for record in read_records(given)}
    concluded = conclude(job, tuned, read_records(*decisions))
    acceptance = choose_threshold(job, tuned, roles, concluded, labels)
    verdicts = row_verdicts(roles, concluded, labels, acceptance, sheet.unreadable)
    found = summarise(job, tuned, acceptance, verdicts, settings["steps"])
    if job.gold and tuned["certifying"]:
        found["lines"] += warnings(roles, concluded, text_column(sheet, job.text))
    columns = add_answers(job, sheet, verdicts)
    found["lines"] += sheet.notes + write_sheet(sheet, Path(job.output))
    found["lines"].insert(0, f"Wrote {len(verdicts):,} rows to {job.output}")
    if IN_MODULE in settings:
        copy_whole(Path(job.output), summary.with_name(copy_name(job.output)))
    write_records(answers, verdicts)
    write_records(summary, [found | {"columns": columns, "acceptance": acceptance}])
    return UsersFiles({job.input: tuned["content"]}, {job.output: content_digest(Path(job.output))})
