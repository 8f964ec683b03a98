"""A job's section: what was accepted and promised, accuracy against share, and confusions."""

from collections import Counter

import numpy as np

from bureau.files.records import Record
from bureau.report.job_rows import JobRows
from bureau.report.page import plots
from bureau.report.page.parts import Cell, Plot, Section, Table, link, percent
from bureau.report.story import Row
from bureau.studies.statistics import wilson

_HEADLINES = {
    "accepted": "accepted",
    "likely": "likely, with no promise",
    "review": "left for review",
    "given": "given by your labels",
    "pending": "pending",
}
_ANSWERED = ("accepted", "likely", "review")
_POINTS = 20
_LEAST_MEASURED = 5  # An accuracy over fewer rows says nothing.
_UNFOLDED_ROWS = 12
_MEASURES = {
    "certifies": "held-out rows",
    "fits": "labelled rows, each left out of the learned tier's fit",
}


def _count(number: int, **filters: object) -> Cell:
    return Cell(f"{number:,}", link(**filters) if number else "")


def _rated(rows: list[Row]) -> list[Row]:
    """Those that some threshold would accept."""
    return [row for row in rows if row.confidence is not None and "doubt" not in row.facets]


def _tradeoff(job: JobRows, measured: list[Row], target: float | None) -> Plot | None:
    asked = [row for row in job.rows if row.facets["status"] != "given"] or measured
    confidences = np.array([row.confidence for row in _rated(asked)], float)
    if not len(confidences):
        return None
    threshold = job.summary["acceptance"]["threshold"]
    levels = {*np.quantile(confidences, np.linspace(0, 1, _POINTS + 1), method="lower").tolist()}
    theirs = np.array([row.confidence for row in _rated(measured)], float)
    right = np.array([row.facets["correct"] == "yes" for row in _rated(measured)], bool)
    by_labels, by_confidence = [], []
    for level in sorted(levels | ({threshold} - {None})):
        share, above = float((confidences >= level).sum() / len(asked)), theirs >= level
        by_confidence.append(plots.Point(share, level, link(status=_ANSWERED, least=level)))
        if (total := int(above.sum())) >= _LEAST_MEASURED:
            correct, rows = int(right[above].sum()), link(correct=["yes", "no"], least=level)
            by_labels.append(plots.Point(share, correct / total, rows, "", wilson(correct, total)))
    status = "accepted" if job.summary["accepted"] else "likely"
    taken = job.summary.get(status, 0) / len(asked)
    chosen = plots.Point(taken, 0, name=f"{status.title()}, {percent(taken)}") if taken else None
    if not by_labels:
        return Plot(
            "Accuracy cannot be plotted without labels, so this is the confidence at which each "
            "share of the rows is reached. A point leads to its rows.",
            plots.curve(by_confidence, "Share of the rows", "Least confidence", chosen, None),
        )
    return Plot(
        f"Accuracy of the most confident rows, with its 95% interval, on {len(measured):,} "
        f"{_MEASURES[job.measure]}. A point leads to its rows.",
        plots.curve(by_labels, "Share of the rows", "Accuracy of those rows", chosen, target),
    )


def _confusions(job: JobRows, measured: list[Row]) -> Table:
    wrong = [row for row in measured if "confusion" in row.facets]
    threshold = job.summary["acceptance"]["threshold"]
    sure = Counter(
        row.facets["confusion"]
        for row in _rated(wrong)
        if threshold is not None and (row.confidence or 0) >= threshold
    )
    heading = "Wrong fields" if job.job.fields else "Your label → the answer"
    rows = [
        {heading: Cell(name, link(confusion=name)), "Rows": _count(count, confusion=name)}
        | (
            {"Above the threshold": _count(sure[name], confusion=name, least=threshold)}
            if sure
            else {}
        )
        for name, count in Counter(row.facets["confusion"] for row in wrong).most_common()
    ]
    return Table(f"Confusions: {len(wrong):,} of {len(measured):,} labelled rows were wrong", rows)


def _by(facet: str, job: JobRows) -> Table:
    def values(row: Row) -> list[str]:
        value = row.facets.get(facet, "")
        return (job.job.answer_type.labels_in(value) if facet == "label" else []) or [value]

    pairs = [(name, row.facets["status"]) for row in job.rows for name in values(row) if name]
    counts, names = Counter(pairs), Counter(name for name, _ in pairs)
    statuses = [each for each in _HEADLINES if any(counts[name, each] for name in names)]
    table = [
        {facet.title(): Cell(name, link(**{facet: name}))}
        | {s.title(): _count(counts[name, s], status=s, **{facet: name}) for s in statuses}
        for name, _ in names.most_common()
    ]
    return Table(f"Rows by {facet}", table, len(table) > _UNFOLDED_ROWS)


def _counts(counts: list[Record]) -> Table:
    rows = [
        {
            "Label": Cell(each["label"]),
            "Answered": Cell(f"{each['answered']:,}"),
            "Estimate": Cell(f"{each['estimate']:,}"),
            "95% interval": Cell("{ci_low:,} to {ci_high:,}".format(**each)),
            **{key.title(): Cell(percent(each[key])) for key in ("precision", "recall")},
        }
        for each in counts
    ]
    return Table("Rows with each label, corrected for errors", rows, len(rows) > _UNFOLDED_ROWS)


def job_section(job: JobRows, target: float | None) -> Section:
    summary, measured = job.summary, [row for row in job.rows if "correct" in row.facets]
    section = Section("Outcome")
    section.headlines = {
        name: _count(summary[status], status=status)
        for status, name in _HEADLINES.items()
        if summary.get(status) or status in ("accepted", "review")
    }
    told = [line for line in summary["lines"][1:] if not line.startswith(("    ", "Rows with"))]
    # The summary's lines that open with a count are the headlines, but for the indented ones.
    lines = [line.strip() for line in told if not line[0].isdigit()]
    section.verdict = next(line for line in lines if line.startswith(("Promised", "Nothing is")))
    section.notes = [line for line in lines if line != section.verdict]
    section.plots = list(filter(None, [_tradeoff(job, measured, target)]))
    tables = [_confusions(job, measured)] if measured else []
    if counts := [each for each in summary.get("counts", []) if each["estimate"] is not None]:
        tables.insert(0, _counts(counts))
    section.tables = [*tables, *(t for f in ("tier", "label") if (t := _by(f, job)).rows)]
    return section
