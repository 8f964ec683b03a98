"""What a section of the report is made of. The template escapes every text in these."""

from dataclasses import dataclass, field
from urllib.parse import urlencode


def link(**filters: object) -> str:
    """To the rows that pass these filters. A list stands for any of its values."""
    return f"#{urlencode(filters, doseq=True)}"


def count_cell(number: int, **filters: object) -> "Cell":
    return Cell(f"{number:,}", link(**filters) if number else "")


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}%".replace(".0%", "%")


@dataclass(frozen=True)
class Cell:
    text: str
    link: str = ""
    bar: float | None = None  # A share that is drawn beside the text.


@dataclass(frozen=True)
class Table:
    caption: str
    rows: list[dict[str, Cell]]  # By column.
    is_folded: bool = False

    def columns(self) -> list[str]:
        """Those that any row fills."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [n for n in names if any(n in row and row[n].text for row in self.rows)]


@dataclass(frozen=True)
class Plot:
    caption: str
    svg: str = ""  # Matplotlib's, which has escaped its texts.
    png: str = ""  # In base 64.
    link: str = ""


@dataclass
class Section:
    title: str
    headlines: dict[str, Cell] = field(default_factory=dict)  # By what each counts.
    verdict: str = ""
    is_good: bool = False  # The verdict is a promise.
    statements: list[str] = field(default_factory=list)  # These stand above the notes, and larger.
    notes: list[str] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
