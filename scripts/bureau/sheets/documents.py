"""A folder of text, XML and PDF files, as a table with one row for each."""

import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from bureau.errors import BureauError
from bureau.files.text import MOST_MIB, read_exact_text
from bureau.sheets.sheet import Sheet, require_row_limit

_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def files_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and path.name.lower() not in _SYSTEM_FILES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _xml_lines(element: Element, parents: list[str]) -> Iterator[str]:
    """A value's meaning is in its tags, as in `emit CNPJ`: the nearest three go before it."""
    tags = [*parents, element.tag.rpartition("}")[2]][-3:]
    for name, value in element.attrib.items():
        yield f"{' '.join(tags)} {name.rpartition('}')[2]}: {value}"
    if text := (element.text or "").strip():
        yield f"{' '.join(tags)}: {text}"
    for child in element:
        yield from _xml_lines(child, tags)
        if tail := (child.tail or "").strip():
            yield tail


def _xml(path: Path) -> str:
    try:
        return "\n".join(_xml_lines(fromstring(path.read_bytes()), []))
    except (ParseError, DefusedXmlException, RecursionError, LookupError, ValueError) as error:
        raise BureauError(f"its XML cannot be read: {error}") from None


def _pdf(path: Path) -> str:
    from pypdf import PdfReader  # Late: slow to import, and most folders have no PDF.

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = [(page.extract_text(), page) for page in PdfReader(path).pages]
        scans = [n for n, (text, page) in enumerate(pages, 1) if not text.strip() and page.images]
    except Exception:  # A damaged PDF can fail in any part of the parser.
        raise BureauError("the PDF is damaged, or locked with a password") from None
    text = "\n".join(text for text, _ in pages)
    if not text.strip():
        raise BureauError("the PDF has no text; if it is a scan, run OCR on it first")
    if scans:
        raise BureauError(f"page {scans[0]} is a scan with no text; run OCR on it first")
    return text.encode(errors="replace").decode()


_READERS: dict[str, Callable[[Path], str]] = {
    ".txt": read_exact_text,
    ".md": read_exact_text,
    ".xml": _xml,
    ".pdf": _pdf,
}


def _text(path: Path) -> str:
    if path.suffix.lower() not in _READERS:
        raise BureauError(f"not a {', '.join(_READERS)} file")
    if path.stat().st_size > MOST_MIB << 20:
        raise BureauError(f"larger than the limit of {MOST_MIB} MiB")
    return _READERS[path.suffix.lower()](path)


def read(folder: Path) -> Sheet:
    """One file that cannot be read does not stop the others: its row says why."""
    paths = files_in(folder)
    require_row_limit(folder, len(paths))
    if not any(path.suffix.lower() in _READERS for path in paths):
        raise BureauError(f"{folder}: has no {', '.join(_READERS)} file")
    sheet = Sheet(str(folder), ["file", "text", "note"], [])
    for index, path in enumerate(paths):
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        try:
            text = _text(path)
        except (BureauError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error)
            text, sheet.unreadable[index] = "", str(cause).removeprefix(str(path)).lstrip(":, ")
        sheet.rows.append([name, text, sheet.unreadable.get(index, "")])
        sheet.places.append(name)
    return sheet
