"""A user's table in memory: every cell as the file had it."""

import json
import math
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from bureau.files.errors import BureauError

MOST_ROWS = 1_000_000
MOST_TEXT_CHARACTERS = 1_000_000
MOST_CELL_CHARACTERS = 32_767  # In a workbook, counted in UTF-16.
ABSENT = object()  # A key that a JSON object lacks, which is not the same as null.
_SHORTENED = " [shortened]"


class ErrorCell(str):
    """A workbook's error value, such as #N/A. It is copied as text, but never given to a model."""


class Values(list[object]):
    """A list field's values, written as an array where the format has arrays, or else joined."""


class Objects(list[dict[str, object]]):
    """A table's rows: an array of objects, in the formats that have those."""


@dataclass(frozen=True)
class Origin:
    """How the input file was saved, so that --like-input can write it back in the same way."""

    path: Path
    page: str = ""  # A workbook's sheet. The other fields describe a delimited file.
    encoding: str = ""
    separator: str = ""
    is_quoted: bool = True


def folded(name: str) -> str:
    """Normalise a name for comparison, ignoring case, accents and extra spaces."""
    letters = unicodedata.normalize("NFKD", name.replace("\ufeff", "").casefold())
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def _duration(length: timedelta) -> str:
    """Return a duration as a spreadsheet shows it, with hours that go on past 24."""
    hours, rest = divmod(abs(length), timedelta(hours=1))
    return f"{'-' if length < timedelta() else ''}{hours}{str(rest).removeprefix('0')}"


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is ABSENT or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return _duration(cell)
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    if isinstance(cell, Values):
        return "; ".join(map(as_text, cell))
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=as_text)
    return str(cell)


def with_floats(cell: object) -> object:
    """Convert Decimal values to floats, for formats that have no decimal type."""
    if isinstance(cell, Values):
        return list(map(with_floats, cell))
    if isinstance(cell, Objects):
        return [{key: with_floats(each) for key, each in row.items()} for row in cell]
    return float(cell) if isinstance(cell, Decimal) else cell


def is_blank(cell: object) -> bool:
    return not as_text(cell).strip()


def shortened(text: str) -> str:
    """Truncate a text so that it fits in a workbook's cell."""
    if len(units := text.encode("utf-16-le")) <= 2 * MOST_CELL_CHARACTERS:
        return text
    room = 2 * (MOST_CELL_CHARACTERS - len(_SHORTENED))
    return units[:room].decode("utf-16-le", errors="ignore") + _SHORTENED


def _nested(cell: object, key: str) -> object:
    # A format with no objects, such as CSV, holds an object as JSON text.
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if not isinstance(cell, dict):
        return ABSENT
    if key in cell:
        return cell[key]
    for name, value in cell.items():
        if folded(name) == folded(key):
            return value
        if folded(key[: len(name) + 1]) == folded(f"{name}."):
            return _nested(value, key[len(name) + 1 :])
    return ABSENT


@dataclass
class Sheet:
    source: str
    columns: list[str]
    rows: list[list[Any]]
    places: list[str] = field(default_factory=list)  # Where each row is, as in "line 7".
    notes: list[str] = field(default_factory=list)  # Notes for the summary about how it was read.
    unreadable: dict[int, str] = field(default_factory=dict)  # Why a row has no text.
    number_formats: dict[int, str] = field(default_factory=dict)  # A workbook's, by column.
    arrow_types: dict[int, Any] = field(default_factory=dict)  # A Parquet file's, by column.
    header_line: int = 0  # Its line in the file or row in the workbook, counted from 1.
    lines: list[int] = field(default_factory=list)  # The line on which each row starts.
    origin: Origin | None = None
    other_pages: list[str] = field(default_factory=list)  # A workbook's other visible sheets.
    # By row, what is known of a document besides its text: the filled fields of `Document`.
    documents: dict[int, dict[str, Any]] = field(default_factory=dict)
    is_folder: bool = False  # Each row is a document.
    tables: dict[str, "Sheet"] = field(default_factory=dict)  # Further sheets of its workbook.
    # The dropdown options of each column that a person is to fill in.
    choices: dict[int, list[str]] = field(default_factory=dict)

    @property
    def has_scans(self) -> bool:
        return any("is_scanned" in each for each in self.documents.values())

    def matching(self, name: str) -> list[int]:
        exact = [index for index, each in enumerate(self.columns) if each == name]
        return exact or [i for i, each in enumerate(self.columns) if folded(each) == folded(name)]

    def _find(self, name: str) -> list[Any] | None:
        """Return a column's cells by name, by number (`Comment_2`) or by path (`data.text`)."""
        found = self.matching(name)
        stem, _, number = name.rpartition("_")
        if not found and number.isdecimal() and len(namesakes := self.matching(stem)) > 1:
            found = [index for n, index in enumerate(namesakes, 1) if str(n) == number]
        if found:
            return [row[found[0]] for row in self.rows] if len(found) == 1 else None
        for dot in (index for index, each in enumerate(name) if each == "."):
            for column in self.matching(name[:dot]):
                cells = [_nested(row[column], name[dot + 1 :]) for row in self.rows]
                if any(cell is not ABSENT for cell in cells):
                    return cells
        return None

    def has(self, name: str) -> bool:
        return self._find(name) is not None

    def column(self, name: str) -> list[Any]:
        if (cells := self._find(name)) is not None:
            return cells
        if count := len(self.matching(name)):
            raise BureauError(
                f"{self.source}: has {count} columns named {name!r}; "
                f"name one by its number, as {f'{name}_1'!r} or {f'{name}_2'!r}"
            )
        names = ", ".join(repr(each[:60]) for each in self.columns[:100])
        more = ", and more" if len(self.columns) > 100 else ""
        raise BureauError(f"{self.source}: has no column {name!r}; its columns are {names}{more}")

    def place(self, row: int) -> str:
        return f"{self.source}, {self.places[row]}"

    def free_name(self, name: str) -> str:
        while self.matching(name):
            name = f"bureau_{name}"
        return name

    def add_column(self, name: str, cells: list[Any]) -> str:
        """Add a column and return its name, which gets a prefix if it was already taken."""
        self.columns.append(self.free_name(name))
        for row, cell in zip(self.rows, cells, strict=True):
            row.append(cell)
        return self.columns[-1]

    def added_cells(self, count: int) -> dict[int, list[Any]]:
        """Return the cells of the last `count` columns, by the input line that they belong to."""
        lines = zip([self.header_line, *self.lines], [self.columns, *self.rows], strict=False)
        return {line: cells[-count:] for line, cells in lines}

    def shorten_cells(self) -> list[str]:
        """Truncate cells that are too long for a workbook, and return a note if any were."""
        count = 0
        for row in self.rows:
            for column, text in enumerate(map(as_text, row)):
                if len(text) > MOST_CELL_CHARACTERS // 2 and (short := shortened(text)) != text:
                    row[column], count = short, count + 1
        note = f"Cells too long for a workbook were shortened, and end in{_SHORTENED}: {count:,}."
        return [note] if count else []

    def distinct_columns(self) -> list[str]:
        """Return the column names with duplicates numbered, for formats that need unique names."""
        names: dict[str, None] = {}
        for name in self.columns:
            distinct, count = name, 1
            while distinct in names or (count > 1 and distinct in self.columns):
                count += 1
                distinct = f"{name}_{count}"
            names[distinct] = None
        return list(names)


def require_row_limit(source: object, count: int) -> None:
    if count > MOST_ROWS:
        raise BureauError(f"{source}: has more than the limit of {MOST_ROWS:,} rows; split it")
