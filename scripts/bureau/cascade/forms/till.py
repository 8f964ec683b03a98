"""Reading rows that have no columns, as on a till receipt, by the order of their numbers."""

import re

from bureau.cascade.forms.page import Line, Token
from bureau.cascade.forms.rows import Row, RowReader, factor_pairs

_TIMES = re.compile(r"(?i)[x\u00d7@*à]|pcs?\.?|stk?\.?|ea\.?")
_UNIT = re.compile(r"(?i)(?:kg|gr|lbs?|oz|ltr?|ml|pkt|box|set|unit|units|stück|std|hrs?)\.?")
_CODE = re.compile(r"[0-9]{6,}|[0-9]{3,}-")  # An article's number.
_MOST_COUNT = 1000  # A larger number is taken for a code, unless a product confirms it.
_LONGEST_CLASS, _LONGEST_UNIT = 3, 6  # In letters.


def _is_count(token: Token) -> bool:
    if not token.is_number or token.has_currency or len(token.values) > 1:
        return False
    return 0 < token.value < _MOST_COUNT and token.value == int(token.value)


def _is_price(token: Token) -> bool:
    return token.is_number and (token.has_times or token.has_cents or len(token.values) > 1)


def _text_end(tokens: list[Token]) -> int:
    """Return where the words end, and the numbers with their units and signs begin."""
    end = len(tokens)
    while end:
        last, is_between = tokens[end - 1], any(each.is_number for each in tokens[end:])
        is_unit = end > 1 and tokens[end - 2].is_number and len(last.text) <= _LONGEST_UNIT
        if is_unit and not any(each.is_word for each in tokens[: end - 1]):
            is_unit = bool(_UNIT.fullmatch(last.text))  # In "2 Tea 3.00", the word is the name.
        if last.is_word and not _TIMES.fullmatch(last.text) and not (is_unit and is_between):
            break
        end -= 1
    return end


def _trimmed(tokens: list[Token]) -> list[Token]:
    while tokens and (_TIMES.fullmatch(tokens[0].text) or _CODE.fullmatch(tokens[0].text)):
        tokens = tokens[1:]
    while tokens and re.fullmatch(r"[x\u00d7@*:.=]+|[0-9]{7,}", tokens[-1].text):
        tokens = tokens[:-1]
    return tokens if any(re.search(r"[^\W\d]", x.text) and not x.values for x in tokens) else []


class TillReader(RowReader):
    has_columns = False

    def starts_row(self, line: Line) -> bool:
        return _is_count(line.tokens[0]) and any(each.is_word for each in line.tokens)

    def _guess_factors(self, row: Row, lead: list[Token], tail: list[Token]) -> None:
        """Guess the quantity and price from their positions, when no product matches."""
        counts = lead or list(filter(_is_count, tail[-1:]))
        prices = [each for each in tail[-1:] if _is_price(each) and each not in counts]
        counts += list(filter(_is_count, tail[:-1]))[-1:] if prices else []
        if counts and self.count:
            row.numbers[self.count], row.is_counted = (counts[0], counts[0].value), True
            row.numbers |= {name: (x, x.value) for x in prices for name in self.factors[1:]}

    def read(self, line: Line) -> Row | None:
        tokens, is_amount = list(line.tokens), self.page.is_amount
        while tokens and not is_amount(last := tokens[-1]):
            if len(last.text) > _LONGEST_CLASS and not last.is_percent:
                return None  # Only a tax class or a rate may follow the amount.
            tokens.pop()
        if not tokens or (last := tokens.pop()).has_times:
            return None
        row = Row(last.value, line.number, line.number + 1, {self.amount: (last, last.value)})
        end = _text_end(tokens)
        lead, tail = tokens[:1] if end and self.starts_row(line) else [], tokens[end:]
        if not self.multiply(row, factor_pairs(lead + tail), [x for x in tail if x.values]):
            self._guess_factors(row, lead, tail)
        is_bare = not tokens or not (last.has_currency or re.search("[.,]", last.text))
        if is_bare and self.page.has_groups and 0 < abs(last.value) < 100 and not row.is_counted:
            return None  # Where amounts are in the thousands, a small bare number is a count.
        used = [token for token, _ in row.numbers.values()]
        end = min((n for n in range(end, len(tokens)) if tokens[n] in used), default=len(tokens))
        # Cells before the text may hold the row's number and a code, so they are skipped.
        first = next((each.cell for each in tokens if each.is_word), 0)
        row.words = _trimmed([x for x in tokens[:end] if x not in used and x.cell >= first])
        # A choice that costs nothing, such as "- no ice", belongs to the row above it.
        return None if not row.amount and row.words and row.words[0].text[0] in "-*+" else row

    def add_text(self, row: Row, line: Line, is_above: bool = False) -> bool:
        words = line.tokens
        is_remark = not re.match(r"[^\W\d]|\(", line.text) or re.search("[0-9]", line.text)
        if not is_above and (row.is_below_its_text or is_remark):
            return False
        if self.starts_row(line):
            count, *words = words
            if self.count and not row.is_counted:
                row.numbers[self.count], row.is_counted = (count, count.value), True
        row.is_wrapped |= bool(row.words and _trimmed(words))
        row.take_text(line, _trimmed(words), is_above)
        return True

    def finish(self, rows: list[Row]) -> None:
        """Move a trailing number back into the description, if some rows have no quantity."""
        if all(row.is_counted for row in rows):
            return
        for row in rows:
            count = row.numbers.get(self.count, [None])[0]
            is_last = count and row.words and count.start == row.words[-1].whole[1] + 1
            if count and is_last and len(row.numbers) == 2 and not count.has_times:
                del row.numbers[self.count]
                row.words, row.is_counted = [*row.words, count], False
