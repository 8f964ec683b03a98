"""The overview at the top of a job's report, for a reader who has not read the manual."""

import shlex
from dataclasses import replace
from pathlib import Path

from bureau.files.records import Record
from bureau.jobs.output.figures import (
    CORRECTED,
    EXACT,
    UNCORRECTED,
    Figures,
    Share,
    basis_of,
    count_figures,
    group_figures,
    quote_figures,
)
from bureau.report.job_rows import JobRows
from bureau.report.page.job_outcome import details_section
from bureau.report.page.parts import Cell, Section, Table, count_cell, percent

_MEANINGS = {
    "given": "given: labelled by a person",
    "accepted": "accepted: covered by the promise",
    "likely": "likely: probably right, with no promise",
    "review": "for review: a person should check them",
    "pending": "pending: not answered yet",
}
_ADVICE = {
    EXACT: "The counts below are exact, so quote them as they are.",
    CORRECTED: "Quote the “count to quote”, with its interval. A random sample corrects it for "
    "Bureau's errors, so it can differ from the count in the output.",
    UNCORRECTED: "The counts below include Bureau's errors, as no random sample corrects them. "
    "Quote them as rough figures: rare labels are often undercounted.",
}
_NO_PROMISE = "Nothing is promised about the accuracy of Bureau's answers in this file."


def _cell(value: object) -> Cell:
    if isinstance(value, Share):
        return Cell(percent(value))
    return Cell(f"{value:,}" if isinstance(value, int) else str(value))


def _table(caption: str, figures: Figures, is_folded: bool = False) -> Table:
    # Columns are keyed by name, so zero-width spaces distinguish a label from a column of that
    # name.
    names = [
        name + "\u200b" * figures.columns[:n].count(name) for n, name in enumerate(figures.columns)
    ]
    return Table(
        caption, [dict(zip(names, map(_cell, row), strict=True)) for row in figures.rows], is_folded
    )


def _counts(summary: Record) -> Table:
    rows, basis = [], basis_of(summary)
    for label, count, low, high, share, _, _, answered, _ in count_figures(summary).rows:
        row = {"Label": Cell(str(label))}
        if basis == CORRECTED:
            row |= {"Count to quote": _cell(count), "95% interval": Cell(f"{low:,} to {high:,}")}
        row["In the output"] = count_cell(answered, label=label)
        rows.append(row | {"Share": replace(_cell(share), bar=share)})
    return Table(f"Rows with each label ({basis})", rows)


def _label_tables(job: JobRows) -> list[Table]:
    summary, column, tables = job.summary, job.job.by, [_counts(job.summary)]
    if summary["breakdown"]:
        tables.append(
            _table(f"Counts by {column}", group_figures(summary, column, as_shares=False))
        )
        shares = group_figures(summary, column, as_shares=True)
        tables.append(_table(f"Shares by {column}", shares, is_folded=True))
    if summary["quotes"]:
        tables.append(_table("Typical quotes", quote_figures(summary)))
    return tables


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
        section.statements.append(_ADVICE[basis_of(summary)])
        section.tables = _label_tables(job)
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
