"""A search for the amounts and table rows that best satisfy the schema's checks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import product
from math import prod
from statistics import fmean

from bureau.cascade.forms.columns import headers_of
from bureau.cascade.forms.entries import Entry, entries_of
from bureau.cascade.forms.form import ADJUSTMENTS, CHANGE, PAYMENT, ROUNDING, Form
from bureau.cascade.forms.page import Page
from bureau.cascade.forms.sums import Adjustment, Figures, Result, verify
from bureau.cascade.forms.tables import Table, tables_of

_MOST_CHOICES, _MOST_TABLES, _MOST_TRIALS = 5, 8, 4000
_MOST_ENTRIES, _MOST_PARTS = 20, 4
_FOOTER_LINES = 12
# A passed check outweighs any label, and a labelled value outweighs a missing one. Rows get a score
# of their own, because otherwise rows that fail a check would be dropped and the rest would look
# verified.
_SCORES = {
    **{"holds": 4.0, "fails": -1.0, "included": -0.2, "columns": 4.0, "rows": 3.0},
    **{"label": 2.5, "parts": 1.5, "another sum's label": 0.6, "no label": -0.5},
    **{"other word": -0.2, "in a column": -0.5, "repeated": 0.3, "last": 0.01},
    **{"paid": 1.0, "paid less change": 2.5, "passed over": -2.0, "no total": -4.0},
    **{"odd total": -1.0, "small total": -2.0, "tax is most": -3.5},
    # A rounding scores positively, because the total after it is the final one.
    **{"adjustment": -0.1, ROUNDING: 0.2, "unknown line": -1.2, "used twice": -5.0},
    "stray line": -0.3,
}


@dataclass(frozen=True)
class Choice:
    """A field's value: one printed amount, or the sum of several, such as a tax at two rates."""

    entries: tuple[Entry, ...]
    worth: float
    needs_check: bool = False  # Its label alone is too weak, so a check must confirm it.

    @property
    def value(self) -> Decimal:
        return sum((each.value for each in self.entries), Decimal(0))

    @property
    def place(self) -> int:
        return self.entries[-1].token.start


@dataclass
class Solution:
    page: Page
    tables: dict[str, Table]
    entries: list[Entry]  # The labelled amounts outside the tables.
    adjustments: list[Adjustment]
    choices: dict[str, Choice] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    score: float = 0

    def is_verified(self, name: str) -> bool:
        return any(each.holds and name in (*each.names, each.included) for each in self.results)


def settled_in(entries: Sequence[Entry]) -> dict[Decimal, float]:
    """Return each payment minus the change, with its score as evidence for the total."""
    changes = [abs(each.value) for each in entries if each.role == CHANGE] or [Decimal(0)]
    paid = [abs(each.value) for each in entries if each.role == PAYMENT]
    kinds = {change: "paid less change" if change else "paid" for change in changes}
    return {each - change: _SCORES[kind] for each in paid for change, kind in kinds.items()}


def _worth(form: Form, entry: Entry, entries: Sequence[Entry]) -> float:
    """Return the score of an amount that has a field's own label."""
    worth = _SCORES["label"] + _SCORES["other word"] * min(entry.extra_words, 5)
    worth += _SCORES["in a column"] * entry.is_in_column
    worth += _SCORES["repeated"] * min(2, sum(each.value == entry.value for each in entries) - 1)
    worth += _SCORES["last"] * entry.line / (1 + entries[-1].line)
    if entry.role not in form.finals:
        return worth
    if not entry.value or any(each.has_cents for each in entry.others):
        worth += _SCORES["odd total"]
    sums = (each for each in entries if form.sum_for(each.role) and each.extra_words < 3)
    if any(abs(each.value) > 2 * abs(entry.value) for each in sums):
        worth += _SCORES["small total"]
    return worth + settled_in(entries).get(entry.value, 0)


def _own_choices(form: Form, name: str, entries: Sequence[Entry]) -> Iterator[Choice]:
    own = [each for each in entries if each.role == name][-_MOST_ENTRIES:]
    for entry in own:
        yield Choice((entry,), _worth(form, entry, entries))
        for token in (each for each in entry.others if each.is_number and each.has_cents):
            yield Choice((Entry(name, token, entry.line, entry.label),), _SCORES["no label"], True)
    for is_in_column in (False, True) if name not in form.finals else ():
        parts = tuple(each for each in own if each.is_in_column == is_in_column and each.value)
        for count in range(2, min(len(parts), _MOST_PARTS) + 1):
            yield Choice(parts[:count], _SCORES["parts"], True)


def _borrowed_choices(
    form: Form, name: str, entries: Sequence[Entry], footer: range
) -> Iterator[Choice]:
    """Yield amounts that have another label but could be this field's value.

    For example, "Total" may label the sum before tax, and an unknown word the final total.
    """
    has_own, settled = any(each.role == name for each in entries), settled_in(entries)
    for entry in (each for each in entries if each.role != name):
        is_sum = form.sum_for(entry.role)
        worth = _SCORES["another sum's label" if is_sum else "no label"]
        if name not in form.finals:
            yield from [Choice((entry,), worth, True)] if is_sum else []
            continue
        paid = 0 if entry.role == PAYMENT else settled.get(entry.value, 0)
        is_unknown = not entry.role and (paid or (entry.line in footer and not has_own))
        if is_sum or is_unknown or entry.role == PAYMENT:
            worth += paid + (_SCORES["passed over"] if has_own and paid <= _SCORES["paid"] else 0)
            yield Choice((entry,), worth, not paid and (has_own or not entry.role))


def _choices(form: Form, name: str, entries: Sequence[Entry], footer: range) -> list[Choice]:
    found = list(_own_choices(form, name, entries))
    found += _borrowed_choices(form, name, entries, footer) if form.sum_for(name) else []
    best: dict[Decimal, Choice] = {}
    for choice in sorted(found, key=lambda each: -each.worth):
        best.setdefault(choice.value, choice)
    return list(best.values())[:_MOST_CHOICES]


def _figures(form: Form, solution: Solution) -> Figures:
    places, columns = {name: each.place for name, each in solution.choices.items()}, {}
    for name, table in solution.tables.items():
        places[name] = solution.page.lines[table.rows[0].first].start
        for column in (x.name for each in form.sums for x in each.terms if x.table == name):
            cells = (row.numbers[column] for row in table.rows if column in row.numbers)
            columns[name, column] = [value for _, value in cells]
    values = {name: each.value for name, each in solution.choices.items()}
    return Figures(values, places, columns, solution.adjustments)


def _is_possible(form: Form, solution: Solution) -> bool:
    choices = solution.choices
    places = [entry.token.start for each in choices.values() for entry in each.entries]
    for name, choice in choices.items():
        finals = (choices[each].value for each in form.finals if each in choices and each != name)
        # If a total is printed twice, neither copy is the net.
        if choice.needs_check and (not solution.is_verified(name) or choice.value in finals):
            return False
    return len({*places}) == len(places)


def _score(form: Form, solution: Solution) -> float:
    choices, used = solution.choices, [x for each in solution.results for x in each.used]
    score = sum(each.worth for each in choices.values())
    score += sum(_SCORES["no total"] for name in form.finals if name not in choices)
    for part, whole in product(form.included & choices.keys(), form.finals & choices.keys()):
        if 2 * abs(choices[part].value) > abs(choices[whole].value):
            score += _SCORES["tax is most"]
    for result in (each for each in solution.results if each.holds is not None):
        # An equation that absorbed the equation of a missing field counts twice.
        has_rows = {*result.names} & solution.tables.keys()
        count = 2 if has_rows and not any(term.table for term in result.equation.terms) else 1
        score += count * _SCORES["holds"] if result.holds else _SCORES["fails"]
        score += _SCORES["included"] if result.included else 0
    for each in used:
        score += _SCORES.get(each.role, _SCORES["adjustment" if each.role else "unknown line"])
    for table in solution.tables.values():
        products = [row.is_multiplied for row in table.rows if len(row.numbers) > 2]
        score += _SCORES["columns" if table.has_columns else "rows"] - table.penalty
        gap = range(table.end, min((x.entries[0].line for x in choices.values()), default=0))
        strays = sum(not each.role and each.line in gap for each in solution.entries)
        score += _SCORES["stray line"] * min(strays, _MOST_PARTS)
        score += fmean(products) - 0.5 if products else 0
    return score + _SCORES["used twice"] * (len(used) - len({*used}))


def _solutions(
    form: Form, page: Page, tables: dict[str, Table], every: list[Entry]
) -> Iterator[Solution]:
    entries = [x for x in every if not any(t.first <= x.line < t.end for t in tables.values())]
    end = max((each.end for each in tables.values()), default=0)
    footer = range(end, end + _FOOTER_LINES)
    adjustments = [x for each in tables.values() for x in each.adjustments()]
    for x in entries:
        # Between a table and its total, a short unknown label may be a charge.
        is_short = not x.role and x.extra_words < 4 and len(x.others) < 2
        if x.role in ADJUSTMENTS or (is_short and tables and x.line in footer):
            adjustments.append(Adjustment(x.signed, x.role, x.label, x.token.start))
    options = [[None, *_choices(form, name, entries, footer)] for name in form.checked]
    # With many fields, only the likeliest few amounts of each can be tried.
    while prod(map(len, options)) > _MOST_TRIALS:
        max(options, key=len).pop()
    for chosen in product(*options):
        choices = {name: each for name, each in zip(form.checked, chosen, strict=True) if each}
        solution = Solution(page, tables, entries, adjustments, choices)
        figures = _figures(form, solution)
        solution.results = [verify(form, each, figures) for each in form.sums]
        if _is_possible(form, solution):
            solution.score = _score(form, solution)
            yield solution


def _promising(tables: list[Table], entries: list[Entry]) -> list[Table]:
    """Return the few tables worth a full search, starting with those whose sum is printed."""

    def rank(table: Table) -> tuple[bool, float, int]:
        sums = {table.total, table.total + sum(each.value for each in table.adjustments())}
        is_printed = any(each.value in sums and each.line >= table.end for each in entries)
        return not is_printed, table.penalty, table.end

    best = sorted(tables, key=rank)[:_MOST_TABLES]
    # If no sum matches, the tables with the lowest penalty are still the best guess.
    plain = sorted(tables, key=lambda table: (table.penalty, -table.end))[:2]
    return best + [table for table in plain if table not in best]


def best_solution(form: Form, page: Page) -> Solution:
    headers = {name: headers_of(form, page, name) for name in form.tables}
    heading = {line for its in headers.values() for line in its}
    entries = entries_of(form, page, heading)
    best = max(_solutions(form, page, {}, entries), key=lambda each: each.score)
    for name in form.tables:
        earlier, others = best.tables, heading - headers[name].keys()
        readings = [
            table
            for table in tables_of(form, page, name, headers[name], entries)
            # A table ends where another one's header stands.
            if not any(table.first < line < table.rows[-1].first for line in others)
        ]
        for table in _promising(readings, entries):
            found = _solutions(form, page, earlier | {name: table}, entries)
            best = max(best, *found, key=lambda each: each.score)
    return best
