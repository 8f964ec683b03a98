"""Tables as CSV that a spreadsheet opens safely."""

import csv
import sys
from collections.abc import Sequence
from pathlib import Path

from bureau.files.records import Record, replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _as_text(cell: object) -> object:
    if cell != cell:  # Only NaN differs from itself.
        return None
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def write_table(path: Path, rows: list[Record], columns: Sequence[str] = ()) -> None:
    names = columns or list(dict.fromkeys(name for row in rows for name in row))
    # The csv module quotes a carriage return only if lines end in one.
    has_return = any("\r" in str(cell) for row in rows for cell in row.values())
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, names, lineterminator="\r\n" if has_return else "\n")
        writer.writeheader()
        writer.writerows({k: _as_text(v) for k, v in row.items()} for row in rows)


def show_table(path: Path, rows: list[Record], columns: str) -> None:
    import pandas as pd  # Imported here, so that a user's job does not wait for it.

    text = pd.DataFrame(rows)[columns.split()].to_string(index=False)
    print(f"\n{path}\n{text}\n", file=sys.stderr)
