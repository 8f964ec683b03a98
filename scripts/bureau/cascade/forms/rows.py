"""A table's row, and the base class of the readers that parse one from a line."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import permutations, product

from bureau.cascade.forms.form import Form
from bureau.cascade.forms.page import Line, Page, Token
from bureau.cascade.forms.sums import is_product

_MOST_NUMBERS = 8


@dataclass
class Row:
    amount: Decimal
    first: int  # The row covers the lines from `first` up to, but not including, `end`.
    end: int
    numbers: dict[str, tuple[Token, Decimal]] = field(default_factory=dict)
    words: list[Token] = field(default_factory=list)  # The words of its first text column.
    # The tokens of its other non-numeric columns.
    others: dict[str, list[Token]] = field(default_factory=dict)
    spare: list[Token] = field(default_factory=list)  # Numbers in no column, such as a discount.
    is_counted: bool = False  # It has a quantity or a date, so it is not a sum or a discount.
    is_multiplied: bool = False  # Its quantity times its price equals its amount.
    is_below_its_text: bool = False
    is_above_its_text: bool = False
    is_labelled: bool = False  # Its whole text is the label of a sum or a charge.
    # A second line was added to its text, with no columns to confirm that.
    is_wrapped: bool = False

    def take_text(self, line: Line, words: list[Token], is_above: bool) -> None:
        self.words = [*words, *self.words] if is_above else [*self.words, *words]
        self.first, self.end = min(self.first, line.number), max(self.end, line.number + 1)


def factor_pairs(tokens: Sequence[Token]) -> Iterator[tuple[Token, Token]]:
    """Yield each possible quantity and price, those nearest to the end of the line first."""
    numbers = [each for each in reversed(tokens) if each.is_number][:_MOST_NUMBERS]
    for price, count in permutations(numbers, 2):
        if (count.start < price.start or count.has_times) and not count.has_currency:
            yield count, price


class RowReader(ABC):
    has_columns: bool

    def __init__(self, form: Form, page: Page, table: str) -> None:
        self.page = page
        self.types: dict[str, str] = {name: x["type"] for name, x in form.tables[table].items()}
        self.amount, self.text = form.amount_column(table), form.text_column(table)
        self.factors: list[str] = []  # The columns of the quantity and the price.
        if (check := form.product_in(table)) and check.result == self.amount:
            names = (term.name for term in check.terms)
            self.factors = sorted(names, key=lambda name: self.types[name] == "money")
        counts = [name for name, x in self.types.items() if x == "number" and name != self.amount]
        self.count = next(iter(self.factors + counts), "")

    @abstractmethod
    def read(self, line: Line) -> Row | None: ...

    @abstractmethod
    def add_text(self, row: Row, line: Line, is_above: bool = False) -> bool:
        """Add a wrapped line to the row's text, and return whether the line was accepted."""

    def starts_row(self, line: Line) -> bool:
        """Return whether the line plainly begins a row, whether or not it has the amount."""
        return False

    def finish(self, rows: list[Row]) -> None:
        """Make the corrections that depend on seeing all of the rows."""
        return

    def multiply(
        self, row: Row, pairs: Iterable[tuple[Token, Token]], spare: Sequence[Token] = ()
    ) -> bool:
        """Set the first quantity and price whose product is the row's amount, if there is one.

        A `spare` number is tried as a discount or a tax only if no pair matches without it.
        """
        for adjusting, pair in product(([], spare), pairs) if self.factors else ():
            rest = [each for each in adjusting if each not in pair]
            rates = [each.value for each in rest if abs(each.value) <= 100]
            amounts = [each.value for each in rest if each.is_number]
            for count, price in product(reversed(pair[0].values), pair[1].values):
                if count and is_product(count, price, row.amount, rates, amounts):
                    row.numbers[self.factors[0]] = pair[0], count
                    row.numbers[self.factors[1]] = pair[1], price
                    row.spare, row.is_counted, row.is_multiplied = rest, True, True
                    return True
        return False

    def add_factors(self, row: Row, line: Line) -> bool:
        """Take the quantity and the price from a line of their own, as in "2 x 4.50"."""
        numbers = [each for each in line.tokens if each.is_number]
        words = sum(len(each.text) > 3 for each in line.tokens if each.is_word)
        if len(numbers) != 2 or words > 1 or row.is_multiplied:
            return False
        return self.multiply(row, factor_pairs(numbers))

    def are_factors_of_next(self, line: Line) -> bool:
        below = self.page.lines[line.number + 1 :][:1]
        return any((row := self.read(each)) and self.add_factors(row, line) for each in below)
