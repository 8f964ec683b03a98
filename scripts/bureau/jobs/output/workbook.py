"""`--summary`: a workbook of a job's counts, with a chart, and of typical quotes."""

from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from bureau.files.errors import counted
from bureau.files.records import Record, replacing
from bureau.files.sheets.xlsx import escaped
from bureau.jobs.output.figures import (
    UNCORRECTED,
    Figures,
    Share,
    basis_of,
    count_figures,
    group_figures,
    quote_figures,
)
from bureau.jobs.spec import Job

_WIDEST, _MOST_BARS = 90, 30
_NO_INTERVALS = (
    "The counts have no intervals, as no random sample of the rows is labelled. They include "
    "Bureau's errors, and rare labels are often undercounted. `bureau label` draws a sample."
)


def _add_page(book: Any, title: str, figures: Figures) -> Any:
    page = book.create_sheet(title)
    lines: list[list[Any]] = [figures.columns, *figures.rows]
    for row, values in enumerate(lines, 1):
        for column, value in enumerate(values, 1):
            cell = page.cell(row, column, float(value) if isinstance(value, Share) else None)
            if isinstance(value, str):
                cell._value = escaped(value)  # openpyxl would refuse a control character.
                cell.data_type = "s"  # Otherwise a text that starts with = becomes a formula.
            elif isinstance(value, Share):
                cell.number_format = "0.0%"
            else:
                cell.value = value
            cell.font, cell.alignment = (
                Font("Calibri", 11, bold=row == 1),
                Alignment(wrap_text=True, vertical="top"),
            )
    for column, cells in enumerate(zip(*lines, strict=True), 1):
        width = max(8, *(len(each) for each in cells if isinstance(each, str)))
        page.column_dimensions[get_column_letter(column)].width = min(_WIDEST, width + 2)
    page.freeze_panes = "B2"
    return page


def _add_chart(page: Any, figures: Figures, basis: str) -> None:
    chart, bars = BarChart(), min(_MOST_BARS, len(figures.rows))
    chart.add_data(Reference(page, 2, 1, 2, bars + 1), titles_from_data=True)
    chart.set_categories(Reference(page, 1, 2, 1, bars + 1))
    shown = "each label" if bars == len(figures.rows) else f"the {bars} commonest labels"
    chart.title, chart.type, chart.legend = f"Rows with {shown} ({basis})", "bar", None
    chart.title.overlay = chart.varyColors = chart.x_axis.delete = chart.y_axis.delete = False
    chart.x_axis.scaling.orientation, chart.y_axis.scaling.min = "maxMin", 0
    chart.width, chart.height = 22, 4 + 0.6 * bars
    page.add_chart(chart, f"A{len(figures.rows) + 3}" if bars < 15 else "K1")


def _notes(job: Job, summary: Record) -> Figures:
    words = summary["in_words"]
    rows = counted(summary["texts"], "row")
    lines = [f"{Path(job.input).name} has {rows} with a text. Shares are of those."]
    lines += ["A row may have several labels, so the shares need not add up to 100%."] * job.multi
    lines += [_NO_INTERVALS] * (basis_of(summary) == UNCORRECTED)
    lines += [
        *(words["promise"] or ["Nothing is promised about single rows."]),
        *words["other_rows"],
    ]
    lines.append("Each quote is a whole text. If its status is review, nobody checked its label.")
    return Figures(["Notes"], [[each] for each in lines])


def write_summary(job: Job, summary: Record, path: Path) -> None:
    book = openpyxl.Workbook()
    book.remove(book.active)
    _add_chart(
        _add_page(book, "Counts", counts := count_figures(summary)), counts, basis_of(summary)
    )
    if job.by:
        _add_page(book, "Counts by group", group_figures(summary, job.by, as_shares=False))
        _add_page(book, "Shares by group", group_figures(summary, job.by, as_shares=True))
    _add_page(book, "Quotes", quote_figures(summary))
    _add_page(book, "Notes", _notes(job, summary))
    with replacing(path) as draft:
        book.save(draft)
