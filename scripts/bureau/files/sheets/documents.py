"""A folder of text, XML and PDF files, as a table with one row for each."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import MOST_TEXT_CHARACTERS, Sheet, require_row_limit
from bureau.files.text import MOST_MIB, decode, encoding_notes

_SUFFIXES = (".txt", ".md", ".xml", ".pdf")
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


def _filled_fields(page: Any) -> Iterator[str]:
    """What was typed into a form is not in the page's text. Each value follows its field's name."""
    for widget in (each.get_object() for each in page.annotations or []):
        field = widget if "/T" in widget else widget.get("/Parent", widget).get_object()
        value = field["/V"] if "/V" in field else ""  # noqa: SIM401 (`get` resolves no reference)
        if widget.get("/Subtype") != "/Widget" or not isinstance(value, str | list):
            continue
        text = ", ".join(map(str, value)) if isinstance(value, list) else value
        if text.strip() and text != "/Off":
            name = next((field[key] for key in ("/TU", "/T") if key in field), "")
            yield f"{str(name).rstrip(': ')}: {text.removeprefix('/')}"


def _page_text(page: Any) -> str:
    return "\n".join([page.extract_text(), *dict.fromkeys(_filled_fields(page))])


def _pdf(path: Path) -> str:
    from pypdf import PdfReader  # Late: slow to import, and most folders have no PDF.

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = [(_page_text(page), page) for page in PdfReader(path).pages]
        scans = [n for n, (text, page) in enumerate(pages, 1) if not text.strip() and page.images]
    except Exception:  # A damaged PDF can fail in any part of the parser.
        raise BureauError("the PDF is damaged, or locked with a password") from None
    text = "\n".join(text for text, _ in pages)
    if not text.strip():
        raise BureauError("the PDF has no text; if it is a scan, run OCR on it first")
    if scans:
        raise BureauError(f"page {scans[0]} is a scan with no text; run OCR on it first")
    return text.encode(errors="replace").decode()


def _text(path: Path, encoding: str) -> tuple[str, list[str]]:
    """With a note on its encoding."""
    if (suffix := path.suffix.lower()) not in _SUFFIXES:
        raise BureauError(f"not a {', '.join(_SUFFIXES)} file")
    if path.stat().st_size > MOST_MIB << 20:
        raise BureauError(f"larger than the limit of {MOST_MIB} MiB")
    if suffix in (".xml", ".pdf"):
        text, notes = _xml(path) if suffix == ".xml" else _pdf(path), []
    else:
        text, encoding = decode(path, encoding)
        notes = encoding_notes(encoding)
    if len(text) > MOST_TEXT_CHARACTERS:
        raise BureauError(f"the text is past the limit of {MOST_TEXT_CHARACTERS:,} characters")
    return text, notes


def read(folder: Path, encoding: str) -> Sheet:
    """One file that cannot be read does not stop the others: its row says why."""
    paths = files_in(folder)
    require_row_limit(folder, len(paths))
    if not any(path.suffix.lower() in _SUFFIXES for path in paths):
        raise BureauError(f"{folder}: has no {', '.join(_SUFFIXES)} file")
    sheet = Sheet(str(folder), ["file", "text", "note"], [], is_folder=True)
    noted: dict[str, list[str]] = {}
    for index, path in enumerate(paths):
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        try:
            text, notes = _text(path, encoding)
        except (BureauError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error)
            sheet.unreadable[index] = str(cause).removeprefix(str(path)).lstrip(":, ")
            text, notes = "", []
        for note in notes:
            noted.setdefault(note, []).append(name)
        if path.suffix.lower() == ".xml":
            sheet.xml_rows.add(index)
        sheet.rows.append([name, text, sheet.unreadable.get(index, "")])
        sheet.places.append(name)
    for note, (name, *others) in noted.items():
        sheet.notes.append(name + f" and {len(others):,} more" * bool(others) + f": {note}")
    return sheet
