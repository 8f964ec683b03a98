"""From lines of cells to a table: which line is the header, and which are rows."""

from statistics import median_low
from typing import Any

from bureau.errors import BureauError
from bureau.sheets.sheet import Sheet, as_text, folded, is_blank

HEADER_WITHIN = 100
Line = tuple[int, list[Any]]  # With its number in the file.


def filled_width(cells: list[Any]) -> int:
    return next((len(cells) - n for n, cell in enumerate(reversed(cells)) if not is_blank(cell)), 0)


def has_column(cells: list[Any], name: str) -> bool:
    return bool(name) and folded(name) in (folded(as_text(cell)[:300]) for cell in cells)


def header_index(lines: list[Line], wanted: str) -> int:
    """The line that names the `wanted` column, or else the first as wide as those below it."""
    widths = {i: w for i, (_, c) in enumerate(lines[:HEADER_WITHIN]) if (w := filled_width(c))}
    least = min(2, max(widths.values(), default=0))
    by_shape = next(
        (
            index
            for index, width in widths.items()
            if width >= max(least, median_low([w for i, w in widths.items() if i >= index]))
        ),
        0,
    )
    naming = [index for index in widths if has_column(lines[index][1], wanted)]
    if not naming or by_shape in naming:
        return by_shape
    return max(naming, key=widths.__getitem__)


def to_sheet(source: str, lines: list[Line], wanted: str, unit: str) -> Sheet:
    if not any(filled_width(cells) for _, cells in lines):
        raise BureauError(f"{source}: is empty")
    start = header_index(lines, wanted)
    header, body = lines[start][1], lines[start + 1 :]
    width = max(filled_width(cells) for _, cells in lines[start:])
    for number, cells in body:
        if filled_width(cells) > len(header):
            raise BureauError(
                f"{source}, {unit} {number}: has {filled_width(cells)} cells, and the header "
                f"{len(header)}; put a text that holds the separator in double quotes"
            )
    # A line of empty cells is no row, unless it is the quoted empty text of a lone column.
    kept = [(n, c) for n, c in body if filled_width(c) or (c == [""] and len(header) == 1)]
    sheet = Sheet(
        source,
        [as_text(cell) for cell in header[:width]],
        [[*cells[:width], *[None] * (width - len(cells))] for _, cells in kept],
        [f"{unit} {number}" for number, _ in kept],
    )
    if above := sum(filled_width(cells) > 0 for _, cells in lines[:start]):
        sheet.notes.append(f"The header is {unit} {lines[start][0]}; {above} above it not copied.")
    last = kept[-1][0] if kept else 0
    if empty := sum(number < last for number, _ in body) - max(0, len(kept) - 1):
        sheet.notes.append(f"Empty {unit}s not copied: {empty:,}.")
    return sheet
