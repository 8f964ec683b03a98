"""Reading and writing Parquet files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import (
    ABSENT,
    Objects,
    Sheet,
    as_text,
    require_row_limit,
    with_floats,
)
from bureau.files.text import require_unpacked_limit

_VALUE_BYTES = 8


def _repeated_bytes(array: Any) -> int:
    """Return the bytes that an array's dictionary-encoded values take once they are expanded."""
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_repeated_bytes, array.flatten()))
    return _repeated_bytes(array.values) if pa.types.is_nested(array.type) else 0


def _unpacked_sizes(file: BinaryIO, stored: Any) -> Iterator[int]:
    """Yield the unpacked size as the metadata gives it, and then as measured by reading."""
    groups = [stored.metadata.row_group(n) for n in range(stored.num_row_groups)]
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    yield sum(max(c.total_uncompressed_size, _VALUE_BYTES * c.num_values) for c in chunks)
    texts = sorted({c.path_in_schema for c in chunks if c.physical_type == "BYTE_ARRAY"})
    packed = pq.ParquetFile(file, read_dictionary=texts)
    tables = (packed.read_row_group(n, texts) for n in range(stored.num_row_groups))
    yield sum(_repeated_bytes(part) for table in tables for c in table.columns for part in c.chunks)


def read(path: Path) -> Sheet:
    try:
        with path.open("rb") as file:
            stored = pq.ParquetFile(file)
            require_row_limit(path, stored.metadata.num_rows)
            for size in _unpacked_sizes(file, stored):
                require_unpacked_limit(path, size)
            table = stored.read()
        columns = [column.to_pylist() for column in table.columns]
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise BureauError(f"{path}: is damaged, or no Parquet file") from None
    rows = list(map(list, zip(*columns, strict=True)))
    places = [f"row {number}" for number in range(1, len(rows) + 1)]
    types = dict(enumerate(table.schema.types))
    return Sheet(str(path), table.column_names, rows, places, arrow_types=types)


def _holds_object(cell: object) -> bool:
    """Return whether a cell holds an object, and so must be stored as text.

    Parquet would give each object the keys of all the others, and cannot store an empty one.
    """
    if isinstance(cell, Objects):
        return False  # A table's rows all have the same keys.
    return isinstance(cell, dict) or (isinstance(cell, list) and any(map(_holds_object, cell)))


def _array(cells: list[Any], kind: Any) -> Any:
    cells = [None if cell is ABSENT else cell for cell in cells]
    if kind is not None:
        return pa.array(cells, kind)
    if not any(map(_holds_object, cells)):
        try:
            return pa.array(list(map(with_floats, cells)))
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
