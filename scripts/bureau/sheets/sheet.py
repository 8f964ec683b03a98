"""A user's table in memory: every cell as the file had it."""

import json
import math
import unicodedata
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from bureau.errors import BureauError

MOST_ROWS = 1_000_000
ABSENT = object()  # A key that a JSON object lacks, which is not the same as null.


def folded(name: str) -> str:
    """A name without what people vary: case, accents and spaces."""
    letters = unicodedata.normalize("NFKD", name.replace("\ufeff", "").casefold())
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is ABSENT or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=as_text)
    return str(cell)


def is_blank(cell: object) -> bool:
    return not as_text(cell).strip()


@dataclass
class Sheet:
    source: str
    columns: list[str]
    rows: list[list[Any]]
    places: list[str] = field(default_factory=list)  # Where each row is, as in "line 7".
    notes: list[str] = field(default_factory=list)  # What was passed over in reading it.
    unreadable: dict[int, str] = field(default_factory=dict)  # Why a row has no text.
    number_formats: dict[int, str] = field(default_factory=dict)  # A workbook's, by column.
    arrow_types: dict[int, Any] = field(default_factory=dict)  # A Parquet file's, by column.

    def matching(self, name: str) -> list[int]:
        exact = [index for index, each in enumerate(self.columns) if each == name]
        return exact or [i for i, each in enumerate(self.columns) if folded(each) == folded(name)]

    def column(self, name: str) -> list[Any]:
        found = self.matching(name)
        if len(found) != 1:
            cause = f"has {len(found)} columns named" if found else "has no column"
            names = ", ".join(repr(each[:60]) for each in self.columns[:100])
            more = ", and more" if len(self.columns) > 100 else ""
            raise BureauError(f"{self.source}: {cause} {name!r}; its columns are {names}{more}")
        return [row[found[0]] for row in self.rows]

    def place(self, row: int) -> str:
        return f"{self.source}, {self.places[row]}"

    def free_name(self, name: str) -> str:
        while self.matching(name):
            name = f"bureau_{name}"
        return name

    def add_column(self, name: str, cells: list[Any]) -> str:
        """Gives the name that the column got."""
        self.columns.append(self.free_name(name))
        for row, cell in zip(self.rows, cells, strict=True):
            row.append(cell)
        return self.columns[-1]

    def distinct_columns(self) -> list[str]:
        """For formats in which two columns cannot share a name."""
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
