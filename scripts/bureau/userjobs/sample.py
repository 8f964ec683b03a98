"""A random sample of a file's rows, for the user to label."""

import random
from dataclasses import replace

from bureau.errors import BureauError
from bureau.sheets.sheet import Sheet, as_text

ROW = "bureau_row"  # As in "17 of 3000", which also tells whether rows were added since.
LABEL = "label"
TASK = "bureau_id"  # The column by which a report's corrections name their rows.


def draw(sheet: Sheet, count: int, seed: int, blanks: list[str]) -> Sheet:
    """In random order, so that the top of a sample is one too, and a larger one starts with it."""
    if sheet.matching(ROW):
        raise BureauError(f"{sheet.source}: is a sample already, as it has the column {ROW!r}")
    total = len(sheet.rows)
    chosen = random.Random(seed).sample(range(total), total)[:count]
    drawn = replace(
        sheet,
        columns=list(sheet.columns),
        rows=[list(sheet.rows[row]) for row in chosen],
        places=[sheet.places[row] for row in chosen],
    )
    drawn.add_column(ROW, [f"{row + 1} of {total}" for row in chosen])
    for name in blanks or [LABEL]:
        drawn.add_column(name, [None] * len(chosen))
    return drawn


def origins(sample: Sheet) -> tuple[list[int], int]:
    """The index that each row had in its file, and how many rows that had."""
    if sample.matching(TASK):
        raise BureauError(
            f"{sample.source}: holds corrections, which are no random sample and cannot certify; "
            "give it to --corrections"
        )
    if not sample.matching(ROW):
        raise BureauError(
            f"{sample.source}: has no column {ROW!r}, so `bureau sample` did not draw it; "
            "give other labelled rows with --examples"
        )
    found: dict[int, int] = {}
    for index, cell in enumerate(sample.column(ROW)):
        number, _, total = as_text(cell).lower().strip().partition(" of ")
        if not all(x.isdecimal() and len(x) < 10 for x in (number, total)):
            raise BureauError(f"{sample.place(index)}: {ROW!r} has been changed; put it back")
        if not 0 < int(number) <= int(total) or int(number) - 1 in found:
            raise BureauError(f"{sample.place(index)}: row {number} stands twice, or is no row")
        found[int(number) - 1] = int(total)
    return list(found), min(found.values())


def filled_column(sample: Sheet, name: str) -> str:
    """The column that `draw` added for this name, unless the user filled the file's own."""
    names = [name]
    while sample.matching(added := f"bureau_{names[-1]}"):
        names.append(added)
    is_filled = any(as_text(cell).strip() for cell in sample.column(names[-1]))
    return names[-1] if is_filled else name
