"""Reading and writing CSV and TSV files."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from bureau.files.errors import BureauError, located
from bureau.files.sheets import references
from bureau.files.sheets.grid import (
    HEADER_WITHIN,
    Line,
    filled_width,
    has_column,
    header_index,
    to_sheet,
)
from bureau.files.sheets.sheet import MOST_ROWS, Origin, Sheet, Values, as_text, require_row_limit
from bureau.files.text import MOST_MIB, decode, encoding_notes

_SEPARATORS = ",;\t|"
# Many programs write these separators with no quoting, so a quote may be plain text.
_SELDOM_QUOTED = "\t|"
_REGULAR = 0.8  # The share of a table's lines that must be as wide as its header.
_MARK = "\ufeff"
_LINE_END = re.compile("\r\n|\r|\n")
_REFERENCE = r"\$?[A-Za-z]{1,3}\$?\d+\b"
# Matches a cell that a spreadsheet would run, but not a negative number or a list's dash.
_FORMULA = re.compile(
    r"\s*(=|[+@-](?=[^(|]*(\w\(|\|))"
    rf"|[+@-][\s(+-]*({_REFERENCE}\s*$|(\d[\d.,]*%?|{_REFERENCE})[\s)]*[-+*/^&=<>]\s*[\w($\"+-]))"
)


def _escapes_quotes(text: str, separator: str) -> bool:
    """Return whether the file escapes quotes with a backslash, as MySQL and R can.

    A cell that ends in a backslash, such as a Windows folder's name, is no evidence of that. A file
    that doubles any quote is taken not to escape them.
    """
    ends = f"{re.escape(separator)}\r\n"
    is_doubled = re.search(rf'[^{ends}"\\]""|\\""[^{ends}"]', text) if '\\"' in text else True
    return not is_doubled and bool(re.search(rf'\\"[^{ends}"]', text))


def _lines(text: str, separator: str, strict: bool, quoted: bool = True) -> Iterator[Line]:
    if quoted and _escapes_quotes(text, separator):
        text = re.sub(r'\\([\\"])', lambda found: '""' if found[1] == '"' else "\\", text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise BureauError(
            f"line {number}: a quoted cell is not closed, or goes on after its closing quote"
        ) from None


def _fitness(start: str, separator: str, wanted: str) -> tuple[bool, bool, float, int]:
    lines = list(islice(_lines(start, separator, strict=False), 2 * HEADER_WITHIN))
    lines = [line for line in lines if filled_width(line[1])] or [(1, [])]
    header, *rows = (cells for _, cells in lines[header_index(lines, wanted) :])
    # If the header lacks the wanted column, the lines above it may be data rows too.
    count = 1 + len(rows) if has_column(header, wanted) else len(lines)
    regular = (1 + sum(len(cells) == len(header) for cells in rows)) / count
    is_table = len(header) > 1 and regular > 0.5
    return has_column(header, wanted), is_table, regular, len(header)


def _text(path: Path, encoding: str) -> tuple[str, str]:
    csv.field_size_limit(MOST_MIB << 20)
    text, encoding = decode(path, encoding)
    text = text.replace("\r\r\n", "\r\n")
    if "\0" in text.partition("\n")[0]:
        raise BureauError(f"{path}: is not text; name it by its format, as in .xlsx")
    # Text that was copied from a chat may end in the mark that closed its block.
    return text.rstrip().removesuffix("```") if text.lstrip().startswith("```") else text, encoding


def _parse(text: str, separator: str, is_quoted: bool) -> list[Line]:
    lines = _lines(text.removeprefix(_MARK), separator, strict=True, quoted=is_quoted)
    return list(islice(lines, MOST_ROWS + HEADER_WITHIN + 1))


def _swallowing(lines: list[Line], text: str, separator: str) -> int:
    """Return the first line where a stray quote seems to join whole rows into one cell, or 0."""
    several = [(n, cells) for n, cells in lines if any("\n" in cell for cell in cells)]
    written = _LINE_END.split(text) if several else []
    for number, cells in several:
        its = written[number - 1 : number + sum(cell.count("\n") for cell in cells)]
        are_rows = all(not each or each.count(separator) == len(cells) - 1 for each in its)
        # A row starts as its neighbour does: with a number, with a word or with nothing.
        are_rows &= len({(each[0].isdigit(), each[0] == separator) for each in its if each}) == 1
        # A program that doubles a quote has quoted the cell on purpose.
        if len(cells) < 2 or not are_rows or any('""' in each for each in its):
            return 0
    return several[0][0] if several else 0


def _bare_list(path: Path, text: str) -> Sheet:
    texts = enumerate(_LINE_END.split(text.removeprefix(_MARK)), 1)
    lines = [(0, ["text"]), *((number, [each]) for number, each in texts if each.strip())]
    sheet = to_sheet(str(path), lines, "text", "line")
    sheet.notes.append("The file has no header, so each line is a text.")
    return sheet


def read(path: Path, wanted: str, encoding: str) -> Sheet:
    text, encoding = _text(path, encoding)
    if path.suffix.lower() == ".txt" and references.is_export(text):
        return references.read(path, encoding)
    start = text[: 1 << 20].removeprefix(_MARK)
    fitness = {each: _fitness(start, each, wanted) for each in _SEPARATORS}
    is_named, is_table, regular, _ = fitness[separator := max(fitness, key=fitness.__getitem__)]
    # Sentences may have commas, but seldom the same number on every line.
    is_list = not is_named and not (is_table and regular > _REGULAR)
    is_phrase = len(start.lstrip().partition("\n")[0].split()) > 1
    if path.suffix.lower() == ".txt" and is_list and is_phrase:
        sheet = _bare_list(path, text)
    else:
        sheet = _table(path, text, separator, wanted, encoding)
    sheet.notes += encoding_notes(encoding)
    return sheet


def _table(path: Path, text: str, separator: str, wanted: str, encoding: str) -> Sheet:
    try:
        lines = _parse(text, separator, is_quoted=True)
        swallowing = _swallowing(lines, text, separator)
        is_quoted = not (swallowing and separator in _SELDOM_QUOTED)
    except BureauError as error:
        if separator not in _SELDOM_QUOTED:
            raise BureauError(f"{path}, {error}") from None
        swallowing, is_quoted = 0, False
    if not is_quoted:
        with located(str(path)):
            lines = _parse(text, separator, is_quoted=False)
    require_row_limit(path, len(lines) - HEADER_WITHIN)
    sheet = to_sheet(str(path), lines, wanted, "line")
    sheet.origin = Origin(path, "", encoding, separator, is_quoted)
    if not is_quoted:
        sheet.notes.append("Double quotes were read as plain text, as they do not enclose cells.")
    elif swallowing:
        sheet.notes.append(
            f"Warning: a quoted cell on line {swallowing} runs over lines that look like rows."
        )
    return sheet


def _guarded(row: Iterable[Any], separator: str) -> tuple[str, int]:
    """Return a row as a line with formulas escaped, and the number of cells that were escaped."""
    cells = list(map(as_text, row))
    formulas = [bool(_FORMULA.match(cell)) for cell in cells]
    # With CRLF as the line ending, the csv module quotes any cell that holds CR or LF.
    line = io.StringIO(newline="")
    guarded = ("'" * f + cell for cell, f in zip(cells, formulas, strict=True))
    csv.writer(line, delimiter=separator).writerow(guarded)
    return line.getvalue().removesuffix("\r\n"), sum(formulas)


def _joined(lines: Iterable[tuple[str, int]], line_end: str) -> tuple[str, list[str]]:
    guarded, text = 0, io.StringIO(newline="")
    for line, count in lines:
        text.write(line + line_end)
        guarded += count
    note = f"Cells that look like formulas were prefixed with an apostrophe: {guarded:,}."
    return text.getvalue(), [note] if guarded else []


def write(sheet: Sheet, path: Path, separator: str = ",") -> list[str]:
    lines = (_guarded(row, separator) for row in [sheet.columns, *sheet.rows])
    text, notes = _joined(lines, "\r\n")
    path.write_bytes(text.encode())
    return notes


def _decimal_mark(lines: list[Line], separator: str) -> str:
    """Return the file's decimal mark. A spreadsheet that writes 12,50 would misread 12.500."""
    numbers = (re.fullmatch(r"-?[\d.,]*\d([.,])\d\d?", c) for _, cells in lines for c in cells)
    marks = Counter(found[1] for found in numbers if found)
    # Spreadsheets save with semicolons where the comma is the decimal mark.
    return "," if separator != "," and marks[","] + (separator == ";") / 2 > marks["."] else "."


def _with_mark(cell: object, mark: str) -> object:
    if isinstance(cell, Values):
        return Values(_with_mark(each, mark) for each in cell)
    return as_text(cell).replace(".", mark) if isinstance(cell, float | Decimal) else cell


def write_copy(sheet: Sheet, count: int, path: Path) -> list[str]:
    """Write a copy of the input file in its own dialect, with the last `count` columns added."""
    origin = sheet.origin
    assert origin
    source, separator = _text(origin.path, origin.encoding)[0], origin.separator
    lines, added = _parse(source, separator, origin.is_quoted), sheet.added_cells(count)
    saved = list(io.StringIO(source.removeprefix(_MARK), newline=""))
    ends = [number - 1 for number, _ in lines[1:]] + [len(saved)]
    mark, width = _decimal_mark(lines, separator), len(sheet.columns) - count

    def extended(line: Line, end: int) -> tuple[str, int]:
        number, cells = line
        ours = [_with_mark(cell, mark) for cell in added.get(number, [])]
        if any(map(_FORMULA.match, cells)) or (ours and len(cells) != width):
            return _guarded(
                [*[*cells, *[None] * width][:width], *ours] if ours else cells, separator
            )
        # The user's part of the line is copied, and so keeps its own quotes.
        tail, guarded = _guarded(["", *ours], separator) if ours else ("", 0)
        return "".join(saved[number - 1 : end]).rstrip("\r\n") + tail, guarded

    line_end = found[0] if (found := _LINE_END.search(source)) else "\r\n"
    text, notes = _joined(map(extended, lines, ends), line_end)
    try:
        path.write_bytes((_MARK * source.startswith(_MARK) + text).encode(origin.encoding))
    except UnicodeEncodeError as error:
        path.write_bytes(text.encode("utf-8-sig"))
        letter = error.object[error.start]
        notes.append(f"The output is in UTF-8, as {origin.encoding} has no {letter!r}.")
    return notes
