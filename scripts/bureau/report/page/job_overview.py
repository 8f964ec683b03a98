"""A job's first screen, which is for a reader who has not read the manual."""

import shlex
from pathlib import Path

from bureau.report.job_rows import JobRows
from bureau.report.page.job_outcome import details_section
from bureau.report.page.parts import Cell, Section, Table, count_cell, link, percent

_MEANINGS = {
    "given": "given: labelled by a person",
    "accepted": "accepted: covered by the promise",
    "likely": "likely: probably right, with no promise",
    "review": "for review: a person should check them",
    "pending": "pending: not answered yet",
}
_NO_PROMISE = "Nothing is promised about the accuracy of Bureau's answers in this file."


def _counts(job: JobRows) -> tuple[str, Table]:
    """Return which count to quote, and each label's counts."""
    counts, total, rows = job.summary["counts"], max(1, len(job.rows)), []
    is_corrected = counts[0]["estimate"] is not None
    is_exact = all(x["ci_low"] == x["ci_high"] == x["answered"] for x in counts)
    for each in counts:
        row = {"Label": Cell(each["label"])}
        if is_corrected and not is_exact:
            row["Count to quote"] = Cell(f"{each['estimate']:,}")
            row["Share"] = Cell(percent(each["estimate"] / total))
            row["95% interval"] = Cell("{ci_low:,} to {ci_high:,}".format(**each))
        row["In the output"] = Cell(
            f"{each['answered']:,}", link(label=each["label"]) * bool(each["answered"])
        )
        rows.append(
            row if "Share" in row else row | {"Share": Cell(percent(each["answered"] / total))}
        )
    if is_exact:
        return "A person labelled every row, so quote the counts as they are.", Table(
            "Rows with each label", rows
        )
    if is_corrected:
        advice = (
            "Quote the “count to quote”, with its interval. A random sample corrects it for "
            "Bureau's errors, so it can differ from the count in the output."
        )
        return advice, Table("Rows with each label, corrected for errors", rows)
    advice = (
        "The counts below include Bureau's errors, as no random sample corrects them. Quote them "
        "as rough figures: rare labels are often undercounted."
    )
    return advice, Table("Rows with each label, not corrected for errors", rows)


def _overview(job: JobRows) -> Section:
    summary, section = job.summary, Section("Overview")
    section.headlines = {"rows in all": Cell(f"{len(job.rows):,}")} | {
        meaning: count_cell(summary[status], status=status)
        for status, meaning in _MEANINGS.items()
        if summary[status]
    }
    promise = summary["in_words"]["promise"]
    section.verdict, section.is_good = " ".join(promise) or _NO_PROMISE, bool(promise)
    if summary["given"] == len(job.rows):
        section.verdict, section.is_good = "A person labelled every row.", True
    section.statements = list(summary["in_words"]["other_rows"])
    if summary["counts"]:
        advice, table = _counts(job)
        section.statements.append(advice)
        section.tables.append(table)
    if warnings := sum(line.startswith("Warning") for line in summary["lines"]):
        section.notes.append(f"Warnings: {warnings}. They are under the technical details.")
    if job.job.answer_type.takes_labels:
        command = f"bureau label {shlex.quote(Path(job.job.output).name)}"
        section.notes.append(
            f"This page is read-only. To label or correct rows, run “{command}”, or add "
            "“--export batch.xlsx” to do so in a spreadsheet."
        )
    return section


def job_sections(job: JobRows) -> list[Section]:
    return [_overview(job), details_section(job)]
