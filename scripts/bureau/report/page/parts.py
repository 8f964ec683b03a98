"""The building blocks of a report section. The template escapes all of their text."""

from dataclasses import dataclass, field
from urllib.parse import urlencode


def link(**filters: object) -> str:
    """Return a link to the rows that match these filters. A list matches any of its values."""
    return f"#{urlencode(filters, doseq=True)}"


def count_cell(number: int, **filters: object) -> "Cell":
    return Cell(f"{number:,}", link(**filters) if number else "")


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}%".replace(".0%", "%")


@dataclass(frozen=True)
class Cell:
    text: str
    link: str = ""
    bar: float | None = None  # A proportion, drawn as a bar beside the text.


@dataclass(frozen=True)
class Table:
    caption: str
    rows: list[dict[str, Cell]]  # Each row maps column names to cells.
    is_folded: bool = False

    def columns(self) -> list[str]:
        """Return the names of the columns that have text in at least one row."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [n for n in names if any(n in row and row[n].text for row in self.rows)]


@dataclass(frozen=True)
class Plot:
    caption: str
    svg: str = ""  # Produced by Matplotlib, which has already escaped its text.
    png: str = ""  # Encoded in base64.
    link: str = ""


@dataclass
class Section:
    title: str
    headlines: dict[str, Cell] = field(default_factory=dict)  # Keyed by caption.
    verdict: str = ""
    is_good: bool = False  # Whether the verdict is good news, such as a promise.
    statements: list[str] = field(default_factory=list)  # Shown above the notes, in larger type.
    notes: list[str] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
