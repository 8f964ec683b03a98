"""A copy of a user's workbook with columns added to one sheet.

The cells are put into that sheet's XML, and every other byte is copied. A library that loads and
saves a workbook would lose its charts, and its formulas' results.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries

from bureau.files.errors import BureauError
from bureau.files.sheets.markup import Package
from bureau.files.sheets.sheet import Sheet, as_text
from bureau.files.sheets.xlsx import MOST_COLUMNS, escaped, is_native


def _element(tag: str) -> re.Pattern[str]:
    return re.compile(
        rf"<(?P<prefix>(?:\w+:)?){tag}(?P<attributes>(?:\s[^>]*?)?)"
        rf"(?:/>|>(?P<content>.*?)</(?P=prefix){tag}>)",
        re.DOTALL,
    )


_ROW, _CELL, _COLUMNS, _MERGED = map(_element, ("row", "c", "col", "mergeCell"))
_HAS_VALUE = re.compile(r"<(?:\w+:)?(?:v|is|f)\b")


def _attribute(element: re.Match[str], name: str) -> str:
    found = re.search(rf"""\s{name}\s*=\s*["']([^"']*)""", element["attributes"])
    return found[1] if found else ""


def _rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    line = 0
    for row in _ROW.finditer(xml):
        yield (line := int(_attribute(row, "r") or line + 1)), row


def _cells(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """With their columns, from 1."""
    column = 0
    for cell in _CELL.finditer(row["content"] or ""):
        letters = _attribute(cell, "r").rstrip("0123456789")
        yield (column := column_index_from_string(letters) if letters else column + 1), cell


def _last_taken(xml: str, lines: dict[int, list[Any]]) -> int:
    """The last column in which these lines have a value, a formula or a merged cell."""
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
    """Where as many columns in a row are not hidden."""
    for each in _COLUMNS.finditer(xml):
        low, high = int(_attribute(each, "min")), int(_attribute(each, "max"))
        if _attribute(each, "hidden") in ("1", "true") and low < first + count and high >= first:
            first = high + 1
    return first


def _new_cell(prefix: str, place: str, value: object, style: str) -> str:
    start = f'<{prefix}c r="{place}"' + (f' s="{style}"' if style else "")
    if is_native(value):
        return f"{start}><{prefix}v>{as_text(value)}</{prefix}v></{prefix}c>"
    if not (text := escape(escaped(value))):
        return ""
    inner = f'<{prefix}t xml:space="preserve">{text}</{prefix}t>'
    return f'{start} t="inlineStr"><{prefix}is>{inner}</{prefix}is></{prefix}c>'


def _new_row(row: re.Match[str], line: int, first: int, values: list[Any], is_header: bool) -> str:
    prefix, cells = row["prefix"], list(_cells(row))
    before = [cell for column, cell in cells if column < first]
    # Past the last value, a cell holds a style alone. One with no address cannot keep its place.
    after = [c[0] for column, c in cells if column >= first + len(values) and _attribute(c, "r")]
    style = _attribute(before[-1], "s") if is_header else ""
    added = [
        _new_cell(prefix, f"{get_column_letter(column)}{line}", value, style)
        for column, value in enumerate(values, first)
    ]
    attributes = re.sub(r"""\sspans=["'][^"']*["']""", "", row["attributes"])
    content = "".join([*(cell[0] for cell in before), *added, *after])
    return f"<{prefix}row{attributes}>{content}</{prefix}row>"


def _widened(xml: str, last: int, height: int) -> str:
    """A filter that left the new columns out would sort the rows away from their answers."""

    def widen(found: re.Match[str]) -> str:
        left, top, right, bottom = range_boundaries(found["range"])
        bottom = max(bottom, height) if found["tag"] == "dimension" else bottom
        corners = f"{get_column_letter(left)}{top}:{get_column_letter(max(right, last))}{bottom}"
        return f"{found['start']}{corners}"

    start = r"""<(?:\w+:)?(?P<tag>dimension|autoFilter)\s[^>]*?\bref=["']"""
    return re.sub(rf"(?P<start>{start})(?P<range>[A-Z]+\d+(?::[A-Z]+\d+)?)", widen, xml)


def _with_columns(xml: str, sheet: Sheet, count: int) -> tuple[str, list[str]]:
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
            new = _new_row(row, line, first, lines[line], line == sheet.header_line)
            pieces += [xml[done : row.start()], new]
            done = row.end()
    if re.search(r"<(?:\w+:)?tablePart\b", xml[done:]):
        notes.append("The added columns are outside the sheet's Excel table; extend it to sort.")
    return _widened("".join(pieces) + xml[done:], first + count - 1, max(lines)), notes


def write_copy(sheet: Sheet, count: int, path: Path) -> list[str]:
    """With the sheet's last `count` columns added."""
    assert sheet.origin
    with (
        zipfile.ZipFile(sheet.origin.path) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        part = Package(source).sheet_parts[sheet.origin.page]
        try:
            xml, notes = _with_columns(source.read(part).decode(), sheet, count)
        except (ValueError, TypeError):
            raise BureauError(
                f"{sheet.source}: its XML cannot be added to; leave out --like-input"
            ) from None
        for member in source.infolist():
            copy.writestr(member, xml if member.filename == part else source.read(member))
        if any(name.startswith("_xmlsignatures/") for name in source.namelist()):
            notes.append("The workbook's digital signature does not hold for the copy.")
    return notes
