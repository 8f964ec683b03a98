"""Excel workbooks."""

import math
import re
import warnings
import zipfile
from contextlib import closing
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from bureau.errors import BureauError, suggest
from bureau.files.text import MOST_MIB
from bureau.sheets.grid import HEADER_WITHIN, Line, filled_width, has_column, to_sheet
from bureau.sheets.sheet import Sheet, as_text, folded

MOST_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15  # Excel rounds a longer number.
_UNPACKED_PER_PACKED = 4
# XML cannot hold these, and Excel spells them as _x0001_.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_SPELT_CONTROL = re.compile("_x(00[01][0-9A-F]|FFF[EF])_")


def read(path: Path, wanted: str, name: str) -> Sheet:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > (most := _UNPACKED_PER_PACKED * MOST_MIB) << 20:
            raise BureauError(f"{path}: unpacks to more than the limit of {most} MiB; split it")
        # openpyxl warns of each style and extension that it does not keep.
        with warnings.catch_warnings(action="ignore"):
            return _read(path, wanted, name)
    except BureauError:
        raise
    except Exception:  # A damaged workbook can fail in the zip, the XML or any cell.
        raise BureauError(
            f"{path}: is damaged, locked with a password or no .xlsx workbook; save it again"
        ) from None


def _read(path: Path, wanted: str, name: str) -> Sheet:
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        page = _choose(path, book.worksheets, wanted, name)
        source = f"{path} (sheet {page.title!r})" if len(book.worksheets) > 1 else str(path)
        lines: list[Line] = []
        formulas = []
        formats: dict[int, set[str]] = {}
        for number, cells in enumerate(page.iter_rows(), 1):
            lines.append((number, list(map(_value, cells))))
            for column, cell in enumerate(cells):
                if cell.data_type == "f":
                    formulas.append((number - 1, column))
                if cell.value is not None and cell.data_type in "ndf":
                    formats.setdefault(column, set()).add(cell.number_format)
    if formulas:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            book[page.title].reset_dimensions()
            results = [list(map(_value, cells)) for cells in book[page.title].iter_rows()]
        for row, column in formulas:
            # A formula that was never calculated has no result, and stays as its text.
            if results[row][column] is not None:
                lines[row][1][column] = results[row][column]
    width = max((filled_width(cells) for _, cells in lines), default=0)
    padded = [(number, [*cells, *[None] * width][:width]) for number, cells in lines]
    sheet = to_sheet(source, padded, wanted, "row")
    sheet.number_formats = {column: its.pop() for column, its in formats.items() if len(its) == 1}
    if source != str(path):
        sheet.notes.append(f"Only the sheet {page.title!r} was read; --sheet names another.")
    return sheet


def _choose(path: Path, pages: list[Any], wanted: str, name: str) -> Any:
    for page in pages:
        page.reset_dimensions()  # Some programs state a wrong size, which would hide rows.
    if name:
        named = [page for page in pages if folded(page.title) == folded(name)]
        if not named:
            titles = [page.title for page in pages]
            raise BureauError(f"{path}: has no sheet {name!r}; {suggest(name, titles)}")
        return named[0]

    def fitness(page: Any) -> tuple[bool, bool, bool]:
        top = [list(cells) for cells in islice(page.iter_rows(values_only=True), HEADER_WITHIN)]
        is_table = sum(filled_width(cells) > 0 for cells in top) > 1
        return any(has_column(c, wanted) for c in top), page.sheet_state == "visible", is_table

    return max(pages, key=fitness)


def _value(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return _SPELT_CONTROL.sub(lambda found: chr(int(found[1], 16)), value)
    if cell.data_type == "f":
        return getattr(value, "text", None)
    # A format such as 00000 is how a workbook shows leading zeros.
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


def require_fit(sheet: Sheet) -> None:
    for index, row in enumerate(sheet.rows):
        for column, cell in zip(sheet.columns, row, strict=True):
            if len(_escaped(cell)) > MOST_CELL_CHARACTERS:
                raise BureauError(
                    f"{sheet.place(index)}: {column!r} is longer than the {MOST_CELL_CHARACTERS:,} "
                    "characters that an .xlsx cell holds; write .csv or .jsonl"
                )


def _escaped(cell: object) -> str:
    return _CONTROL.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(cell))


def _is_native(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= _EXACT_DIGITS
    return isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)


def write(sheet: Sheet, path: Path) -> list[str]:
    require_fit(sheet)
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("answers")
    page.freeze_panes = "A2"

    def cell(column: int, value: Any) -> object:
        if _is_native(value):
            made = WriteOnlyCell(page, value)
            made.number_format = sheet.number_formats.get(column, made.number_format)
            return made
        if not (text := _escaped(value)):
            return None
        made = WriteOnlyCell(page, text)
        made.data_type = "s"  # Or a text that starts with = becomes a formula.
        return made

    for row in (sheet.columns, *sheet.rows):
        page.append([cell(column, value) for column, value in enumerate(row)])
    book.save(path)
    return []
