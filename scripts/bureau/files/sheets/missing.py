"""Decide whether a marker such as NA in a label column is a label or a missing value."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial

from bureau.files.errors import BureauError, counted
from bureau.files.sheets.cells import EMPTY_LISTS, SOMETIMES_MISSING, USUALLY_MISSING, is_missing
from bureau.files.sheets.sheet import Sheet, as_text

_MARKERS = (*USUALLY_MISSING, *EMPTY_LISTS, *SOMETIMES_MISSING)


def _missing_markers(
    sheet: Sheet,
    name: str,
    is_readable: Callable[[str], bool],
    known: Collection[str],
    is_input: bool,
) -> Iterator[str]:
    """Yield the markers that mean a missing value in this column, and add notes to the sheet.

    A program marks all of a column's missing values in one way, so a marker in a column that also
    has empty cells is probably a label. A job's input has unlabelled rows, so if its column has no
    empty cell, the marker probably stands for those.
    """
    texts = [as_text(cell).strip() for cell in sheet.column(name)]
    counts = Counter(texts)
    has_gaps = any(map(is_missing, counts))
    for marker in (each for each in _MARKERS if each in counts and each not in known):
        found = f"{marker} in the column {name!r} ({counted(counts[marker], 'row')})"
        if not is_readable(marker):
            # Beside only one other value, -1 is more likely to be the negative class.
            if marker not in SOMETIMES_MISSING or (not has_gaps and len(counts) > 2):
                sheet.notes.append(f"{found} was read as a missing value.")
                yield marker
        elif not is_input:
            if marker in USUALLY_MISSING:
                raise BureauError(
                    f"{sheet.place(texts.index(marker))}: {marker} may be a label or a missing "
                    "value; name the labels with --labels, or empty these cells"
                )
        elif not has_gaps and marker not in SOMETIMES_MISSING:
            remedy = "If it is a label, name it in --labels."
            if marker in EMPTY_LISTS:
                remedy = "Write - for a row that has no label."
            sheet.notes.append(f"Warning: {found} was read as a missing value. {remedy}")
            yield marker
        elif not has_gaps or marker in USUALLY_MISSING:
            remedy = "If it marks unlabelled rows, empty those cells."
            sheet.notes.append(f"Warning: {found} was read as a label. {remedy}")


def labelled_cells(
    sheet: Sheet,
    names: list[str],
    read: Callable[[list[object]], object],
    known: Collection[str],
    is_input: bool,
) -> Iterator[tuple[int, list[object]]]:
    """Yield each row that has a label in these columns, with None for its missing values.

    `read` parses one row's cells, and raises BureauError if they are not a valid label.
    """

    def is_readable(name: str, marker: str) -> bool:
        try:
            read([marker if each == name else None for each in names])
        except BureauError:
            return False
        return True

    columns = []
    for name in names:
        markers = {*_missing_markers(sheet, name, partial(is_readable, name), known, is_input)}
        cells = [(cell, as_text(cell).strip()) for cell in sheet.column(name)]
        columns.append(
            [None if t in markers or (is_missing(c) and t not in known) else c for c, t in cells]
        )
    sheet.notes[:] = dict.fromkeys(sheet.notes)  # A run may read the same column twice.
    for row, its in enumerate(zip(*columns, strict=True)):
        if any(cell is not None for cell in its):
            yield row, list(its)
