"""Read a document by its suffix. This takes two steps, so that OCR can run between them."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bureau.files.documents import html, mail, word, xml
from bureau.files.documents.document import Document, Page, Scan
from bureau.files.documents.kinds import HTML, IMAGES, SUFFIXES
from bureau.files.errors import BureauError
from bureau.files.records import digest
from bureau.files.sheets.sheet import MOST_TEXT_CHARACTERS
from bureau.files.text import MOST_MIB, decode, encoding_notes

MOST_SCANNED_PAGES = 50
# The digest is spelt in letters, so that no extraction rule mistakes it for a value.
_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")


@dataclass
class Opened:
    """A document whose scanned pages have not been read yet."""

    document: Document = field(default_factory=Document)
    pages: list[Page | Scan] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Notes about the file's encoding.

    @property
    def scans(self) -> list[Scan]:
        return [each for each in self.pages if isinstance(each, Scan)]


def _pdf(path: Path) -> Opened:
    # Imported here, because it is slow to import and many folders have no PDF.
    from bureau.files.documents import pdf

    pages, attached = pdf.read(path)
    opened = Opened(pages=pages)
    beside = [each for x in (".xml", ".XML") if (each := path.with_suffix(x)).is_file()]
    for content in attached:
        try:
            opened.document.xml = opened.document.xml or xml.read(content).xml
        except BureauError:
            opened.document.doubt = "the XML that is attached to it cannot be read"
    for other in beside[:1] if not opened.document.xml else []:
        with suppress(BureauError, OSError):  # That file's own row gives the cause.
            opened.document.xml = open_document(other, "").document.xml
        if opened.document.xml:
            opened.document.note = f"the same invoice as {other.name}; book only one of them"
    return opened


def open_document(path: Path, encoding: str) -> Opened:
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise BureauError(f"not a {', '.join(SUFFIXES)} file")
    if path.stat().st_size > MOST_MIB << 20:
        raise BureauError(f"larger than the limit of {MOST_MIB} MiB")
    if suffix == ".pdf":
        opened = _pdf(path)
    elif suffix in IMAGES:
        # Imported here, because it is slow to import.
        from bureau.files.documents.pictures import page_count

        opened = Opened(pages=[Scan(path, n + 1) for n in range(page_count(path))])
    elif suffix == ".xml":
        opened = Opened(xml.read(path.read_bytes()))
    elif suffix == ".eml":
        opened = Opened(mail.read(path))
    elif suffix == ".docx":
        opened = Opened(Document(word.read(path)))
    else:
        text, encoding = decode(path, encoding)
        text = html.text_of(text) if suffix in HTML else text
        opened = Opened(Document(text), notes=encoding_notes(encoding))
    if len(opened.scans) > MOST_SCANNED_PAGES:
        raise BureauError(
            f"it has {len(opened.scans):,} scanned pages, and the limit is {MOST_SCANNED_PAGES}; "
            "split it"
        )
    return opened


def finished(opened: Opened, recognised: dict[Scan, Page]) -> Document:
    document = opened.document
    document.is_scanned = bool(opened.scans)
    for number, each in enumerate(opened.pages, 1):
        page = recognised[each] if isinstance(each, Scan) else each
        if page.error:
            raise BureauError(
                f"page {number}: {page.error}" if len(opened.pages) > 1 else page.error
            )
        document.add_page(page)
    if opened.pages and document.xml:
        # A row is identified by its text, and the same pages may come with different XML.
        document.text += f"\n\n[e-invoice {digest(document.xml)[:12].translate(_AS_LETTERS)}]"
    if opened.pages and not document.text.strip():
        raise BureauError("its text cannot be read, and OCR found none in the scan of its pages")
    if len(document.text) > MOST_TEXT_CHARACTERS:
        raise BureauError(f"the text is past the limit of {MOST_TEXT_CHARACTERS:,} characters")
    return document
