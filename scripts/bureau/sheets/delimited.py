"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bureau.errors import BureauError
from bureau.files.text import MOST_MIB, read_exact_text
from bureau.sheets.grid import HEADER_WITHIN, Line, filled_width, has_column, header_index, to_sheet
from bureau.sheets.sheet import MOST_ROWS, Sheet, as_text, require_row_limit

_SEPARATORS = ",;\t|"
# A negative number or a list's dash is left as it is: it can call nothing.
_FORMULA = re.compile(r"\s*(=|[+@-](?=[^(|]*(\w\(|\|)))")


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


def read(path: Path, wanted: str) -> Sheet:
    csv.field_size_limit(MOST_MIB << 20)
    text = re.sub("\r\r\n", "\r\n", read_exact_text(path))
    if "\0" in text.partition("\n")[0]:
        raise BureauError(f"{path}: is not text; name it by its format, as in .xlsx")
    # Text that was copied from a chat may end in the mark that closed its block.
    text = text.rstrip().removesuffix("```") if text.lstrip().startswith("```") else text
    separator = max(_SEPARATORS, key=lambda each: _fitness(text[: 1 << 20], each, wanted))
    most = MOST_ROWS + HEADER_WITHIN + 1
    try:
        lines = list(islice(_lines(text, separator, strict=True), most))
    except BureauError as error:
        if separator != "\t":
            raise BureauError(f"{path}, {error}") from None
        # Many programs write TSV with no quoting, where a quote is a character like any other.
        lines = list(islice(_lines(text, separator, strict=True, quoted=False), most))
    require_row_limit(path, len(lines) - HEADER_WITHIN)
    return to_sheet(str(path), lines, wanted, "line")


def write(sheet: Sheet, path: Path, separator: str = ",") -> list[str]:
    guarded = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for row in (sheet.columns, *sheet.rows):
            cells = list(map(as_text, row))
            formulas = [bool(_FORMULA.match(cell)) for cell in cells]
            guarded += sum(formulas)
            writer.writerow("'" * f + cell for cell, f in zip(cells, formulas, strict=True))
    note = f"Cells that a spreadsheet would run got an apostrophe in front: {guarded:,}."
    return [note] if guarded else []
