"""Reading workbooks. Calamine gives the values, and an .xlsx file's markup says how they show."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel
from python_calamine import (
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bureau.files.errors import BureauError, suggest
from bureau.files.sheets.grid import (
    HEADER_WITHIN,
    Line,
    filled_width,
    has_column,
    header_index,
    to_sheet,
)
from bureau.files.sheets.markup import Markup, Package, require_compact_ods
from bureau.files.sheets.sheet import Origin, Sheet, folded
from bureau.files.text import require_unpacked_limit

_EXACT = 1e15  # A float holds every whole number below this.
_LAST_DAY = 2_957_000  # Of the year 9999, in either epoch. A larger number is no date.
_SPELT_NONCHARACTER = re.compile("_x(FFF[EF])_")
_LITERAL = r'\\(.)|"([^"0]*)"|([-() /])'
_VALUES_ONLY = (
    "Of an .xls or .ods file only the values are read: any hidden rows are among them, an error "
    "cell is empty, and a number loses its format. Save it as .xlsx to keep those."
)


@dataclass(frozen=True)
class _Page:
    title: str
    is_visible: bool
    lines: list[Line]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    markup: Markup | None

    def fitness(self, wanted: str) -> tuple[bool, bool, bool]:
        top = [cells for _, cells in self.lines[:HEADER_WITHIN]]
        is_table = sum(filled_width(cells) > 0 for cells in top) > 1
        header = top[header_index(self.lines, wanted)] if top else []
        return has_column(header, wanted), self.is_visible, is_table


def read(path: Path, wanted: str, name: str) -> Sheet:
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            package = _package(stack, path)
            return _read(path, CalamineWorkbook.from_filelike(file), package, wanted, name)
    except (BureauError, KeyboardInterrupt, SystemExit):
        raise
    # A damaged workbook can fail anywhere, and a Rust panic is not a subclass of Exception.
    except BaseException:
        raise BureauError(
            f"{path}: is damaged, locked with a password or no {path.suffix.lower()} workbook; "
            "save it again"
        ) from None


def _package(stack: ExitStack, path: Path) -> Package | None:
    """Open the file as an .xlsx package, or return None if its content is in another format."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            return None
    archive = stack.enter_context(zipfile.ZipFile(path))
    require_unpacked_limit(path, sum(member.file_size for member in archive.infolist()))
    if "content.xml" in archive.namelist():
        require_compact_ods(archive, str(path))
        return None
    return Package(archive)


def _read(
    path: Path, book: CalamineWorkbook, package: Package | None, wanted: str, name: str
) -> Sheet:
    visible = {
        each.name: each.visible == SheetVisibleEnum.Visible
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet
    }

    def source(title: str) -> str:
        return f"{path} (sheet {title!r})" if len(visible) > 1 else str(path)

    titles = [title for title in visible if not name or folded(title) == folded(name)]
    if not titles:
        raise BureauError(f"{path}: has no sheet {name!r}; {suggest(name, visible)}")
    pages, refusals = [], []
    for title in sorted(titles, key=lambda each: not visible[each]):
        markup = package.markup(title) if package else None
        # Calamine fills the rectangle around all values, and aborts if that does not fit.
        if markup and (cause := markup.why_too_wide()):
            refusals.append(f"{source(title)}: {cause}")
            continue
        try:
            values = book.get_sheet_by_name(title, load_merged_cells=True)
            merged = values.merged_cell_ranges or []
        except MergedCellsNotSupported:  # In .ods files.
            values, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
        lines = _lines(values.to_python(skip_empty_area=False), markup)
        pages.append(_Page(title, visible[title], lines, merged, markup))
        pages = [max(pages, key=lambda page: page.fitness(wanted))]
        if all(pages[0].fitness(wanted)):
            break
    if refusals and not (pages and pages[0].fitness(wanted)[0]):
        raise BureauError(refusals[0])
    sheet = _table(source(pages[0].title), pages[0], wanted, path)
    sheet.other_pages = [each for each in visible if visible[each] and each != pages[0].title]
    if len(visible) > 1:
        sheet.notes.append(f"Only the sheet {pages[0].title!r} was read; --sheet names another.")
    return sheet


def _value(cell: Any) -> object:
    kind = type(cell)
    if kind is str:
        is_spelt = "_xFFF" in cell
        return (
            _SPELT_NONCHARACTER.sub(lambda m: chr(int(m[1], 16)), cell)
            if is_spelt
            else cell or None
        )
    if kind is float and cell.is_integer() and abs(cell) < _EXACT:
        return int(cell)
    return datetime.combine(cell, time()) if kind is date else cell


def _as_shown(value: Any, number_format: str, epoch: datetime) -> object:
    # Calamine misses date formats if the styles part has an unusual name.
    if type(value) in (int, float) and 0 <= value < _LAST_DAY and is_date_format(number_format):
        return from_excel(value, epoch)
    # A format such as 00000 or 00000-000 shows a code, whose leading zeros belong to it.
    if type(value) is not int or value < 0 or not re.fullmatch(f"(?:0|{_LITERAL})+", number_format):
        return value
    mask = re.sub(_LITERAL, lambda found: "".join(found.groups("")), number_format)
    if not re.fullmatch(r"\(?0.*0", mask):
        return value
    digits = list(str(value).zfill(mask.count("0")))
    shown = [digits.pop() if each == "0" else each for each in reversed(mask)]
    return "".join([*digits, *reversed(shown)])


def _lines(rows: list[list[Any]], markup: Markup | None) -> list[Line]:
    width = max(markup.width if markup else 0, len(rows[0]) if rows else 0)
    cells = [[] if row.count("") == len(row) else list(map(_value, row)) for row in rows]
    if markup:
        cells += [[] for _ in range(len(cells), markup.height)]
        for (row, column), text in markup.stand_ins.items():
            cells[row] += [None] * (width - len(cells[row]))
            cells[row][column] = text
        for row, column, number_format in markup.special:
            if column < len(cells[row]):
                cells[row][column] = _as_shown(cells[row][column], number_format, markup.epoch)
    return [(n, row and [*row, *[None] * (width - len(row))]) for n, row in enumerate(cells, 1)]


def _fill_merged(sheet: Sheet, page: _Page) -> None:
    """Copy the value of a merged cell into each row that it spans."""
    by_line = dict(zip(sheet.lines, sheet.rows, strict=True))
    for (top, left), (bottom, _) in page.merged:
        if top + 1 in by_line and left < len(sheet.columns):
            for line in range(top + 2, min(bottom + 1, sheet.lines[-1]) + 1):
                if line in by_line and by_line[line][left] is None:
                    by_line[line][left] = by_line[top + 1][left]


def _notes(sheet: Sheet, markup: Markup) -> Iterator[str]:
    if hidden := len(markup.hidden_lines.intersection(sheet.lines)):
        yield f"Hidden rows were read like the others: {hidden:,}."
    if markup.errors:
        yield f"Cells that hold an error, such as #N/A: {markup.errors:,}."
    if uncalculated := len(markup.stand_ins) - markup.errors:
        yield f"Formulas with no stored result were read as their text: {uncalculated:,}."


def _table(source: str, page: _Page, wanted: str, path: Path) -> Sheet:
    sheet = to_sheet(source, page.lines, wanted, "row")
    _fill_merged(sheet, page)
    if not page.markup:
        sheet.notes.append(_VALUES_ONLY)
        return sheet
    formats = page.markup.number_formats.items()
    sheet.number_formats = {column: its.pop() for column, its in formats if len(its) == 1}
    sheet.notes += _notes(sheet, page.markup)
    sheet.origin = Origin(path, page=page.title)
    return sheet
