"""Listing the possible ways to read a document's lines as a table."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate

from bureau.cascade.forms.columns import ColumnReader, Header
from bureau.cascade.forms.entries import Entry
from bureau.cascade.forms.form import ADJUSTMENTS, CHANGE, DISCOUNT, OTHER, PAYMENT, Form
from bureau.cascade.forms.page import Line, Page
from bureau.cascade.forms.rows import Row, RowReader
from bureau.cascade.forms.sums import Adjustment
from bureau.cascade.forms.till import TillReader

_MOST_ENDS, _MOST_STARTS = 6, 8
_MOST_WRAPPED, _MOST_ABOVE_FIRST = 8, 2  # In lines.
# The penalties for a candidate table, on the scale of the scores in `search.py`.
_PENALTIES = {
    **{"subtotal inside": 0.5, "row with a label's word": 0.5, "label as a row": 3.0},
    **{"row with no text": 1.0, "amount left out": 4.0, "number left out": 0.05},
    **{"header unused": 0.6, "later column": 0.1},
}


@dataclass
class Table:
    has_columns: bool
    rows: list[Row] = field(default_factory=list)
    # The discounts that are printed among the rows.
    discounts: list[Entry] = field(default_factory=list)
    first: int = 0  # The table, with its header, covers the lines from `first` up to `end`.
    end: int = 0
    penalty: float = 0  # The higher this is, the less plausible the table.

    @property
    def total(self) -> Decimal:
        return sum((row.amount for row in self.rows), Decimal(0))

    def adjustments(self) -> list[Adjustment]:
        whole = sum((each.signed for each in self.discounts), Decimal(0))
        return [Adjustment(whole, DISCOUNT, x.label, x.token.start) for x in self.discounts[-1:]]


class _Body:
    """A builder that groups lines into rows, each with its wrapped lines of text."""

    def __init__(self, reader: RowReader) -> None:
        self._reader, self.table = reader, Table(reader.has_columns)
        self._loose: list[Line] = []  # The lines with no amount since the last row.

    def _first_own(self, row: Row, line: Line) -> int:
        """Return the index of the first loose line that belongs to the new row below."""
        loose, reader, rows = self._loose, self._reader, self.table.rows
        gaps = [n for n, each in enumerate(loose) if each.is_apart]
        starts = [n for n, each in enumerate(loose) if reader.starts_row(each)]
        if row.words and (0 not in starts or reader.starts_row(line)):
            # If a gap precedes its text, its numbers are at the middle or the end of that text.
            is_lower = reader.has_columns and not line.is_apart and (gaps or not rows)
            return max(gaps, default=0) if is_lower else len(loose)
        if not loose or (rows and rows[-1].is_above_its_text):
            row.is_above_its_text = not row.words
            return len(loose)
        row.is_below_its_text = True
        usual = 0 if not rows or rows[-1].is_below_its_text else max(0, len(loose) - 1)
        first = (gaps or starts or [usual])[-1]
        return first if rows or reader.has_columns else max(first, len(loose) - _MOST_ABOVE_FIRST)

    def close_row(self, count: int | None = None) -> None:
        """Add those of the first `count` loose lines that continue the last row to that row."""
        loose, self._loose = self._loose, []
        for last in self.table.rows[-1:] if loose else []:
            self._reader.add_factors(last, loose[0])
            for line in loose[:count][:_MOST_WRAPPED]:
                if line.is_apart or line.number != last.end:
                    break
                self._reader.add_text(last, line)

    def _add_row(self, row: Row, line: Line) -> None:
        first = self._first_own(row, line)
        for each in reversed(self._loose[first:]):
            self._reader.add_text(row, each, is_above=True)
        self.close_row(first)
        self.table.rows.append(row)

    def finish(self) -> Table:
        self.close_row()
        self._reader.finish(self.table.rows)
        unnamed = sum(not row.words for row in self.table.rows if self._reader.text)
        self.table.penalty += unnamed * _PENALTIES["row with no text"]
        return self.table

    def _is_subtotal(self, row: Row, role: str) -> bool:
        """Return whether a line is the subtotal of a group or a page, instead of a row."""
        rows, is_named = self.table.rows, role and role not in (*ADJUSTMENTS, PAYMENT, CHANGE)
        # In a list with no quantities, a price may equal the sum of two others by chance.
        if not row.amount or not (is_named or (row.words and all(x.is_counted for x in rows))):
            return False
        return row.amount in accumulate(each.amount for each in reversed(rows))

    def add(self, line: Line, entry: Entry | None) -> None:
        table, reader = self.table, self._reader
        row, above = reader.read(line), self._loose[-1:]
        if row and above and reader.add_factors(row, above[0]):
            self._loose.pop()
        entry = None if row and row.is_counted else entry  # A counted row's words are not a label.
        is_unnamed = row and not row.words and not self._loose
        if entry and (entry.role == DISCOUNT or (entry.value < 0 and not reader.has_columns)):
            table.discounts.append(entry)
        elif entry and entry.role == OTHER and entry.extra_words < 2:
            self.close_row()
        elif not row:
            self._loose.append(line)
        elif not row.is_counted and self._is_subtotal(row, entry.role if entry else ""):
            self.close_row()
            table.penalty += _PENALTIES["subtotal inside"]
        elif is_unnamed and table.rows and reader.add_factors(table.rows[-1], line):
            return
        elif is_unnamed and reader.are_factors_of_next(line):
            self._loose.append(line)
        else:
            self._add_row(row, line)
            if entry and entry.role:
                row.is_labelled = not entry.extra_words
                is_label = row.is_labelled and entry.role not in ADJUSTMENTS
                kind = "label as a row" if is_label else "row with a label's word"
                table.penalty += _PENALTIES[kind]


def _ends(lines: Sequence[Line], reader: RowReader, entries: dict[int, Entry]) -> list[int]:
    """Return the lines before which the table could end: those with a label, or with its sum."""
    ends, has_rows, total = [], False, Decimal(0)
    for line in lines:
        row, entry = reader.read(line), entries.get(line.number)
        is_labelled = entry and entry.role and not (row and row.is_multiplied and row.words)
        is_sum = entry and entry.value == total and not (row and row.is_counted)
        if has_rows and (is_labelled or is_sum):
            ends.append(line.number)
        has_rows = has_rows or bool(row)
        total += row.amount if row and not is_labelled else 0
    # On a long invoice, the first candidates are subtotals and the last ones are the totals.
    firsts = [n for n in ends if n - 1 not in ends]
    return sorted({*ends[:_MOST_ENDS], *firsts[:_MOST_ENDS], *firsts[-_MOST_ENDS:]})


def _left_out(entry: Entry | None) -> float:
    """Return the penalty for skipping a line above the table.

    A bare number costs little, because it may be part of an address.
    """
    if entry and not entry.role and re.search(r"[^0-9]", entry.token.text):
        return _PENALTIES["amount left out"]
    return _PENALTIES["number left out"]


def _readings(
    reader: RowReader, headers: Collection[int], entries: dict[int, Entry], summaries: set[int]
) -> Iterator[Table]:
    """Yield a table for each line at which it could start, and each at which it could end."""
    top, count = min(headers, default=-1), len(reader.page.lines)
    lines = [line for line in reader.page.lines[top + 1 :] if line.number not in headers]
    starts = [line.number for line in lines if reader.read(line)][: 1 if headers else _MOST_STARTS]
    ends = sorted({*_ends(lines, reader, entries), *summaries, count})
    for skipped, start in enumerate(starts):
        above = starts[skipped - 1] + 1 if skipped else 0
        first = top + 1 if headers else max(start - _MOST_ABOVE_FIRST, above)
        for end in (each for each in ends if each > start):
            body = _Body(reader)
            for line in reader.page.lines[first:end]:
                if line.number in headers:
                    body.close_row()
                else:
                    body.add(line, entries.get(line.number))
            if (table := body.finish()).rows:
                table.first, table.end = top if headers else table.rows[0].first, end
                table.penalty += sum(_left_out(entries.get(n)) for n in starts[:skipped])
                yield table


def tables_of(
    form: Form, page: Page, name: str, headers: dict[int, Header], entries: Sequence[Entry]
) -> Iterator[Table]:
    """Yield each reading of a table: by its header's columns, and by the order of its numbers."""
    # If a line has several entries, a field's entry is sorted last, so it is the one kept.
    ranked = sorted(entries, key=lambda each: each.role in form.amounts)
    by_line = {each.line: each for each in ranked if not each.is_in_column}
    # Sums may stand side by side, under a line of their labels.
    in_columns = {each.line for each in entries if each.is_in_column}
    summaries = {*sorted(n - 1 for n in in_columns if n - 1 not in in_columns)[-_MOST_ENDS:]}
    readers: list[tuple[RowReader, float]] = []
    amount = form.amount_column(name)
    for choice in range(headers[min(headers)].names.count(amount) or 1) if headers else []:
        reader = ColumnReader(form, page, name, headers, choice)
        readers.append((reader, choice * _PENALTIES["later column"]))
    if amount:
        readers.append(
            (TillReader(form, page, name), _PENALTIES["header unused"] if headers else 0)
        )
    for each, penalty in readers:
        for table in _readings(each, headers, by_line, summaries):
            table.penalty += penalty
            yield table
