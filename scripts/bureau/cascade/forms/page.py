"""A text split into lines, cells and tokens, with its numbers parsed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from bureau.cascade.values.currencies import has_three_decimals
from bureau.cascade.values.digits import read_digits
from bureau.cascade.values.locales import compiled
from bureau.cascade.values.readings import COMMA, POINT

_MINUS = "[\u2212\u2013-]"
_DIGITS = r"[0-9]+(?:(?: ?[.,] ?|['\u2019\u00a0\u202f\u2009 ])[0-9]+)*"
_NUMBER = (
    rf"[=:*#~.]*(?P<times>[@xX\u00d7])?(?P<open>\()?(?P<minus>{_MINUS})?"
    rf"(?P<before><<currency>>\.? ?)?(?P<sign>{_MINUS})?"
    rf"(?P<digits>{_DIGITS})(?:[.,]{_MINUS}{{1,2}})?"
    rf"(?P<after> ?<<currency>>)?(?P<close>\))?"
    rf"(?P<trailing>{_MINUS})?(?P<by>[xX\u00d7])?(?P<percent> ?%)?[.,:;*]*"
)
_GROUPED = r"(?<![\w.,/-])[1-9][0-9]{0,2}(?: [0-9]{3})+(?:[.,][0-9]+)?(?![0-9.,]?[0-9])"
# OCR may put a space beside a decimal mark.
_SPLIT = r"(?<![0-9.,])[0-9]+(?:[.,] | [.,] ?)[0-9]{2}(?![0-9.,]?[0-9])"
_LONGEST_LINE = 1000


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int
    cell: int  # The index of its cell in the line.
    whole: tuple[int, int]  # Its start and end, including its currency and punctuation.
    values: tuple[Decimal, ...] = ()  # Its possible numeric values, the likeliest first.
    is_percent: bool = False
    has_times: bool = False  # As in "2x" or "@4.50".
    has_currency: bool = False

    @property
    def is_number(self) -> bool:
        return bool(self.values) and not self.is_percent

    @property
    def value(self) -> Decimal:
        return self.values[0]

    @property
    def has_cents(self) -> bool:
        return bool(re.search(rf"[0-9] ?[.,] ?(?:[0-9]{{2}}(?![0-9])|{_MINUS})", self.text))

    @property
    def is_word(self) -> bool:
        return not self.values and bool(re.search(r"[^\W\d_]{2}", self.text))


@dataclass(frozen=True)
class Cell:
    text: str
    start: int
    left: int  # The character column at which it starts.
    line: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def right(self) -> int:
        return self.left + len(self.text)

    def part(self, start: int, end: int | None = None) -> "Cell":
        return Cell(self.text[start:end], self.start + start, self.left + start, self.line)

    def distance(self, left: int, right: int) -> int:
        """Return the gap to these columns. A negative result is the size of the overlap."""
        return max(self.left, left) - min(self.right, right)


@dataclass(frozen=True)
class Line:
    number: int
    start: int
    cells: list[Cell]
    tokens: list[Token]
    is_apart: bool  # Whether there is an empty line above it.

    @property
    def text(self) -> str:
        return "  ".join(cell.text for cell in self.cells)

    def columns(self, token: Token) -> tuple[int, int]:
        return token.start - self.start, token.end - self.start


def _token(text: str, start: int, cell: int, is_dinar: bool) -> Token:
    token = Token(text, start, start + len(text), cell, (start, start + len(text)))
    if not (found := compiled(_NUMBER).fullmatch(text)):
        return token
    readings = read_digits(re.sub(" ?([.,]) ?", r"\1", found["digits"]))
    values = list(readings.values())
    # Three digits after a separator are thousands, unless the currency has three decimals.
    if len(values) > 1 and is_dinar:
        values.reverse()
    is_negative = any(found[x] for x in ("minus", "sign", "trailing")) or (
        found["open"] and found["close"]
    )
    first = found.start("digits") if not is_negative else len(text) - len(text.lstrip("=:*#~."))
    last = found.end("digits") if not is_negative else len(text.rstrip(".,:;*"))
    return replace(
        token,
        start=start + first,
        end=start + last,
        values=tuple(dict.fromkeys(-each if is_negative and each else each for each in values)),
        is_percent=bool(found["percent"]),
        has_times=bool(found["times"] or found["by"]),
        has_currency=bool(found["before"] or found["after"]),
    )


def _pieces(cell: str, joins_groups: bool, is_scanned: bool) -> Iterator[re.Match[str]]:
    """Yield a cell's words, each number together with its currency and its sign."""
    forms = [*([_GROUPED] if joins_groups else []), *([_SPLIT] if is_scanned else [])]
    digits = "|".join([*forms, r"[0-9][0-9.,'\u2019\u00a0\u202f\u2009]*"])
    number = (
        rf"\(?(?:{_MINUS} ?(?=<<currency>>))?(?:<<currency>>\.? ?)?{_MINUS}?(?:{digits})"
        r"(?: %| ?<<currency>>(?! ?[0-9]))?[^ ]*"
    )
    yield from compiled(rf"{number}|[^ :=]*[:=]+|[^ ]+").finditer(cell)


def decimal_mark(text: str) -> str:
    """Return the decimal convention of the amounts with cents, or "" if it is unclear."""
    marks = Counter(
        re.findall(
            r"(?<![0-9.,/-])[0-9]+(?:[.,][0-9]{3})*([.,])[0-9]{2}(?![0-9.,]?[0-9]| ?%)", text
        )
    )
    return "" if marks[","] == marks["."] else COMMA if marks[","] > marks["."] else POINT


def has_grouping_spaces(text: str) -> bool:
    """Return whether some number seems to have spaces between its thousands."""
    is_money = rf"{_GROUPED}(?:(?<=[.,][0-9]{{2}})| ?<<currency>>|[.,]-)"
    return bool(compiled(rf"{is_money}|(?m:(?:  |\t|: ){_GROUPED}(?:  |\t|\s*$))").search(text))


def lines_of(text: str, joins_groups: bool, is_scanned: bool) -> list[Line]:
    """Split a text into lines of cells and tokens.

    With `joins_groups`, "1 250,00" is read as one number instead of a quantity and a price.
    """
    lines: list[Line] = []
    is_dinar, done = has_three_decimals(text), 0
    for found in re.finditer(r"[^\n\r]*[^\s][^\n\r]*", text):
        cells, tokens = list[Cell](), list[Token]()
        for part in re.finditer(r"[^\s|]+(?:[^\S\t][^\s|]+)*", found[0][:_LONGEST_LINE]):
            start = found.start() + part.start()
            for piece in _pieces(part[0], joins_groups, is_scanned):
                tokens.append(_token(piece[0], start + piece.start(), len(cells), is_dinar))
            cells.append(Cell(part[0], start, part.start(), len(lines)))
        if cells:
            is_apart = text.count("\n", done, found.start()) > 1
            lines.append(Line(len(lines), found.start(), cells, tokens, is_apart))
            done = found.end()
    return lines


class Page:
    """All the lines of a document, across all of its pages."""

    def __init__(self, text: str, joins_groups: bool, is_scanned: bool) -> None:
        self.text, self.is_scanned = text, is_scanned
        self.lines = lines_of(text, joins_groups, is_scanned)
        numbers = ([each for each in line.tokens if each.is_number] for line in self.lines)
        last = [its[-1] for its in numbers if its]
        grouped = sum(len(each.values) > 1 for each in last)
        self.has_cents = sum(each.has_cents for each in last) > grouped
        self.has_groups = grouped > 1  # The amounts are in the thousands and have no cents.

    def is_amount(self, token: Token) -> bool:
        """Return whether a number is written as this document's amounts are, and not as a code."""
        if not token.is_number or re.fullmatch(r"0[0-9]{2,}|[0-9]{10,}", token.text):
            return False
        if self.has_groups and re.fullmatch("[0-9]{7,}", token.text):
            return False
        return token.has_cents or token.has_currency or not self.has_cents or len(token.values) > 1

    def cell_at(self, place: int) -> Cell | None:
        cells = (cell for line in self.lines if line.start <= place for cell in line.cells)
        return next((cell for cell in cells if cell.start <= place < cell.end), None)

    def neighbour(self, cell: Cell, step: int) -> Cell | None:
        """Return the cell in the line above or below that stands in the same columns."""
        for number in (cell.line + step, cell.line + 2 * step):
            cells = self.lines[number].cells if 0 <= number < len(self.lines) else []
            near = min(cells, key=lambda x: x.distance(cell.left, cell.right), default=None)
            if near and near.distance(cell.left, cell.right) < 0:
                return near
        return None
