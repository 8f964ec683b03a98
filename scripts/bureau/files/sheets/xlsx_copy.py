"""A copy of a user's workbook with columns added to one sheet.

The cells are put into that sheet's XML, and every other byte is copied. A library that loads and
saves a workbook would lose its charts, and its formulas' results.
"""

import re
import zipfile
from collections.abc import Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries
from openpyxl.utils.datetime import to_excel

from bureau.files.errors import BureauError
from bureau.files.sheets.markup import Package
from bureau.files.sheets.sheet import Sheet, as_text, shortened
from bureau.files.sheets.xlsx import MOST_COLUMNS, NUMBER_WIDTH, escaped, is_native


def _element(tag: str) -> re.Pattern[str]:
    return re.compile(
        rf"<(?P<prefix>(?:\w+:)?){tag}(?P<attributes>(?:\s[^>]*?)?)"
        rf"(?:/>|>(?P<content>.*?)</(?P=prefix){tag}>)",
        re.DOTALL,
    )


_ROW, _CELL, _COLUMNS, _MERGED = map(_element, ("row", "c", "col", "mergeCell"))
_STYLES, _FORMATS, _TABLE, _TABLE_COLUMNS = map(
    _element, ("cellXfs", "numFmts", "table", "tableColumns")
)
_HAS_VALUE = re.compile(r"<(?:\w+:)?(?:v|is|f)\b")


def _attribute(element: re.Match[str], name: str) -> str:
    found = re.search(rf"""\s{name}\s*=\s*["']([^"']*)""", element["attributes"])
    return found[1] if found else ""


def _rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    line = 0
    for row in _ROW.finditer(xml):
        yield (line := int(_attribute(row, "r") or line + 1)), row


def _cells(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield a row's cells with their column numbers, counted from 1."""
    column = 0
    for cell in _CELL.finditer(row["content"] or ""):
        letters = _attribute(cell, "r").rstrip("0123456789")
        yield (column := column_index_from_string(letters) if letters else column + 1), cell


def _last_taken(xml: str, lines: dict[int, list[Any]]) -> int:
    """Return the last column in which these lines have a value, a formula or a merged cell."""
    merged = [range_boundaries(_attribute(each, "ref")) for each in _MERGED.finditer(xml)]
    header = min(lines)
    filled = (
        column
        for line, row in _rows(xml)
        if line >= header
        for column, cell in _cells(row)
        if _HAS_VALUE.search(cell["content"] or "")
    )
    return max([max(filled), *(right for _, _, right, bottom in merged if bottom >= header)])


def _first_shown(xml: str, first: int, count: int) -> int:
    """Return the first column, from `first` on, that starts `count` visible columns in a row."""
    for each in _COLUMNS.finditer(xml):
        if not _attribute(each, "min"):
            continue  # It is the anchor of a form control, which has the same tag.
        low, high = int(_attribute(each, "min")), int(_attribute(each, "max"))
        if _attribute(each, "hidden") in ("1", "true") and low < first + count and high >= first:
            first = high + 1
    return first


def _new_cell(prefix: str, place: str, value: object, style: str) -> str:
    start = f'<{prefix}c r="{place}"' + (f' s="{style}"' if style else "")
    if is_native(value):
        return f"{start}><{prefix}v>{as_text(value)}</{prefix}v></{prefix}c>"
    if not (text := escape(escaped(shortened(as_text(value))))):
        return ""
    inner = f'<{prefix}t xml:space="preserve">{text}</{prefix}t>'
    return f'{start} t="inlineStr"><{prefix}is>{inner}</{prefix}is></{prefix}c>'


def _new_row(
    row: re.Match[str], line: int, first: int, values: list[Any], styles: list[str] | None
) -> str:
    """Return a row's XML with the values added from column `first` on.

    `styles` has one style for each value. If it is None, they take the preceding cell's style.
    """
    prefix, cells = row["prefix"], list(_cells(row))
    before = [cell for column, cell in cells if column < first]
    # Cells past the last value hold only a style. Those with no address would shift, so drop them.
    after = [c[0] for column, c in cells if column >= first + len(values) and _attribute(c, "r")]
    styles = [_attribute(before[-1], "s")] * len(values) if styles is None else styles
    added = [
        _new_cell(prefix, f"{get_column_letter(column)}{line}", value, style)
        for column, (value, style) in enumerate(zip(values, styles, strict=True), first)
    ]
    attributes = re.sub(r"""\sspans=["'][^"']*["']""", "", row["attributes"])
    content = "".join([*(cell[0] for cell in before), *added, *after])
    return f"<{prefix}row{attributes}>{content}</{prefix}row>"


def _widened(xml: str, last: int, height: int) -> str:
    """Extend the sheet's dimension, filter or table to include the added columns.

    A filter that left them out would sort the rows away from their answers.
    """

    def widen(found: re.Match[str]) -> str:
        left, top, right, bottom = range_boundaries(found["range"])
        bottom = max(bottom, height) if found["tag"] == "dimension" else bottom
        corners = f"{get_column_letter(left)}{top}:{get_column_letter(max(right, last))}{bottom}"
        return f"{found['start']}{corners}"

    start = r"""<(?:\w+:)?(?P<tag>dimension|autoFilter|table)\s[^>]*?\bref=["']"""
    return re.sub(rf"(?P<start>{start})(?P<range>[A-Z]+\d+(?::[A-Z]+\d+)?)", widen, xml)


def _with_formats(xml: str, formats: list[str]) -> tuple[str, dict[str, str]]:
    """Return a workbook's styles with one more for each number format, and their numbers."""
    styles = _STYLES.search(xml)
    if not styles or not formats:
        return xml, {}
    prefix, known = styles["prefix"], len(re.findall(r"<(?:\w+:)?xf\b", styles["content"] or ""))
    first = max(map(int, ["163", *re.findall(r"""numFmtId=["'](\d+)""", xml)])) + 1
    added = "".join(
        f'<{prefix}xf numFmtId="{n}" fontId="0" fillId="0" borderId="0" applyNumberFormat="1"/>'
        for n in range(first, first + len(formats))
    )
    count, content = known + len(formats), (styles["content"] or "") + added
    whole = f'<{prefix}cellXfs count="{count}">{content}</{prefix}cellXfs>'
    xml = xml[: styles.start()] + whole + xml[styles.end() :]
    old = _FORMATS.search(xml)
    codes = (old and old["content"]) or ""
    codes += "".join(
        f'<{prefix}numFmt numFmtId="{n}" formatCode="{x}"/>' for n, x in enumerate(formats, first)
    )
    root = re.search(r"<(?:\w+:)?styleSheet\b[^>]*>", xml)
    assert root
    start, end = old.span() if old else (root.end(), root.end())
    xml = f"{xml[:start]}<{prefix}numFmts>{codes}</{prefix}numFmts>{xml[end:]}"
    return xml, {each: str(n) for n, each in enumerate(formats, known)}


def _with_names(xml: str, sheet: Sheet, first: int, names: list[str]) -> str | None:
    """Return an Excel table with the added columns in it, if they follow it directly."""
    table, columns = _TABLE.search(xml), _TABLE_COLUMNS.search(xml)
    if not (table and columns) or _attribute(table, "headerRowCount") == "0":
        return None
    _, top, right, _ = range_boundaries(_attribute(table, "ref"))
    if (top, right + 1) != (sheet.header_line, first):
        return None
    prefix, ids = columns["prefix"], re.findall(r"""\sid=["'](\d+)""", columns["content"])
    added = "".join(
        f'<{prefix}tableColumn id="{n}" name={quoteattr(escaped(name))}/>'
        for n, name in enumerate(names, max(map(int, ids)) + 1)
    )
    count, content = len(ids) + len(names), columns["content"] + added
    whole = f'<{prefix}tableColumns count="{count}">{content}</{prefix}tableColumns>'
    return _widened(
        xml[: columns.start()] + whole + xml[columns.end() :], first + len(names) - 1, 0
    )


def _with_columns(
    xml: str, sheet: Sheet, count: int, styles: list[str], epoch: datetime
) -> tuple[str, int, list[str]]:
    """Return the sheet's XML, the first added column, and any notes."""
    lines, notes = sheet.added_cells(count), []
    free = _last_taken(xml, lines) + 1
    if (first := _first_shown(xml, free, count)) + count - 1 > MOST_COLUMNS:
        first = free
        notes.append(f"The answers are in hidden columns, from {get_column_letter(free)} on.")
    if first + count - 1 > MOST_COLUMNS:
        raise BureauError(f"{sheet.source}: has no room for {count} more columns")
    pieces, done = [], 0
    for line, row in _rows(xml):
        if line in lines:
            values = [
                (to_excel(x, epoch) if style else as_text(x)) if isinstance(x, date) else x
                for x, style in zip(lines[line], styles, strict=True)
            ]
            new = _new_row(row, line, first, values, None if line == sheet.header_line else styles)
            pieces += [xml[done : row.start()], new]
            done = row.end()
    xml = _widened("".join(pieces) + xml[done:], first + count - 1, max(lines))
    return _with_widths(xml, [n for n, style in enumerate(styles, first) if style]), first, notes


def _with_widths(xml: str, columns: list[int]) -> str:
    """Widen these columns for their dates and amounts, unless the user has set any of them."""
    known = [each for each in _COLUMNS.finditer(xml) if _attribute(each, "max")]
    data = re.search(r"<((?:\w+:)?)sheetData\b", xml)
    if not (columns and data) or any(int(_attribute(x, "max")) >= columns[0] for x in known):
        return xml
    added = "".join(
        f'<{data[1]}col min="{n}" max="{n}" width="{NUMBER_WIDTH}" customWidth="1"/>'
        for n in columns
    )
    if known:
        return xml[: known[-1].end()] + added + xml[known[-1].end() :]
    return f"{xml[: data.start()]}<{data[1]}cols>{added}</{data[1]}cols>{xml[data.start() :]}"


def _changed_parts(
    source: zipfile.ZipFile, sheet: Sheet, count: int
) -> tuple[dict[str, str], list[str]]:
    assert sheet.origin
    package, parts, numbers = Package(source), {}, dict[str, str]()
    part, width = package.sheet_parts[sheet.origin.page], len(sheet.columns)
    formats = [sheet.number_formats.get(n, "") for n in range(width - count, width)]
    if package.styles_part and any(formats):
        wanted = sorted({*formats} - {""})
        parts[package.styles_part], numbers = _with_formats(
            source.read(package.styles_part).decode(), wanted
        )
    styles = [numbers.get(each, "") for each in formats]
    parts[part], first, notes = _with_columns(
        source.read(part).decode(), sheet, count, styles, package.epoch
    )
    tables = package.table_parts(part)
    names = sheet.columns[-count:]
    widened = {
        x: new for x in tables if (new := _with_names(source.read(x).decode(), sheet, first, names))
    }
    if tables and not widened:
        notes.append("The added columns are outside the sheet's Excel table; extend it to sort.")
    added = (as_text(cell) for row in sheet.rows for cell in row[-count:])
    if cut := sum(shortened(text) != text for text in added):
        notes.append(f"Cells too long for a workbook were shortened: {cut:,}.")
    return parts | widened, notes


def write_copy(sheet: Sheet, count: int, path: Path) -> list[str]:
    """Write a copy of the input workbook with the sheet's last `count` columns added."""
    assert sheet.origin
    with (
        zipfile.ZipFile(sheet.origin.path) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        try:
            parts, notes = _changed_parts(source, sheet, count)
        except (ValueError, TypeError):
            raise BureauError(
                f"{sheet.source}: columns cannot be added to this workbook; leave out --like-input"
            ) from None
        for member in source.infolist():
            copy.writestr(member, parts.get(member.filename) or source.read(member))
        if any(name.startswith("_xmlsignatures/") for name in source.namelist()):
            notes.append("The workbook's digital signature does not hold for the copy.")
    return notes
