"""Find the header and the data rows among lines of cells."""

import re
from itertools import zip_longest
from statistics import median_low
from typing import Any

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import Sheet, as_text, folded, is_blank

HEADER_WITHIN = 100
NOT_COPIED = "not copied"
Line = tuple[int, list[Any]]  # A line's number in the file, and its cells.


def filled_width(cells: list[Any]) -> int:
    return next((len(cells) - n for n, cell in enumerate(reversed(cells)) if not is_blank(cell)), 0)


def has_column(cells: list[Any], name: str) -> bool:
    return bool(name) and folded(name) in (folded(as_text(cell)[:300]) for cell in cells)


def _is_second_line(cells: list[str]) -> bool:
    """Return whether these cells are a survey's second header line, with its answer options."""
    return not cells[0] and bool({"Open-Ended Response", "Response"} & {*cells})


def header_index(lines: list[Line], wanted: str) -> int:
    """Return the index of the header line.

    That is the line that names the `wanted` column, or else the first line that is as wide as those
    below it.
    """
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
    if by_shape - 1 in widths and _is_second_line(list(map(as_text, lines[by_shape][1]))):
        by_shape -= 1
    naming = [index for index in widths if has_column(lines[index][1], wanted)]
    if by_shape in naming:
        return by_shape
    naming = [index for index in naming if not _is_data(lines, index, widths, wanted)]
    return max(naming, key=widths.__getitem__, default=by_shape)


def _is_data(lines: list[Line], index: int, widths: dict[int, int], wanted: str) -> bool:
    """Return whether a line is a data row that merely happens to contain a column's name."""

    def is_like_it(above: int) -> bool:
        is_caption = above in widths and as_text(lines[above][1][0]).rstrip().endswith(":")
        return widths.get(above, 0) >= widths[index] > 1 and not is_caption

    if not is_like_it(index - 1):
        return False
    if _has_number(lines[index][1]):
        return True
    below = [cells for _, cells in lines[index + 1 : HEADER_WITHIN]]
    if below and _has_number(below[0]):
        return False
    return is_like_it(index - 2) or any(has_column(cells, wanted) for cells in below)


def _has_number(cells: list[Any]) -> bool:
    """Return whether any cell is a number. A year does not count, as it may name a column."""
    return any(re.fullmatch(r"(?!(19|20)\d\d$)[\d.,]+", as_text(cell)) for cell in cells)


def _more_header_lines(header: list[Any], body: list[Line]) -> int:
    """Count the extra header lines that survey tools add, with each question's wording and id."""
    names, *below = ([as_text(c) for c in cells] for _, cells in [(0, header), *body[:2]])
    for count, cells in enumerate(below, 1):
        if any(cells) and all(cell.startswith('{"ImportId"') for cell in cells if cell):
            return count
    if not below or len(names) < 2 or not below[0]:
        return 0
    # An example is "Response ID" under "ResponseId".
    name, words = folded(names[0]), folded(below[0][0]).split()
    is_restated = len(words) > 1 and "".join(words) == name and not _has_number(below[0])
    return int(is_restated or _is_second_line(below[0]))


def _with_second_line(header: list[Any], second: list[Any]) -> list[str]:
    """Name each nameless column by the question on its left, and by its own option below that."""
    names, question = [], ""
    for name, option in zip_longest(map(as_text, header), map(as_text, second), fillvalue=""):
        question = name or question
        names.append(name or (option and f"{question} - {option}".removeprefix(" - ")))
    return names


def to_sheet(source: str, lines: list[Line], wanted: str, unit: str) -> Sheet:
    widths = {number: filled_width(cells) for number, cells in lines}
    if not any(widths.values()):
        raise BureauError(f"{source}: is empty")
    start = header_index(lines, wanted)
    (header_line, header), body = lines[start], lines[start + 1 :]
    width = max(widths[number] for number, _ in lines[start:])
    for number, _ in body:
        if widths[number] > len(header):
            raise BureauError(
                f"{source}, {unit} {number}: has {widths[number]} cells, and the header "
                f"{len(header)}; put a text that holds the separator in double quotes"
            )
    if more := _more_header_lines(header, body):
        header = _with_second_line(header, body[0][1])
    body = body[more:]
    # Empty lines are skipped, except for a quoted empty text in a table with one column.
    kept = [(n, c) for n, c in body if widths[n] or (c == [""] and len(header) == 1)]
    sheet = Sheet(
        source,
        [as_text(cell) for cell in header[:width]],
        [[*cells[:width], *[None] * (width - len(cells))] for _, cells in kept],
        [f"{unit} {number}" for number, _ in kept],
        header_line=header_line,
        lines=[number for number, _ in kept],
    )
    if above := sum(widths[number] > 0 for number, _ in lines[:start]):
        sheet.notes.append(
            f"The header is {unit} {header_line}. {unit.title()}s above it {NOT_COPIED}: {above}."
        )
    if more:
        sheet.notes.append(f"Extra header {unit}s of a survey's export {NOT_COPIED}: {more}.")
    last = kept[-1][0] if kept else 0
    if empty := sum(number < last for number, _ in body) - max(0, len(kept) - 1):
        sheet.notes.append(f"Empty {unit}s {NOT_COPIED}: {empty:,}.")
    return sheet
