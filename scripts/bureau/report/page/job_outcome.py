"""A job's technical details: its summary, accuracy against coverage, and its errors."""

from collections import Counter

import numpy as np

from bureau.files.records import Record
from bureau.report.job_rows import JobRows
from bureau.report.page import plots
from bureau.report.page.parts import Cell, Plot, Section, Table, count_cell, link, percent
from bureau.report.story import Row
from bureau.studies.statistics import wilson

_ANSWERED = ("accepted", "likely", "review")
_POINTS = 20
_LEAST_MEASURED = 5  # An accuracy on fewer rows is too noisy to plot.
_UNFOLDED_ROWS = 12
_MEASURES = {
    "certifies": "held-out rows",
    "fits": "labelled rows, each left out of the learned tier's fit",
}


def _rated(rows: list[Row]) -> list[Row]:
    """Return the rows that have a confidence and are eligible for acceptance."""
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
    chosen = plots.Point(taken, 0, name=f"{status.title()} rows") if taken else None
    if not by_labels:
        return Plot(
            "Accuracy cannot be plotted without labels, so this is the confidence at which each "
            "share of the rows is reached. A point leads to its rows.",
            plots.curve(
                by_confidence, "Share of the unlabelled rows", "Least confidence", chosen, None
            ),
        )
    return Plot(
        f"Accuracy of the most confident rows, with its 95% interval, on {len(measured):,} "
        f"{_MEASURES[job.measure]}. A point leads to its rows.",
        plots.curve(
            by_labels, "Share of the unlabelled rows", "Accuracy of those rows", chosen, target
        ),
    )


def _confusions(job: JobRows, measured: list[Row]) -> Table:
    wrong = [row for row in measured if "confusion" in row.facets]
    threshold = job.summary["acceptance"]["threshold"]
    sure = Counter(
        row.facets["confusion"]
        for row in _rated(wrong)
        if threshold is not None and (row.confidence or 0) >= threshold
    )
    heading = (
        "Fields that Bureau got wrong" if job.job.fields else "Bureau's prediction for your label"
    )
    rows = [
        {heading: Cell(name, link(confusion=name)), "Rows": count_cell(count, confusion=name)}
        | (
            {"Above the threshold": count_cell(sure[name], confusion=name, least=threshold)}
            if sure
            else {}
        )
        for name, count in Counter(row.facets["confusion"] for row in wrong).most_common()
    ]
    tested = f"Tested on {len(measured):,} labelled rows without their labels"
    return Table(f"{tested}, Bureau made {len(wrong):,} errors", rows)


def _by_tier(job: JobRows) -> Table:
    pairs = [(row.facets["tier"], row.facets["status"]) for row in job.rows if row.facets["tier"]]
    counts, tiers = Counter(pairs), Counter(tier for tier, _ in pairs)
    statuses = [each for each in _ANSWERED if any(counts[tier, each] for tier in tiers)]
    rows = [
        {"Tier": Cell(tier, link(tier=tier))}
        | {x.title(): count_cell(counts[tier, x], status=x, tier=tier) for x in statuses}
        for tier, _ in tiers.most_common()
    ]
    return Table("Rows by the tier that answered them", rows)


def _by_label(counts: list[Record]) -> Table:
    rows = [
        {"Label": Cell(each["label"])}
        | {key.title(): Cell(percent(each[key])) for key in ("precision", "recall")}
        for each in counts
        if each["recall"] is not None
    ]
    return Table("Precision and recall of the predictions", rows, len(rows) > _UNFOLDED_ROWS)


def details_section(job: JobRows) -> Section:
    summary, measured = job.summary, [row for row in job.rows if "correct" in row.facets]
    told = [line for line in summary["lines"][1:] if not line.startswith("The report has")]
    # Lines that start with a count are already in the overview, unless they are indented.
    notes = [line.strip() for line in told if not line[0].isdigit()]
    tables = [_confusions(job, measured), _by_label(summary.get("counts", [])), _by_tier(job)]
    return Section(
        "Technical details",
        notes=notes,
        plots=list(filter(None, [_tradeoff(job, measured, job.job.target)])),
        tables=[each for each in tables if each.rows],
    )
