"""Extract the words of each PDF page with their positions, and detect scanned pages."""

import ctypes
import logging
import math
import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from PIL import Image

from bureau.files.documents.document import Page, Scan
from bureau.files.documents.inline import lowered, raised, with_level_cents
from bureau.files.documents.layout import Word, lines_of, page_of
from bureau.files.errors import BureauError

MOST_PAGES = 1000
_MOST_XML_BYTES = 16 << 20
_UNREADABLE = "the PDF is damaged, or locked with a password"
_UNKNOWN = "\ufffd"
_MOST_UNKNOWN = 0.1  # A page with a larger share of undecodable letters is read by OCR.
# A page is a scan if pictures cover this share of it, and it has fewer letters than this.
_SCANS = ((0.7, 500), (0.15, 120))
_STAMP_LINES = 2
# These are multiples of the font size.
_WORD_GAP, _OVERPRINT, _SHIFT, _SMALLER = 0.15, 0.12, 0.1, 0.85
_LOCK = threading.RLock()  # PDFium serves one thread at a time.


@dataclass(frozen=True)
class _Letter:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    turn: int  # In quarters of a circle.


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        with _LOCK, path.open("rb") as file, closing(pdfium.PdfDocument(file)) as document:
            if len(document) > MOST_PAGES:
                raise BureauError(f"the PDF is past the limit of {MOST_PAGES:,} pages; split it")
            yield document
    except pdfium.PdfiumError:
        raise BureauError(_UNREADABLE) from None


def _character(text_page: Any, index: int) -> str:
    code = raw.FPDFText_GetUnicode(text_page, index)
    if raw.FPDFText_IsHyphen(text_page, index) == 1:
        return "-"
    if 0xD800 <= code < 0xDC00:  # A high surrogate, whose low surrogate comes next.
        low = raw.FPDFText_GetUnicode(text_page, index + 1)
        code = 0x10000 + ((code - 0xD800) << 10) + low - 0xDC00
    elif 0xDC00 <= code < 0xE000:
        return ""
    if not 0 < code < 0x110000 or raw.FPDFText_HasUnicodeMapError(text_page, index) == 1:
        return _UNKNOWN
    is_unknown = unicodedata.category(text := chr(code)) in ("Cc", "Co", "Cs") and text != "\t"
    is_ligature = 0xFB00 <= code < 0xFF00
    return _UNKNOWN if is_unknown else unicodedata.normalize("NFKC", text) if is_ligature else text


def _letters(page: Any) -> Iterator[_Letter]:
    """Yield the visible letters, each placed as if its line ran from left to right."""
    x, y, box, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
    left, bottom, right, top = page.get_bbox()
    with closing(page.get_textpage()) as wrapped:
        for index in range(raw.FPDFText_CountChars(text_page := wrapped.raw)):
            if raw.FPDFText_IsGenerated(text_page, index) == 1:
                continue
            # Invisible text comes from an earlier OCR, which gives no confidences, so skip it.
            mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text_page, index))
            raw.FPDFText_GetCharOrigin(text_page, index, x, y)
            is_on_page = left - 1 <= x.value <= right and bottom - 1 <= y.value <= top
            if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or not is_on_page:
                continue
            raw.FPDFText_GetLooseCharBox(text_page, index, box)
            raw.FPDFText_GetMatrix(text_page, index, matrix)
            size = abs(raw.FPDFText_GetFontSize(text_page, index)) * math.hypot(matrix.c, matrix.d)
            quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
            # Text at a slant is a watermark, and would be scattered over the lines that it crosses.
            if abs(quarters - round(quarters)) > 0.1 or not (text := _character(text_page, index)):
                continue
            place = (
                (box.left, box.right, -y.value),
                (box.bottom, box.top, x.value),
                (-box.right, -box.left, y.value),
                (-box.top, -box.bottom, -x.value),
            )[turn := round(quarters) % 4]
            yield _Letter(text, *place, size or 1, turn)


def _runs(letters: list[_Letter]) -> Iterator[list[_Letter]]:
    """Yield the runs of letters that touch on one baseline.

    Some PDFs imitate bold by drawing each letter twice, so such duplicates are dropped.
    """
    by_baseline = defaultdict(list)
    level = -math.inf
    for letter in sorted(letters, key=lambda each: each.baseline):
        level = level if letter.baseline - level < _SHIFT * letter.size else letter.baseline
        by_baseline[level].append(letter)
    for line in by_baseline.values():
        run: list[_Letter] = []
        for letter in sorted(line, key=lambda each: each.left):
            last = run[-1] if run else letter
            reach = min(_OVERPRINT * letter.size, (letter.right - letter.left) / 2)
            if run and letter.text == last.text and letter.left - last.left < reach:
                continue
            is_space = letter.text.isspace()
            if is_space and letter.left < (last.left + last.right) / 2:
                continue  # It pads another cell, and lies under this word.
            if run and (is_space or letter.left - last.right > _WORD_GAP * letter.size):
                yield run
                run = []
            run += [] if is_space else [letter]
        yield from filter(None, [run])


def _word(run: list[_Letter]) -> Word:
    letters = [letter.text for letter in run]
    is_reversed = any(unicodedata.bidirectional(each[0]) in ("R", "AL") for each in letters)
    text = "".join(letters)
    if is_reversed:  # Digits run from left to right in any script.
        text = re.sub(r"[0-9]+(?:[.,][0-9]+)*", lambda x: x[0][::-1], "".join(reversed(letters)))
    width, size = run[0].right - run[0].left, max(letter.size for letter in run)
    is_even = abs(width / size - 0.6) < 0.01  # The font is monospaced, as Courier is.
    place = run[0].left, run[-1].right, run[0].baseline, size
    return Word(unicodedata.normalize("NFC", text), *place, _UNKNOWN in text, width * is_even)


def _words(letters: list[_Letter]) -> list[Word]:
    """Return the words, with each superscript or subscript joined to the word before it."""
    words: list[Word] = []
    ending: dict[int, list[int]] = defaultdict(list)  # The words that end at each point.
    for word in sorted(map(_word, _runs(letters)), key=lambda each: each.left):
        for index in (i for x in range(-4, 3) for i in ending[round(word.left) + x]):
            base = words[index]
            rise, gap = (base.baseline - word.baseline) / base.size, word.left - base.right
            is_beside = abs(gap) < 0.25 * base.size and -0.4 < rise < 0.7
            if is_beside and (word.size < _SMALLER * base.size or word.text in "$€£"):
                shifted = raised if rise > _SHIFT else lowered if rise < -_SHIFT else str
                text = with_level_cents(base.text + shifted(word.text))
                words[index] = replace(base, text=text, right=word.right)
                break
            if base.text in "$€£" and abs(gap) < 0.25 * word.size and -0.7 < rise < 0:
                words[index] = replace(word, text=base.text + word.text, left=base.left)
                break
        else:
            index = len(words)
            words.append(word)
        ending[round(word.right)].append(index)
    return words


def _picture_share(page: Any) -> float:
    width, height = page.get_size()
    area = 0.0
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        matrix, holder = picture.get_matrix(), picture.container
        while holder:
            matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
        area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
    return float(area / max(1, width * height))


def _page(path: Path, number: int, page: Any) -> Page | Scan:
    letters = list(_letters(page))
    shown = [letter for letter in letters if not letter.text.isspace()]
    unknown = sum(letter.text == _UNKNOWN for letter in shown)
    if unknown > _MOST_UNKNOWN * len(shown) or (not shown and raw.FPDFPage_CountObjects(page)):
        return Scan(path, number)
    read, share = Page(), _picture_share(page)
    for turn, _ in Counter(letter.turn for letter in shown).most_common():
        part = page_of(lines_of(_words([each for each in letters if each.turn == turn])))
        read.text += "\n\n" if read.text else ""
        read.unsure += [[len(read.text) + each for each in place] for place in part.unsure]
        read.text += part.text
    if any(share >= least and len(shown) < most for least, most in _SCANS):
        lines = sum(map(bool, read.text.split("\n")))
        return Scan(path, number, has_stamp=lines <= _STAMP_LINES and share >= _SCANS[0][0])
    return read


def filled_fields(page: Any) -> Iterator[str]:
    """Yield what was typed into a form, each value after its field's name."""
    for widget in (each.get_object() for each in page.annotations or []):
        field = widget if "/T" in widget else widget.get("/Parent", widget).get_object()
        value = field["/V"] if "/V" in field else ""  # noqa: SIM401 (`get` resolves no reference)
        if widget.get("/Subtype") != "/Widget" or not isinstance(value, str | list):
            continue
        text = ", ".join(map(str, value)) if isinstance(value, list) else value
        if text.strip() and text != "/Off":
            name = next((field[key] for key in ("/TU", "/T") if key in field), "")
            yield f"{str(name).rstrip(': ')}: {text.removeprefix('/')}"


def _add_forms(path: Path, pages: list[Page | Scan]) -> None:
    # Imported here, because it is slow to import and few PDFs are forms.
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        filled = [list(dict.fromkeys(filled_fields(page))) for page in PdfReader(path).pages]
    except Exception:  # A damaged PDF can fail in any part of the parser.
        raise BureauError(_UNREADABLE) from None
    for page, lines in zip(pages, filled, strict=False):
        if isinstance(page, Page):
            page.text = "\n".join([page.text, *lines]).encode(errors="replace").decode()


def _attached_xml(document: Any) -> Iterator[bytes]:
    for index in range(document.count_attachments()):
        attachment, size = document.get_attachment(index), ctypes.c_ulong()
        if attachment.get_name().lower().endswith(".xml"):
            raw.FPDFAttachment_GetFile(attachment, None, 0, size)
            if 0 < size.value <= _MOST_XML_BYTES:
                yield bytes(attachment.get_data())


def read(path: Path) -> tuple[list[Page | Scan], list[bytes]]:
    """Return the pages, and the XML files that are attached."""
    pages, has_fields = [], False
    with opened(path) as document:
        for number in range(1, len(document) + 1):
            with closing(document[number - 1]) as page:
                pages.append(_page(path, number, page))
                has_fields = has_fields or _has_fields(page)
        attached = list(_attached_xml(document))
    if has_fields:
        _add_forms(path, pages)
    return pages, attached


def _has_fields(page: Any) -> bool:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        kind = raw.FPDFAnnot_GetSubtype(annotation := raw.FPDFPage_GetAnnot(page, index))
        raw.FPDFPage_CloseAnnot(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            return True
    return False


def render(path: Path, number: int, most_pixels: int, without_text: bool = False) -> Image.Image:
    """Return a page's picture at 300 dots an inch, or as near to that as `most_pixels` allows."""
    with opened(path) as document:
        document.init_forms()
        with closing(document[number - 1]) as page:
            for each in list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT])) if without_text else []:
                raw.FPDFTextObj_SetTextRenderMode(each, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
            scale = min(300 / 72, math.sqrt(most_pixels / max(1, math.prod(page.get_size()))))
            picture: Image.Image = page.render(scale).to_pil().convert("RGB")
            return picture
