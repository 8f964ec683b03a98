"""Writing a table as a new Excel workbook."""

import math
import re
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import MOST_CELL_CHARACTERS, Sheet, as_text, shortened

MOST_COLUMNS = 16_384
# The options are on a hidden sheet, as a list inside a dropdown is limited to 255 characters.
_OPTIONS = "labels"
_WIDEST = 80
NUMBER_WIDTH = 15  # In a column of the usual width, a date or a large amount shows as ###.
_EXACT_DIGITS = 15  # Excel rounds a longer number.
# XML cannot hold these characters, so Excel escapes them as in _x0001_. Text that already looks
# like such an escape is escaped too.
_SPELT = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def require_fit(sheet: Sheet) -> None:
    for index, row in enumerate(sheet.rows):
        for column, cell in zip(sheet.columns, row, strict=True):
            if len(text := as_text(cell)) > MOST_CELL_CHARACTERS // 2 and shortened(text) != text:
                raise BureauError(
                    f"{sheet.place(index)}: {column!r} is longer than the {MOST_CELL_CHARACTERS:,} "
                    "characters that an .xlsx cell holds; write .csv or .jsonl"
                )


def escaped(cell: object) -> str:
    return _SPELT.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(cell))


def is_native(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _EXACT_DIGITS
    return isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)


def _lay_out_form(sheet: Sheet, page: Any) -> None:
    """Widen the columns for reading, and add a dropdown that also accepts a new label."""
    for index in range(len(sheet.columns)):
        letter, options = get_column_letter(index + 1), sheet.choices.get(index, [])
        texts = [sheet.columns[index], *options, *(as_text(row[index]) for row in sheet.rows)]
        page.column_dimensions[letter].width = min(_WIDEST, max(12, *map(len, texts)) + 2)
        if options and sheet.rows:
            dropdown = DataValidation(type="list", formula1=f"{_OPTIONS}!$A$1:$A${len(options)}")
            dropdown.add(f"{letter}2:{letter}{len(sheet.rows) + 1}")
            page.data_validations.append(dropdown)


def _cell(sheet: Sheet, page: Any, column: int, value: Any) -> object:
    if is_native(value):
        made = WriteOnlyCell(page, value)
        made.number_format = sheet.number_formats.get(column, made.number_format)
        return made
    if not (text := escaped(value)):
        return None
    made = WriteOnlyCell(page)
    made._value = text  # openpyxl's setter would truncate a text that escaping has made too long.
    made.data_type = "s"  # Otherwise a text that starts with = becomes a formula.
    if sheet.choices:
        made.alignment = Alignment(wrap_text=True, vertical="top")
    return made


def write(sheet: Sheet, path: Path) -> list[str]:
    book = openpyxl.Workbook(write_only=True)
    pages = [("answers", sheet), *sheet.tables.items()]
    for _, each in pages:
        require_fit(each)
    for title, each in pages:
        page = book.create_sheet(title)
        page.freeze_panes = "A2"
        if each.choices:
            _lay_out_form(each, page)
        for column in [] if each.choices else each.number_formats:
            page.column_dimensions[get_column_letter(column + 1)].width = NUMBER_WIDTH
        for row in (each.columns, *each.rows):
            page.append([_cell(each, page, column, value) for column, value in enumerate(row)])
    if options := next(filter(None, sheet.choices.values()), None):
        (hidden := book.create_sheet(_OPTIONS)).sheet_state = "hidden"
        for option in options:
            hidden.append([_cell(sheet, hidden, 0, option)])
    book.save(path)
    return []
