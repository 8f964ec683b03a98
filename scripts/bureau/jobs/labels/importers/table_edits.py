"""Reading the edited rows of an extracted table from an output's second sheet or file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import Sheet, as_text, folded
from bureau.jobs.names import DOCUMENT_ID, ROW, table_file


def table_sheet(output: Path, main: Sheet, name: str) -> Sheet | None:
    """Return a table's sheet, or None if it is neither in the output nor beside it."""
    if (beside := table_file(output, name)).exists():
        return read_sheet(beside, DOCUMENT_ID, may_be_empty=True)
    if folded(name) in map(folded, main.other_pages):
        return read_sheet(output, DOCUMENT_ID, name, may_be_empty=True)
    return None


class EditedTable:
    def __init__(
        self,
        sheet: Sheet,
        columns: Collection[str],
        ids: list[str],
        is_known: Callable[[str], bool],
    ) -> None:
        """Group the table's rows by document. `ids` has the id of each row of the job's input."""
        numbers, named = ([as_text(x).strip() for x in sheet.column(c)] for c in (ROW, DOCUMENT_ID))
        # A row that the user has added may have only its document's number.
        by_number = {str(number): each for number, each in enumerate(ids, 1)}
        by_number |= {n: each for n, each in zip(numbers, named, strict=True) if n and each}
        # A column whose name was already taken was written with a prefix.
        names = [f"bureau_{x}" if folded(x) in (ROW, "file") else x for x in columns]
        names = [x if sheet.matching(x) else x.removeprefix("bureau_") for x in names]
        cells = zip(*map(sheet.column, names), strict=True)
        # Keyed by the document's id and then its number, as the input may have it twice.
        self._rows: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for row, (number, identifier, its) in enumerate(zip(numbers, named, cells, strict=True)):
            if not is_known(identifier := identifier or by_number.get(number, "")):
                raise BureauError(
                    f"{sheet.place(row)}: belongs to no document; give its document's {ROW!r}, "
                    f"and copy its {DOCUMENT_ID!r} or leave that empty"
                )
            own = self._rows[identifier]
            own[number or next(iter(own), "")].append(dict(zip(columns, its, strict=True)))
        self._taken = Counter[str]()

    def next_rows(self, identifier: str) -> list[Record]:
        """Return a document's rows, and on the next call those of its next copy."""
        copies = list(self._rows[identifier].values()) or [[]]
        self._taken[identifier] += 1
        return copies[(self._taken[identifier] - 1) % len(copies)]
