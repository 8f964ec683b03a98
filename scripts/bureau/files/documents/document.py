"""A document's text, with what is known about its parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

Place = list[int]  # Where something starts and ends in a text. A list, as JSON has no tuples.


@dataclass
class Page:
    text: str = ""
    unsure: list[Place] = field(default_factory=list)  # Words that may have been misread.
    doubt: str = ""  # Why the page's text cannot be trusted, if it cannot.
    error: str = ""  # Why the page could not be read.


@dataclass(frozen=True)
class Scan:
    """A page that only OCR can read."""

    path: Path
    number: int  # Pages are counted from 1.
    has_stamp: bool = False  # A few words of text were stamped on the scan. OCR leaves them out.


Recogniser = Callable[[Sequence[Scan]], list[Page]]


@dataclass
class Document:
    text: str = ""
    pages: list[int] = field(default_factory=list)  # The offset of each page in the text.
    unsure: list[Place] = field(default_factory=list)
    doubt: str = ""
    # An e-invoice's values, each with the path of its element, as in "Invoice/InvoiceLine[2]/ID".
    xml: list[list[str]] = field(default_factory=list)
    is_xml: bool = False  # The text is that of an XML file, so a program wrote its numbers.
    is_scanned: bool = False
    note: str = ""

    def add_page(self, page: Page) -> None:
        self.text += "\n\n" if self.pages else ""
        self.pages.append(start := len(self.text))
        self.text += page.text
        self.unsure += [[start + first, start + last] for first, last in page.unsure]
        self.doubt = self.doubt or page.doubt
