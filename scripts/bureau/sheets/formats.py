"""Reading and writing a table by its file's suffix.

Each format's module is imported when it is needed: their libraries are slow to load.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from bureau.errors import BureauError
from bureau.files.records import Record, digest, file_digest, replacing
from bureau.files.text import require_size_limit
from bureau.sheets.sheet import Sheet, require_row_limit

_WRITTEN: dict[str, tuple[str, Record]] = {
    ".csv": ("delimited", {}),
    ".tsv": ("delimited", {"separator": "\t"}),
    ".xlsx": ("workbook", {}),
    ".json": ("objects", {"as_array": True}),
    ".jsonl": ("objects", {}),
    ".parquet": ("parquet", {}),
}
_READ = {suffix: module for suffix, (module, _) in _WRITTEN.items()}
_READ |= {".txt": "delimited", ".ndjson": "objects", ".xlsm": "workbook"}


def _module(name: str) -> ModuleType:
    return import_module(f"bureau.sheets.{name}")


def is_table_name(name: str) -> bool:
    return Path(name).suffix.lower() in _READ


def read_sheet(path: Path, wanted: str = "", sheet_name: str = "") -> Sheet:
    """`wanted` is a column that it should have, which helps to find the header."""
    name = "documents" if path.is_dir() else _READ.get(path.suffix.lower())
    if not path.exists():
        raise BureauError(f"{path}: no such file or folder")
    if name is None:
        raise BureauError(f"{path}: cannot be read; give a folder, or one of {', '.join(_READ)}")
    if sheet_name and name != "workbook":
        raise BureauError(f"{path}: is no workbook, and so has no sheet {sheet_name!r}")
    require_size_limit(path)
    hints = {"delimited": [wanted], "objects": [wanted], "workbook": [wanted, sheet_name]}
    sheet: Sheet = _module(name).read(path, *hints.get(name, []))
    require_row_limit(path, len(sheet.rows))
    if not sheet.rows:
        raise BureauError(f"{path}: has no rows")
    return sheet


def content_digest(path: Path) -> str:
    if not path.exists():
        raise BureauError(f"{path}: no such file or folder")
    if not path.is_dir():
        return file_digest(path)
    return digest([(str(each), file_digest(each)) for each in _module("documents").files_in(path)])


def require_writable(sheet: Sheet, path: Path, sources: list[Path]) -> None:
    """Refuse now what would fail, or destroy a source, after hours of work."""
    if path.suffix.lower() not in _WRITTEN:
        raise BureauError(f"{path}: cannot be written; end it in one of {', '.join(_WRITTEN)}")
    if path.is_dir():
        raise BureauError(f"{path}: is a folder; name a file to write")
    for source in sources:
        if path.resolve().is_relative_to(source.resolve()) or (
            path.exists() and path.samefile(source)
        ):
            raise BureauError(f"{path}: would be written over or into {source}; name another file")
    if path.suffix.lower() == ".xlsx":
        _module("workbook").require_fit(sheet)


def write_sheet(sheet: Sheet, path: Path) -> list[str]:
    """Gives a note on any cell that the format made it change."""
    name, options = _WRITTEN[path.suffix.lower()]
    with replacing(path) as draft:
        notes: list[str] = _module(name).write(sheet, draft, **options)
    return notes
