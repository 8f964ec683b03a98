"""A table in HTML, which many web applications export under the name of a workbook."""

from pathlib import Path

from bureau.files.documents import html
from bureau.files.errors import BureauError
from bureau.files.sheets.grid import has_column, to_sheet
from bureau.files.sheets.sheet import Sheet
from bureau.files.text import decode, encoding_notes


def is_markup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(200).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")[:1] == b"<"


def read(path: Path, wanted: str, encoding: str) -> Sheet:
    text, encoding = decode(path, encoding)
    tables = [list(html.rows_of(each)) for each in html.parse(text).xpath("//table[not(.//table)]")]
    if not any(tables):
        raise BureauError(f"{path}: is HTML or XML with no table; save it as .xlsx or .csv")
    rows = max(tables, key=lambda its: (any(has_column(x, wanted) for x in its[:100]), len(its)))
    width = max(map(len, rows))
    lines = [(n, [*row, *[""] * (width - len(row))]) for n, row in enumerate(rows, 1)]
    sheet = to_sheet(str(path), lines, wanted, "row")
    sheet.notes += encoding_notes(encoding)
    return sheet
