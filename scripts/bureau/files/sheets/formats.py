"""Reading and writing a table by its file's suffix.

Each format's module is imported when it is needed: their libraries are slow to load.
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from bureau.files.documents.document import Recogniser
from bureau.files.documents.kinds import SUFFIXES
from bureau.files.errors import BureauError
from bureau.files.records import Record, digest, file_digest, replacing
from bureau.files.sheets.grid import NOT_COPIED
from bureau.files.sheets.sheet import Sheet, require_row_limit
from bureau.files.text import UTF_8, require_size_limit

_WRITTEN: dict[str, tuple[str, Record]] = {
    ".csv": ("delimited", {}),
    ".tsv": ("delimited", {"separator": "\t"}),
    ".xlsx": ("xlsx", {}),
    ".json": ("objects", {"as_array": True}),
    ".jsonl": ("objects", {}),
    ".parquet": ("parquet", {}),
}
_READ = {suffix: module for suffix, (module, _) in _WRITTEN.items()}
_READ |= {".txt": "delimited", ".ndjson": "objects"}
_READ |= dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook")
_READ |= dict.fromkeys((".ris", ".nbib"), "references")
_NO_COPY = (
    "--like-input gives back a CSV, TSV or .xlsx file as it was saved. "
    "For this format, only the rows are kept."
)


def _module(name: str) -> ModuleType:
    return import_module(f"{__package__}.{name}")


def is_table_name(name: str) -> bool:
    return Path(name).suffix.lower() in _READ


def holds_documents(path: Path) -> bool:
    """Return whether the input is a folder or one document, and not a table."""
    return path.is_dir() or (path.suffix.lower() in SUFFIXES and not is_table_name(path.name))


def read_sheet(
    path: Path,
    wanted: str = "",
    sheet_name: str = "",
    encoding: str = "",
    recognise: Recogniser | None = None,
    may_be_empty: bool = False,
) -> Sheet:
    """Read a table or a folder of documents.

    `wanted` is a column that the table should have, which helps to find the header.
    """
    name = "documents" if holds_documents(path) else _READ.get(path.suffix.lower())
    if not path.exists():
        raise BureauError(f"{path}: no such file or folder")
    if name is None:
        known = ", ".join(dict.fromkeys([*_READ, *SUFFIXES]))
        raise BureauError(f"{path}: cannot be read; give a folder, or one of {known}")
    if name == "workbook" and _module("web_table").is_markup(path):
        name = "web_table"
    if sheet_name and name != "workbook":
        raise BureauError(f"{path}: is not a workbook, and so has no sheet {sheet_name!r}")
    require_size_limit(path)
    hints = dict.fromkeys(("delimited", "objects", "web_table"), (wanted, encoding)) | {
        "workbook": (wanted, sheet_name),
        "documents": (encoding, recognise),
        "references": (encoding,),
    }
    sheet: Sheet = _module(name).read(path, *hints.get(name, ()))
    require_row_limit(path, len(sheet.rows))
    if not sheet.rows and not may_be_empty:
        raise BureauError(f"{path}: has no rows")
    return sheet


def content_digest(path: Path) -> str:
    if not path.exists():
        raise BureauError(f"{path}: no such file or folder")
    if not path.is_dir():
        return file_digest(path)
    return digest([(str(each), file_digest(each)) for each in _module("documents").files_in(path)])


def _copy_suffixes(sheet: Sheet) -> list[str]:
    """Return the suffixes allowed for a --like-input copy, or none if no copy can be made."""
    if not sheet.origin:
        return []
    own = sheet.origin.path.suffix.lower()
    if sheet.origin.page:
        return [".xlsm" if own == ".xlsm" else ".xlsx"]
    return list(dict.fromkeys([own, ".tsv" if sheet.origin.separator == "\t" else ".csv"]))


def require_writable(
    sheet: Sheet, path: Path, sources: list[Path], like_input: bool = False
) -> None:
    """Refuse an output that cannot be written or would overwrite an input, before any work."""
    suffix, copies = path.suffix.lower(), _copy_suffixes(sheet) if like_input else []
    if copies and suffix not in copies:
        raise BureauError(f"{path}: --like-input keeps the input's format; end it in {copies[0]}")
    if not copies and suffix not in _WRITTEN:
        raise BureauError(f"{path}: cannot be written; end it in one of {', '.join(_WRITTEN)}")
    if path.is_dir():
        raise BureauError(f"{path}: is a folder; name a file to write")
    for source in sources:
        if path.resolve().is_relative_to(source.resolve()) or (
            path.exists() and path.samefile(source)
        ):
            raise BureauError(f"{path}: would be written over or into {source}; name another file")
    if suffix == ".xlsx" and not copies and not sheet.is_folder:
        _module("xlsx").require_fit(sheet)


def write_sheet(sheet: Sheet, path: Path) -> list[str]:
    """Write a table, and return notes about any cells that had to be changed for the format."""
    name, options = _WRITTEN[path.suffix.lower()]
    # A folder's texts stay whole in their files, so one long file need not stop the others.
    notes = sheet.shorten_cells() if name == "xlsx" and sheet.is_folder else []
    with replacing(path) as draft:
        notes += _module(name).write(sheet, draft, **options)
    return notes


def _hint(sheet: Sheet, path: Path) -> list[str]:
    """Return a hint to use --like-input, if that flag would change the output."""
    if not sheet.origin or (suffix := path.suffix.lower()) not in _copy_suffixes(sheet):
        return []
    if sheet.origin.page:
        return ["--like-input would keep the whole workbook, with its styles and formulas."]
    usual = ("\t" if suffix == ".tsv" else ",", UTF_8, 1)
    is_usual = (sheet.origin.separator, sheet.origin.encoding, sheet.header_line) == usual
    return (
        [] if is_usual else ["--like-input would keep the input's separator, encoding and title."]
    )


def write_answered(sheet: Sheet, added: int, path: Path, like_input: bool) -> list[str]:
    """Write an input table with its `added` columns, and return notes on reading and writing it."""
    if not (like_input and sheet.origin):
        remarks = [_NO_COPY] if like_input else _hint(sheet, path)
        return sheet.notes + write_sheet(sheet, path) + remarks
    notes = [note.replace(NOT_COPIED, "not answered") for note in sheet.notes]
    with replacing(path) as draft:
        module = _module("xlsx_copy" if sheet.origin.page else "delimited")
        notes += module.write_copy(sheet, added, draft)
    return notes
