"""A job's extra outputs: an indicator column for each label, and the summary workbook."""

from pathlib import Path

from bureau.files.records import Record, file_digest
from bureau.files.sheets.sheet import Sheet, folded
from bureau.jobs.certification.decide import Verdict
from bureau.jobs.learning.results import Results
from bureau.jobs.output.breakdown import breakdown
from bureau.jobs.output.quotes import typical_quotes
from bureau.jobs.output.written import keep_if_edited, read_written
from bureau.jobs.spec import Job


def add_label_columns(
    job: Job, sheet: Sheet, verdicts: list[Verdict], labels: list[str]
) -> list[str]:
    """Add a 0/1 column for each label, and return the columns' names."""
    kind, names = job.answer_type, []
    held = [None if x["answer"] is None else kind.labels_in(x["answer"]) for x in verdicts]
    for label in labels:
        # An edited output is read back by column name, so a label must not take a name in use.
        is_taken = sheet.matching(label) or folded(label).startswith("bureau_")
        cells = [None if its is None else int(label in its) for its in held]
        names.append(sheet.add_column(f"label {label}" if is_taken else label, cells))
    return names


def summary_parts(results: Results, sheet: Sheet, verdicts: list[Verdict]) -> Record:
    job = results.job
    return {
        "texts": sum(bool(each["id"]) for each in verdicts),
        "breakdown": breakdown(job, sheet, verdicts) if job.by else [],
        "quotes": typical_quotes(results, verdicts) if job.summary else {},
    }


def deliver_summary(job: Job, summary: Record) -> str:
    """Write the workbook, if the job names one, and return a sentence that says so."""
    if not job.summary:
        return ""
    # Imported here because openpyxl is slow to load.
    from bureau.jobs.output.workbook import write_summary

    path, written = Path(job.summary), read_written(work := Path(job.work))
    kept = keep_if_edited(path, written.digests)
    write_summary(job, summary, path)
    written.digests.append(file_digest(path))
    written.save(work)
    edited = f" The file there had been edited, and is kept as {kept.name}." if kept else ""
    return f"Wrote the counts and quotes to {path}.{edited}"
