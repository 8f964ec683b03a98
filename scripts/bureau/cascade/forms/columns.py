"""Reading the rows of a table by the columns of its header."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from bureau.cascade.forms.form import OTHER, Form
from bureau.cascade.forms.page import Cell, Line, Page, Token
from bureau.cascade.forms.rows import Row, RowReader
from bureau.cascade.forms.vocabulary import Found
from bureau.cascade.values.fields import NUMERIC
from bureau.cascade.values.spans import spans_in

_MOST_OTHER_WORDS = 4  # The most words that a header cell may have besides its label.
_LEAST_TEXT = 9  # A cell with fewer letters may hold a unit instead of a description.
_LAST_WIDTH = 20


@dataclass(frozen=True)
class Header:
    line: int
    cells: list[Cell]
    names: list[str]  # The column that each cell names, or "".


def _cells(form: Form, table: str, line: Line) -> Iterator[Cell]:
    """Yield a header's cells. Narrow columns may have only one space between their names."""
    named = [
        {*form.headers[table].find(x.text).meanings} & {*form.tables[table]} for x in line.cells
    ]
    for number, cell in enumerate(line.cells):
        is_several = len(named[number].difference(*named[:number], *named[number + 1 :])) > 1
        for word in re.finditer(r"\S+" if is_several else r".+", cell.text):
            yield cell.part(*word.span())


def _column_of(form: Form, table: str, text: str) -> str:
    found = form.headers[table].find(text)
    names = [x for x in found.meanings if x in form.tables[table] and f"!{x}" not in found.meanings]
    if not names or len(found.rest) > _MOST_OTHER_WORDS:
        return ""
    # "VAT rate" is not a price, but "Total VAT" may be an amount with its tax class.
    is_tax = len(found.rest) == 1 and {*form.roles.find(text).meanings} & {*form.included}
    return "" if is_tax and names[0] != form.amount_column(table) else names[0]


def _has_number(page: Page, line: Line) -> bool:
    return any(x.is_number and (len(x.text) > 1 or not page.is_scanned) for x in line.tokens)


def _stacked(form: Form, page: Page, table: str, line: Line) -> list[tuple[Cell, str]]:
    """Return a header's cells with their texts, which may begin in the line above."""
    cells = {cell: cell.text for cell in _cells(form, table, line)}
    above = page.lines[line.number - 1]
    is_upper_half = line.number and not line.is_apart and min(len(above.cells), len(cells)) > 1
    if is_upper_half and not _has_number(page, above):
        for upper in _cells(form, table, above):
            lower = next((x for x in cells if x.distance(upper.left, upper.right) < 0), None)
            cells[lower or upper] = f"{upper.text} {cells[lower]}" if lower else upper.text
    return sorted(cells.items(), key=lambda each: each[0].left)


def _header(form: Form, page: Page, table: str, line: Line) -> Header | None:
    """Return the line as the table's header, if it names two columns and holds no number."""
    whole, columns = form.headers[table].find(line.text), form.tables[table]
    if _has_number(page, line) or not {*whole.meanings} & {*columns}:
        return None
    if len(line.cells) == 1 and form.roles.find(line.text) == Found([OTHER], []):
        return None  # The line gives the number of items, so it is not a header.
    stacked, amount = _stacked(form, page, table, line), form.amount_column(table)
    cells, names = [cell for cell, _ in stacked], [_column_of(form, table, x) for _, x in stacked]
    if len({*names} - {""}) < 2 or len(whole.rest) > 3 * len(cells):
        return None
    # If the table has prices but no amount column, its last price is the amount.
    prices = [n for n, name in enumerate(names) if name and columns[name]["type"] == "money"]
    if amount and amount not in names and prices:
        names[prices[-1]] = amount
    return Header(line.number, cells, names) if not amount or amount in names else None


def headers_of(form: Form, page: Page, table: str) -> dict[int, Header]:
    """Return the table's header on each page, by line number.

    Headers that name far fewer columns are dropped, because they belong to a tax summary.
    """
    found = list(filter(None, (_header(form, page, table, line) for line in page.lines)))
    found = [each for each in found if form.text_column(table) in each.names] or found
    most = max((len({*each.names} - {""}) for each in found), default=0)
    return {each.line: each for each in found if len({*each.names} - {""}) >= most - 1}


class ColumnReader(RowReader):
    has_columns = True

    def __init__(
        self, form: Form, page: Page, table: str, headers: dict[int, Header], choice: int
    ) -> None:
        """Use `choice` to pick among columns of the same name, such as net and gross amounts."""
        super().__init__(form, page, table)
        self._headers = {n: self._with_distinct_names(x, choice) for n, x in headers.items()}

    def _with_distinct_names(self, header: Header, choice: int) -> Header:
        cells, names = header.cells, [""] * len(header.cells)
        ends = [*(cell.left for cell in cells[1:]), cells[-1].right + _LAST_WIDTH]
        for name in {*header.names} - {""}:
            same = [n for n, each in enumerate(header.names) if each == name]
            if self.types[name] == "text":
                names[max(same, key=lambda n: ends[n] - cells[n].left)] = name
            else:
                names[same[min(choice, len(same) - 1)]] = name
        return Header(header.line, cells, names)

    def _placed(self, line: Line) -> Iterator[tuple[str, Token]]:
        """Yield each token with the name of its column, according to the nearest header above."""
        header = self._headers[max(n for n in self._headers if n < line.number)]
        cells, names = header.cells, header.names
        text = names.index(self.text) if self.text and self.text in names else None

        def nearest(left: int, right: int) -> int:
            return min(range(len(cells)), key=lambda n: cells[n].distance(left, right))

        for number, cell in enumerate(line.cells):
            tokens = [each for each in line.tokens if each.cell == number]
            covered = [n for n, x in enumerate(cells) if x.distance(cell.left, cell.right) < 0]
            index = nearest(cell.left, cell.right)
            # A text may extend under the next header, or lie beside its own centred header.
            is_beside = not covered and not names[index] and text in (index - 1, index + 1)
            is_long = sum(len(each.text) for each in tokens if each.is_word) >= _LEAST_TEXT
            for token in tokens:
                own = nearest(*line.columns(token)) if len(covered) > 1 else index
                if text is not None and is_long and (text in covered or is_beside):
                    is_amount = token is tokens[-1] and token.has_cents
                    is_own = token.is_word or is_beside or (own > text and not is_amount)
                    own = text if is_own else own
                yield names[own], token

    def read(self, line: Line) -> Row | None:
        row, cells = Row(Decimal(0), line.number, line.number + 1), defaultdict(list)
        for name, token in self._placed(line):
            cells[name].append(token)
        for name, tokens in cells.items():
            numbers, words = [x for x in tokens if x.is_number], sum(x.is_word for x in tokens)
            if not name:
                row.spare = [each for each in tokens if each.values]
            elif name == self.text:
                row.words = tokens
            elif self.types[name] not in NUMERIC:
                row.others[name] = tokens
            elif numbers and words <= (1 if name == self.amount else 2):
                token = numbers[-1 if name == self.amount else 0]
                row.numbers[name] = token, token.value
        if not self.amount:
            return row if len(row.others) + bool(row.words) > 1 else None
        row.is_counted = self.count in row.numbers or self._has_date(row)
        if self.amount not in row.numbers:
            # A row may have one of several amounts, as a debit or a credit.
            return row if row.numbers and self._has_date(row) else None
        token, row.amount = row.numbers[self.amount]
        if self.factors and row.numbers.keys() >= {*self.factors}:
            count, price = (row.numbers[name][0] for name in self.factors)
            self.multiply(row, [(count, price)], row.spare)
        return row if self.page.is_amount(token) or row.is_multiplied else None

    def _has_date(self, row: Row) -> bool:
        cells = (tokens for name, tokens in row.others.items() if self.types[name] == "date")
        return any(spans_in(" ".join(each.text for each in its), "date") for its in cells)

    def add_text(self, row: Row, line: Line, is_above: bool = False) -> bool:
        words = [token for name, token in self._placed(line) if name == self.text]
        if not is_above and 2 * len(words) < len(line.tokens):
            return False
        row.take_text(line, words, is_above)
        return True
