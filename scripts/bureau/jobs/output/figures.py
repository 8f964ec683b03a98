"""The tables of a job's counts and quotes, which the summary workbook and the report both show."""

from typing import Any, NamedTuple

from bureau.files.records import Record

EXACT = "exact: a person labelled every row"
CORRECTED = "corrected for errors"
UNCORRECTED = "not corrected for errors"


class Share(float):
    """A number that is shown as a percentage."""


class Figures(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]


def basis_of(summary: Record) -> str:
    counts = summary["counts"]
    if all(each["ci_low"] == each["ci_high"] == each["answered"] for each in counts) and not any(
        summary[status] for status in ("accepted", "likely")
    ):
        return EXACT
    return UNCORRECTED if counts[0]["estimate"] is None else CORRECTED


def count_figures(summary: Record) -> Figures:
    """Return the table of label counts, with confidence intervals if there is a random sample.

    Shares are relative to the rows that have a text.
    """
    total, basis, rows = max(1, summary["texts"]), basis_of(summary), list[list[Any]]()
    for each in summary["counts"]:
        counts = [
            each["answered" if basis == UNCORRECTED else "estimate"],
            each["ci_low"],
            each["ci_high"],
        ]
        shares = [None if x is None else Share(x / total) for x in counts]
        rows.append([each["label"], *counts, *shares, each["answered"], basis])
    interval = ("95% interval from", "to")
    columns = ["Label", "Count", *interval, "Share", *(f"Share {x}" for x in ("from", "to"))]
    return Figures([*columns, "In the output", "Basis"], sorted(rows, key=lambda row: -row[1]))


def _labels(summary: Record) -> list[str]:
    return [str(row[0]) for row in count_figures(summary).rows]


def group_figures(summary: Record, column: str, as_shares: bool) -> Figures:
    """Return the table of label counts or shares in each group.

    They are not corrected for errors, because the sample is too small in each group.
    """
    labels, rows = _labels(summary), list[list[object]]()
    for each in summary["breakdown"]:
        counts = [each["counts"].get(label, 0) for label in labels]
        figures = [Share(x / each["rows"]) for x in counts] if as_shares else counts
        rows.append(
            [each["group"], each["rows"], *figures, EXACT if each["is_exact"] else UNCORRECTED]
        )
    return Figures([column, "Rows", *labels, "Basis"], rows)


def quote_figures(summary: Record) -> Figures:
    rows: list[list[object]] = [
        [label, each["text"], each["row"], each["status"]]
        for label in _labels(summary)
        for each in summary["quotes"].get(label, [])
    ]
    return Figures(["Label", "Quote", "Row", "Status"], rows)
