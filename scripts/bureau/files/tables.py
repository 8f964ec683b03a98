"""Tables as CSV that a spreadsheet opens safely."""

import sys
from pathlib import Path

import pandas as pd

from bureau.files.records import Record, replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def write_table(path: Path, rows: list[Record]) -> None:
    # As objects, so that a column with gaps keeps its whole numbers.
    table = pd.DataFrame([{k: _as_text(v) for k, v in row.items()} for row in rows], dtype=object)
    # The csv module quotes a carriage return only if lines end in one.
    has_return = any("\r" in str(cell) for row in rows for cell in row.values())
    with replacing(path) as draft:
        table.to_csv(draft, index=False, lineterminator="\r\n" if has_return else "\n")


def show_table(path: Path, rows: list[Record], columns: str) -> None:
    text = pd.DataFrame(rows)[columns.split()].to_string(index=False)
    print(f"\n{path}\n{text}\n", file=sys.stderr)
