"""A folder of documents, or a single one, as a table with one row for each."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from bureau.files.documents.document import Document, Recogniser
from bureau.files.documents.kinds import SUFFIXES
from bureau.files.documents.ocr import recognise_all
from bureau.files.documents.reading import Opened, finished, open_document
from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import Sheet, require_row_limit

_SYSTEM_FILES = ("thumbs.db", "desktop.ini")
_Result = TypeVar("_Result")


def files_in(source: Path) -> list[Path]:
    """Return the file of each row."""
    if not source.is_dir():
        return [source]
    return sorted(
        path
        for path in source.rglob("*")
        if path.is_file()
        and path.name.lower() not in _SYSTEM_FILES
        and not any(part.startswith(".") for part in path.relative_to(source).parts)
    )


def read(source: Path, encoding: str, recognise: Recogniser | None = None) -> Sheet:
    """Read a folder or one document. An unreadable file gets a row whose note gives the cause."""
    paths = files_in(source)
    require_row_limit(source, len(paths))
    if not any(path.suffix.lower() in SUFFIXES for path in paths):
        raise BureauError(f"{source}: has no {', '.join(SUFFIXES)} file")
    sheet = Sheet(str(source), ["file", "text", "note"], [], is_folder=True)

    def tried(row: int, step: Callable[..., _Result], *given: object) -> _Result | None:
        try:
            return step(*given)
        except (BureauError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error)
            sheet.unreadable[row] = str(cause).removeprefix(str(paths[row])).lstrip(":, ")
            return None

    opened = [tried(n, open_document, path, encoding) or Opened() for n, path in enumerate(paths)]
    scans = [scan for each in opened for scan in each.scans]
    recognised = dict(zip(scans, (recognise or recognise_all)(scans), strict=True))
    noted: dict[str, list[str]] = {}
    for row, (path, each) in enumerate(zip(paths, opened, strict=True)):
        relative = path.relative_to(source if source.is_dir() else source.parent)
        name = os.fsencode(relative.as_posix()).decode(errors="replace")
        document = tried(row, finished, each, recognised) or Document(is_scanned=bool(each.scans))
        for note in each.notes:
            noted.setdefault(note, []).append(name)
        remark = sheet.unreadable.get(row) or document.doubt or document.note
        sheet.rows.append([name, document.text, remark])
        sheet.places.append(name)
        sheet.documents[row] = {k: v for k, v in vars(document).items() if v and k != "text"}
    if not source.is_dir() and sheet.unreadable and not scans:
        raise BureauError(f"{source}: {sheet.unreadable[0]}")
    for note, (name, *others) in noted.items():
        more = f" and {len(others):,} more" if others else ""
        sheet.notes.append(f"{name}{more}: {note}")
    return sheet
