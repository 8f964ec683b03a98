"""OCR of a page's image with the Tesseract program, which is installed as a system package."""

import io
import math
import os
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple

from bureau.files.documents.document import Page, Scan
from bureau.files.documents.layout import Word, page_of
from bureau.files.errors import BureauError

if TYPE_CHECKING:
    from PIL import Image

REVISION = 1  # Raise it with any change that alters what is read from a page.
MISSING = (
    "it needs OCR, and Tesseract is not installed; install it, as with "
    "`apt install tesseract-ocr` or `brew install tesseract`"
)
_PIXELS = 9_000_000  # A page of A4 at 300 dots an inch.
_SECONDS = 120
# Thresholds on Tesseract's confidence in one word, and on its mean confidence over a page.
_SURE, _LEGIBLE = 80, 55
_SECOND_SCALE = 0.7  # A second reading at another size makes different errors.
_TYPE_SIZE = 1.4  # The font size, as a multiple of a word's height.
_SAME_WORD = 0.75
_ENGLISH = "eng"
# These words are common in letters and bills, and identify the language even without accents.
_COMMON_WORDS = {
    _ENGLISH: "the and of to for with you your thank invoice receipt amount cash tax due please",
    "deu": "der die das und mit von fur bei wir sie rechnung betrag summe mwst menge vielen dank",
    "fra": "le les des du et pour avec vous votre facture montant tva ttc prix merci quantite",
    "nld": "het een van voor met uw wij factuur factuurnummer bedrag btw totaal aantal",
    "spa": "el los las del y con factura fecha importe cantidad precio gracias",
    "por": "do da dos das com nao fatura nota valor quantidade preco obrigado cnpj",
    "ita": "il della di per che fattura importo totale quantita prezzo grazie",
}


def _run(*words: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    # Tesseract's own threads make it slower, so pages are read in parallel instead.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        return subprocess.run(
            ["tesseract", *words],
            input=given,
            capture_output=True,
            env=environment,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise BureauError(f"OCR took more than the limit of {_SECONDS} seconds") from None


@cache
def installed() -> tuple[str, ...]:
    """Return Tesseract's version and then its languages, or nothing if it is not installed."""
    if not shutil.which("tesseract"):
        return ()
    version = _run("--version").stdout.decode(errors="replace").partition("\n")[0]
    return version, *_run("--list-langs").stdout.decode(errors="replace").splitlines()[1:]


def _lacking(language: str) -> str:
    package = language.lower().replace("_", "-")
    remedy = f"install it, as with `apt install tesseract-ocr-{package}`"
    return f"Tesseract lacks the language {language}; {remedy}"


def require_languages(languages: str) -> None:
    if not installed():
        raise BureauError(f"--ocr-language: {MISSING}")
    for language in languages.split("+"):
        if language not in installed()[1:]:
            raise BureauError(f"{_lacking(language)}. It has {', '.join(installed()[1:])}")


def _as_file(image: "Image.Image") -> bytes:
    image.save(file := io.BytesIO(), "PPM")
    return file.getvalue()


class _Read(NamedTuple):
    """A word as Tesseract gives it."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    confidence: float

    def overlap(self, other: "_Read") -> float:
        """Return the share of the two words' joint width that both cover, if they are in line."""
        if not other.top < (self.top + self.bottom) / 2 < other.bottom:
            return 0
        shared = min(self.right, other.right) - max(self.left, other.left)
        return shared / max(1, max(self.right, other.right) - min(self.left, other.left))


Lines = list[list[_Read]]


def _read(image: "Image.Image", languages: str, scale: float = 1) -> Lines:
    if scale != 1:
        image = image.resize((math.ceil(image.width * scale), math.ceil(image.height * scale)))
    # Reading the page as one block (--psm 6) keeps each table row on one line.
    options = ("-l", languages, "--psm", "6", "--dpi", "300", "-c", "tessedit_create_tsv=1")
    done = _run("stdin", "stdout", *options, given=_as_file(image))
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise BureauError(f"Tesseract failed: {cause}")
    lines = defaultdict(list)
    for row in done.stdout.decode(errors="replace").split("\n")[1:]:
        *numbers, text = row.split("\t")
        # Tesseract reads a table's vertical lines as bars.
        if text := text.strip().strip("|"):
            left, top, width, height = (float(each) / scale for each in numbers[6:10])
            word = _Read(text, left, top, left + width, top + height, float(numbers[10]))
            lines[tuple(numbers[2:5])].append(word)
    return list(lines.values())


def _confidence(lines: Lines) -> float:
    return fmean([word.confidence for line in lines for word in line] or [0])


def _has_unsure_number(lines: Lines) -> bool:
    return any(w.confidence < _SURE and re.search("[0-9]", w.text) for its in lines for w in its)


def _surer(first: Lines, second: Lines) -> Lines:
    """Take each word from the more confident of two readings, and mark it unsure if they differ."""
    others = [word for line in second for word in line]

    def chosen(word: _Read) -> _Read:
        other = next((each for each in others if word.overlap(each) > _SAME_WORD), word)
        best = max(word, other, key=lambda each: each.confidence)
        return best if word.text == other.text else best._replace(confidence=0)

    return [list(map(chosen, line)) for line in first]


def _page(lines: Lines) -> Page:
    usual = median([each.bottom - each.top for line in lines for each in line] or [0])

    def placed(line: list[_Read]) -> Iterator[Word]:
        # A word's own box depends on its ascenders and descenders, so use the line's median.
        size = _TYPE_SIZE * max(usual, median(each.bottom - each.top for each in line))
        baseline = median(each.bottom for each in line)
        for text, left, _, right, _, confidence in line:
            letter = (right - left) / len(text)
            yield Word(text, left, right, baseline, size, confidence < _SURE, letter)

    return page_of([list(placed(line)) for line in lines])


def _upright(image: "Image.Image", languages: str) -> tuple["Image.Image", Lines]:
    lines = _read(image, languages)
    if _confidence(lines) < _LEGIBLE and "osd" in installed():
        options = ("--psm", "0", "--dpi", "300", "-c", "min_characters_to_try=10")
        said = _run("stdin", "stdout", *options, given=_as_file(image)).stdout
        if angle := re.search(rb"Rotate: (90|180|270)", said):
            from bureau.files.documents.cleaning import cleaned

            turned = cleaned(image.rotate(-int(angle[1]), expand=True))
            if _confidence(again := _read(turned, languages)) > _confidence(lines):
                return turned, again
    return image, lines


def _language_of(lines: Lines) -> str:
    words = {word.text.lower().strip(".,:") for line in lines for word in line}
    counts = Counter({name: len(words & {*its.split()}) for name, its in _COMMON_WORDS.items()})
    [(language, count)] = counts.most_common(1)
    return language if count >= 3 else _ENGLISH


def recognise(scan: Scan, languages: str = "") -> Page:
    """Read a page by OCR. Without `languages`, detect the language from a first pass in English."""
    # Imported here, because these are slow to import and a rerun reads no images.
    from bureau.files.documents.cleaning import cleaned
    from bureau.files.documents.pictures import picture_of

    if not installed():
        return Page(error=MISSING)
    if not languages and _ENGLISH not in installed():
        return Page(error=_lacking(_ENGLISH))
    try:
        picture = picture_of(scan.path, scan.number, _PIXELS, scan.has_stamp)
        image, lines = _upright(cleaned(picture), languages or _ENGLISH)
        wanted = languages or _language_of(lines)
        is_lacking = not languages and wanted not in installed()
        if not languages and wanted != _ENGLISH and not is_lacking:
            lines = _read(image, wanted)
        if _has_unsure_number(lines):
            lines = _surer(lines, _read(image, _ENGLISH if is_lacking else wanted, _SECOND_SCALE))
    except BureauError as error:
        return Page(error=str(error))
    page = _page(lines)
    page.doubt = f"it was read as English, as {_lacking(wanted)}" if is_lacking else ""
    return page


def recognise_all(scans: Sequence[Scan]) -> list[Page]:
    return list(map(recognise, scans))
