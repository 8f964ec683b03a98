"""Parquet."""

from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bureau.errors import BureauError
from bureau.sheets.sheet import ABSENT, Sheet, as_text, require_row_limit


def read(path: Path) -> Sheet:
    try:
        with path.open("rb") as file:
            stored = pq.ParquetFile(file)
            require_row_limit(path, stored.metadata.num_rows)
            table = stored.read()
        columns = [column.to_pylist() for column in table.columns]
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise BureauError(f"{path}: is damaged, or no Parquet file") from None
    rows = list(map(list, zip(*columns, strict=True)))
    places = [f"row {number}" for number in range(1, len(rows) + 1)]
    types = dict(enumerate(table.schema.types))
    return Sheet(str(path), table.column_names, rows, places, arrow_types=types)


def _holds_object(cell: object) -> bool:
    """Parquet would give objects the keys of their neighbours, and cannot store an empty one."""
    return isinstance(cell, dict) or (isinstance(cell, list) and any(map(_holds_object, cell)))


def _array(cells: list[Any], kind: Any) -> Any:
    cells = [None if cell is ABSENT else cell for cell in cells]
    if kind is not None:
        return pa.array(cells, kind)
    if not any(map(_holds_object, cells)):
        try:
            return pa.array([float(c) if isinstance(c, Decimal) else c for c in cells])
        except (pa.ArrowException, OverflowError):
            pass  # A column has one type, and text can hold them all.
    return pa.array([None if cell is None else as_text(cell) for cell in cells], pa.string())


def write(sheet: Sheet, path: Path) -> list[str]:
    arrays = [
        _array([row[index] for row in sheet.rows], sheet.arrow_types.get(index))
        for index in range(len(sheet.columns))
    ]
    with path.open("wb") as file:
        pq.write_table(pa.table(arrays, names=sheet.distinct_columns()), file)
    return []
