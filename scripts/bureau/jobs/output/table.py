"""The answers as columns of the user's table, and the rows of any extracted tables beside it."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from bureau.files.records import Record
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.certification.decide import Verdict
from bureau.jobs.names import DOCUMENT_ID, ROW, has_arrays, is_workbook
from bureau.jobs.rows import row_names
from bureau.jobs.spec import Job

_FIRST_DAY = "1900-03-01"  # Spreadsheet programs disagree about earlier dates.


def _format(sheet: Sheet, fields: dict[str, Record]) -> None:
    """Make a workbook's dates real dates, and show each amount with its cents."""
    for name, field in fields.items():
        column = sheet.columns.index(name)
        cells = [row[column] for row in sheet.rows]
        if field["type"] == "date" and not field.get("list"):
            sheet.number_formats[column] = "yyyy-mm-dd"
            for row, cell in zip(sheet.rows, cells, strict=True):
                row[column] = date.fromisoformat(cell) if cell and cell >= _FIRST_DAY else cell
        elif field["type"] == "money":
            places = [-int(x.as_tuple().exponent) for x in cells if isinstance(x, Decimal)]
            sheet.number_formats[column] = f"#,##0.{'0' * max([2, *places])}"


def _table(
    job: Job, name: str, sheet: Sheet, verdicts: Sequence[Verdict], cells: list[tuple[Any, Any]]
) -> Sheet:
    """Return a table's rows, each with the number, the name and the status of its document."""
    columns = job.tables[name]
    table, names = Sheet(name, [], []), row_names(sheet, job)
    own = [ROW, *sheet.columns[: bool(names)], *columns, "status"]
    for each in (*own, *(f"{column}_evidence" for column in columns), DOCUMENT_ID):
        table.add_column(each, [])
    for number, (verdict, (rows, evidence)) in enumerate(zip(verdicts, cells, strict=True)):
        for row, places in zip_longest(rows or [], evidence, fillvalue=Record()):
            start = [verdict["row"], *names[number : number + 1], *row.values(), verdict["status"]]
            table.rows.append([*start, *map(places.get, columns), verdict["id"]])
            table.places.append(sheet.places[number])
    if is_workbook(job.output):
        first = 1 + bool(names)
        _format(table, dict(zip(table.columns[first:], columns.values(), strict=False)))
    return table


def add_answers(job: Job, sheet: Sheet, verdicts: Sequence[Verdict]) -> tuple[list[str], int]:
    """Add the answers to the sheet, and return the answer columns' names and the number added."""
    kind = job.answer_type
    columns = map(list, zip(*map(kind.cells, verdicts), strict=True))
    taken = Sheet("", list(sheet.columns), [])
    named = [
        (taken.add_column(name, []), name, its)
        for name, its in zip(kind.columns(), columns, strict=True)
    ]
    # The first columns alternate between a field's value and its evidence.
    pairs, rest = named[: 2 * len(job.fields)], named[2 * len(job.fields) :]
    values, evidence = pairs[::2], pairs[1::2]
    if job.tables and not has_arrays(job.output):
        for (_, name, rows), (_, _, places) in zip(values, evidence, strict=True):
            if name in job.tables:
                sheet.tables[name] = _table(
                    job, name, sheet, verdicts, list(zip(rows, places, strict=True))
                )
        kept = [n for n, name in enumerate(job.fields) if name not in job.tables]
        values, evidence = [values[n] for n in kept], [evidence[n] for n in kept]
    if job.fields and (job.has_schema or is_workbook(job.output)):
        # The columns that a bookkeeper reads come first: the values, the status and the reason.
        in_order = [*values, rest[0], rest[-1], *evidence, *rest[1:-1]]
    else:
        in_order = named
    for written, _, cells in in_order:
        sheet.add_column(written, cells)
    if is_workbook(job.output):
        _format(sheet, {written: job.fields[name] for written, name, _ in values})
    return [written for written, *_ in named], len(in_order)
