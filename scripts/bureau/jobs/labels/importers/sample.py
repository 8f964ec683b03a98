"""A random sample of a file's rows, for the user to label."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import Sheet, as_text

ROW = "bureau_row"  # As in "17 of 3000", which also tells whether rows were added since.
SEED = "bureau_seed"  # It gives the order of the draw, however the sample is sorted or cut.
LABEL = "label"
TASK = "bureau_id"  # The column by which corrections and batches name their rows.
_SEEDS_TRIED = 100
_MOST_DRAWN = 20  # A guessed seed must yield all of a sample's rows within this many draws per row.
_COINCIDENCE = 1e-9
_LEAST_IN_ORDER = 13  # This many rows are in a given order by chance once in six billion times.


def _shuffled(total: int, seed: int) -> Iterator[int]:
    """Yield row numbers in the order of `random.sample`, which existing samples rely on."""
    generator, moved = random.Random(seed), dict[int, int]()
    for left in range(total, 0, -1):
        index = generator.randrange(left)
        yield moved.get(index, index)
        moved[index] = moved.get(left - 1, left - 1)


def draw(sheet: Sheet, count: int, seed: int, blanks: list[str]) -> Sheet:
    """Return a sample of the rows, with blank columns to fill.

    The rows are in random order, so the top of a sample is a random sample too, and a larger sample
    with the same seed starts with the same rows.
    """
    if sheet.matching(ROW):
        raise BureauError(f"{sheet.source}: is a sample already, as it has the column {ROW!r}")
    total = len(sheet.rows)
    chosen = list(islice(_shuffled(total, seed), min(count, total)))
    drawn = replace(
        sheet,
        columns=list(sheet.columns),
        rows=[list(sheet.rows[row]) for row in chosen],
        places=[sheet.places[row] for row in chosen],
    )
    drawn.add_column(ROW, [f"{row + 1} of {total}" for row in chosen])
    drawn.add_column(SEED, [str(seed)] * len(chosen))
    for name in blanks or [LABEL]:
        drawn.add_column(name, [None] * len(chosen))
    return drawn


def origins(sample: Sheet) -> tuple[list[int], int]:
    """Return each sampled row's index in the original file, and that file's number of rows."""
    if sample.matching(TASK):
        raise BureauError(
            f"{sample.source}: holds corrections, which are not a random sample to test on; "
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
            raise BureauError(f"{sample.place(index)}: row {number} is repeated or out of range")
        found[int(number) - 1] = int(total)
    return list(found), min(found.values())


def _drawn_until(rows: list[int], order: Iterator[int]) -> list[int]:
    """Return the shortest prefix of the order that has all these rows, or [] if none does."""
    missing, drawn = set(rows), []
    for row in order:
        drawn.append(row)
        missing.discard(row)
        if not missing:
            return drawn
    return []


def drawn_rows(sample: Sheet, rows: list[int], total: int) -> list[int]:
    """Return the rows in the order of their draw, including deleted ones, or [] if unknown.

    If the sample has no column for its seed, small seeds are tried against its rows.
    """
    if sample.matching(SEED):
        seeds = {as_text(cell).strip().removeprefix("'") for cell in sample.column(SEED)}
        if len(seeds) > 1 or not re.fullmatch(r"-?[0-9]{1,99}", seed := seeds.pop()):
            raise BureauError(
                f"{sample.source}: {SEED!r} must be one number in all rows; two samples cannot be "
                "joined, so give one of them with --examples"
            )
        return _drawn_until(rows, _shuffled(total, int(seed)))
    for guess in range(_SEEDS_TRIED):
        drawn = _drawn_until(rows, islice(_shuffled(total, guess), _MOST_DRAWN * len(rows)))
        kept = set(rows)
        is_in_order = len(rows) >= _LEAST_IN_ORDER and rows == [r for r in drawn if r in kept]
        if drawn and (is_in_order or (len(drawn) / total) ** len(rows) < _COINCIDENCE):
            return drawn
    return []


def filled_column(sample: Sheet, name: str) -> str:
    """Return the column that `draw` added for this name, or the original if that is empty."""
    names = [name]
    while sample.matching(added := f"bureau_{names[-1]}"):
        names.append(added)
    is_filled = any(as_text(cell).strip() for cell in sample.column(names[-1]))
    return names[-1] if is_filled else name
