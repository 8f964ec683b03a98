"""A Word file's text, with its tables, text boxes, headers and footers."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bureau.files.documents.html import aligned
from bureau.files.documents.inline import lowered, raised, with_level_cents
from bureau.files.errors import BureauError
from bureau.files.text import require_unpacked_limit

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {"tab": "  ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted and moved text, settings, and the copy of a text box that is kept for old programs.
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sectPr", "Fallback"}


def _setting(element: Any, path: str) -> str:
    found = element.find("/".join(_W + each for each in path.split("/")))
    return "" if found is None else str(found.get(f"{_W}val", "true"))


def _cells(row: Any) -> Iterator[str]:
    for cell in row.iter(f"{_W}tc"):
        if next(cell.iterancestors(f"{_W}tr")) is row:
            yield with_level_cents(_text(cell)).strip("\n")
            yield from [""] * (min(int(_setting(cell, "tcPr/gridSpan") or 1), 63) - 1)


def _text(element: Any) -> str:
    tag = str(element.tag).rpartition("}")[2]
    if tag in _UNSEEN or any(
        _setting(element, f"rPr/{x}") in ("true", "1") for x in ("vanish", "strike")
    ):
        return ""
    if tag == "t":
        return str(element.text or "")
    if tag == "tbl":
        rows = (
            row for row in element.iter(f"{_W}tr") if next(row.iterancestors(f"{_W}tbl")) is element
        )
        return aligned([list(_cells(row)) for row in rows]) + "\n"
    text = _MARKS.get(tag) or "".join(map(_text, element))
    if tag == "r" and (level := _setting(element, "rPr/vertAlign")).endswith("script"):
        return raised(text) if level == "superscript" else lowered(text)
    return f"{text}\n" if tag == "p" else text


def read(path: Path) -> str:
    import docx  # Imported here, because it is slow to import and most folders have no Word file.

    try:
        with zipfile.ZipFile(path) as archive:
            require_unpacked_limit(path, sum(member.file_size for member in archive.infolist()))
        document = docx.Document(str(path))
        margins = {
            kind: [
                _text(each.target_part.element)
                for each in document.part.rels.values()
                if each.reltype.endswith(kind)
            ]
            for kind in ("/header", "/footer")
        }
        parts = [*margins["/header"], _text(document.element), *margins["/footer"]]
    except BureauError:
        raise
    except Exception:  # A damaged file can fail in the zip, the XML or any part.
        raise BureauError("the Word file is damaged, or locked with a password") from None
    texts = dict.fromkeys(part.strip("\n") for part in parts if part.strip())
    return with_level_cents("\n\n".join(texts))
