"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from bureau.errors import BureauError, located
from bureau.files.text import MOST_MIB, decode, encoding_notes
from bureau.sheets.grid import HEADER_WITHIN, Line, filled_width, has_column, header_index, to_sheet
from bureau.sheets.sheet import MOST_ROWS, Origin, Sheet, as_text, require_row_limit

_SEPARATORS = ",;\t|"
_SELDOM_QUOTED = "\t|"  # Many programs write these with no quoting, where a quote is a letter.
_MARK = "\ufeff"
_REFERENCE = r"\$?[A-Za-z]{1,3}\$?\d+\b"
# A negative number or a list's dash is left as it is: it calls nothing, and computes nothing.
_FORMULA = re.compile(
    r"\s*(=|[+@-](?=[^(|]*(\w\(|\|))"
    rf"|[+@-][\s(+-]*({_REFERENCE}\s*$|(\d[\d.,]*%?|{_REFERENCE})[\s)]*[-+*/^&=<>]\s*[\w($\"+-]))"
)


def _lines(text: str, separator: str, strict: bool, quoted: bool = True) -> Iterator[Line]:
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
    regular = (1 + sum(len(cells) == len(header) for cells in rows)) / (1 + len(rows))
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
    """The first line whose quoted cell runs over further lines, if each of those is a whole row."""
    several = [(n, cells) for n, cells in lines if any("\n" in cell for cell in cells)]
    written = re.split("\r\n|\r|\n", text) if several else []
    for number, cells in several:
        its = written[number - 1 : number + sum(cell.count("\n") for cell in cells)]
        are_rows = all(not each or each.count(separator) == len(cells) - 1 for each in its)
        # A program that doubles a quote has quoted the cell on purpose.
        if len(cells) < 2 or not are_rows or any('""' in each for each in its):
            return 0
    return several[0][0] if several else 0


def _is_bare_list(path: Path, sheet: Sheet, wanted: str) -> bool:
    """Whether it is a text on each line, with no header."""
    is_named = has_column(sheet.columns, wanted)
    is_phrase = len(sheet.columns[0].split()) > 1
    return path.suffix.lower() == ".txt" and len(sheet.columns) == 1 and is_phrase and not is_named


def read(path: Path, wanted: str, encoding: str) -> Sheet:
    text, encoding = _text(path, encoding)
    start = text[: 1 << 20].removeprefix(_MARK)
    separator = max(_SEPARATORS, key=lambda each: _fitness(start, each, wanted))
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
    if _is_bare_list(path, sheet, wanted):
        texts = enumerate(re.split("\r\n|\r|\n", text.removeprefix(_MARK)), 1)
        lines = [(0, ["text"]), *((number, [each]) for number, each in texts if each.strip())]
        sheet = to_sheet(str(path), lines, "text", "line")
        sheet.notes.append("The file has no header, so each line is a text.")
    elif swallowing and is_quoted:
        sheet.notes.append(
            f"Warning: a quoted cell on line {swallowing} runs over lines that look like rows."
        )
    sheet.notes += encoding_notes(encoding)
    return sheet


def _joined(rows: Iterable[list[Any]], separator: str, line_end: str) -> tuple[str, list[str]]:
    guarded, text = 0, io.StringIO(newline="")
    for row in rows:
        cells = list(map(as_text, row))
        formulas = [bool(_FORMULA.match(cell)) for cell in cells]
        guarded += sum(formulas)
        # Written with CRLF, a cell that holds either of the two is quoted.
        line = io.StringIO(newline="")
        guarded_cells = ("'" * f + cell for cell, f in zip(cells, formulas, strict=True))
        csv.writer(line, delimiter=separator).writerow(guarded_cells)
        text.write(line.getvalue().removesuffix("\r\n") + line_end)
    note = f"Cells that a spreadsheet would run got an apostrophe in front: {guarded:,}."
    return text.getvalue(), [note] if guarded else []


def write(sheet: Sheet, path: Path, separator: str = ",") -> list[str]:
    text, notes = _joined([sheet.columns, *sheet.rows], separator, "\r\n")
    path.write_bytes(text.encode())
    return notes


def _has_decimal_commas(lines: list[Line]) -> bool:
    numbers = (re.fullmatch(r"-?[\d.,]*\d([.,])\d\d?", c) for _, cells in lines for c in cells)
    marks = Counter(found[1] for found in numbers if found)
    return marks[","] > marks["."]


def write_copy(sheet: Sheet, count: int, path: Path) -> list[str]:
    """The file as it was saved, with the sheet's last `count` columns added."""
    origin = sheet.origin
    assert origin
    source = _text(origin.path, origin.encoding)[0]
    lines, added = _parse(source, origin.separator, origin.is_quoted), sheet.added_cells(count)
    # A spreadsheet that writes 12,50 would read our 12.500 as thousands.
    mark = "," if origin.separator != "," and _has_decimal_commas(lines) else "."
    width = len(sheet.columns) - count

    def extended(number: int, cells: list[Any]) -> list[Any]:
        ours = [
            as_text(cell).replace(".", mark) if isinstance(cell, float | Decimal) else cell
            for cell in added.get(number, [])
        ]
        return [*[*cells, *[None] * width][:width], *ours] if ours else cells

    line_end = found[0] if (found := re.search("\r\n|\r|\n", source)) else "\r\n"
    text, notes = _joined((extended(*line) for line in lines), origin.separator, line_end)
    try:
        path.write_bytes((_MARK * source.startswith(_MARK) + text).encode(origin.encoding))
    except UnicodeEncodeError as error:
        path.write_bytes(text.encode("utf-8-sig"))
        letter = error.object[error.start]
        notes.append(f"The output is in UTF-8, as {origin.encoding} has no {letter!r}.")
    return notes
