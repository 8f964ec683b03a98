"""The first tier of a job with a schema, which reads values from the XML or the layout."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import product
from operator import mul

from bureau.cascade.forms import e_invoice, letterhead, memory
from bureau.cascade.forms.entries import Entry
from bureau.cascade.forms.form import CHANGE, PAYMENT, Form, form_of
from bureau.cascade.forms.labelled import conventions_in, currency_field, text_field, typed_field
from bureau.cascade.forms.page import Page, has_grouping_spaces
from bureau.cascade.forms.readings import (
    LABELLED,
    OPEN,
    absent,
    doubted,
    is_unsure,
    joined,
    left_open,
    number_at,
    reading_at,
    table_of,
    words_at,
)
from bureau.cascade.forms.rows import Row
from bureau.cascade.forms.search import Choice, Solution, best_solution, settled_in
from bureau.cascade.forms.tables import Table
from bureau.cascade.forms.verifying import BESIDE, attempt_of
from bureau.cascade.kinds.base import Attempt
from bureau.cascade.types import Task
from bureau.cascade.values.conventions import read_span
from bureau.cascade.values.fields import NUMERIC
from bureau.cascade.values.spans import spans_in
from bureau.files.records import Record

_SURE_LEARNER = 0.8
_MOST_STEPS = 5
_EXTRA = re.compile(r"(?i)[+*>-]|(?:extra|add|topping|with|mit|avec|met|supplément)\b")


def _cell(task: Task, name: str, kind: str, row: Row, is_text: bool) -> Record:
    if name in row.numbers:
        token, value = row.numbers[name]
        is_open = kind == "number" and len(token.values) > 1 and not row.is_multiplied
        reading = number_at(task, name, token, value)
        return doubted(reading, name, "can be read in two ways" if is_open else "")
    tokens = row.words if is_text else row.others.get(name, [])
    if kind == "text" or not tokens:
        return words_at(task, name, tokens)
    start, end = tokens[0].whole[0], tokens[-1].whole[1]
    spans = spans_in(task["text"], kind)
    if not (span := next((x for x in spans if start <= x.start < end), None)):
        return doubted(absent(), name, f"cannot be read as {kind}")
    value_read, doubt = read_span(span, conventions_in(task, task["text"], spans))
    return doubted(reading_at(task, name, value_read, span.start, span.end, LABELLED), name, doubt)


def _row_doubts(table: Table, row: Row, text: str, amount: str) -> Iterator[tuple[str, str]]:
    """Yield the doubts about a row that no check can resolve, each with its column."""
    if text and not row.words:
        yield text, "was not found"
    if table.has_columns:
        return
    if not row.amount:
        yield amount, "is 0, so the total cannot confirm this item"
    listed = sum(each.is_counted and not each.is_multiplied for each in table.rows)
    if not row.is_counted and 2 * listed > len(table.rows):
        yield amount, "may be an extra of the row above it, as it has no quantity"
    if row.words and _EXTRA.match(row.words[0].text):
        yield amount, "may be an extra of the row above it"
    if row.is_labelled:
        yield amount, "may be a subtotal or a charge instead of an item"
    if text and row.is_wrapped:
        yield text, "has a second line, which may be a remark or part of another row"


def _table(task: Task, form: Form, name: str, solution: Solution) -> Record:
    if not (table := solution.tables.get(name)):
        return table_of([], name)
    rows, text, amount = [], form.text_column(name), form.amount_column(name)
    for row in table.rows:
        cells = {k: _cell(task, k, x["type"], row, k == text) for k, x in form.tables[name].items()}
        if row.spare and amount:
            cells[amount][BESIDE] = [f"{x.value:f}{'%' if x.is_percent else ''}" for x in row.spare]
        for column, cause in _row_doubts(table, row, text, amount):
            cells[column] = doubted(cells[column], column, cause)
        rows.append(cells)
    is_summed = any(term.table == name for each in form.sums for term in each.terms)
    cause = "" if table.has_columns or is_summed else "has no header, and no check"
    for line in (each for each in table.discounts if not each.role):
        cause = f"leaves out {line.label[:40]!r}, which may be a discount or a row"
    return left_open(table_of(rows, name), name, cause)


def _is_explained(entry: Entry, total: Choice, solution: Solution) -> bool:
    """Return whether another "total" is a subtotal of this one, or is explained by a payment."""
    paid, change = (
        {abs(each.value) for each in solution.entries if each.role == role}
        for role in (PAYMENT, CHANGE)
    )
    steps = [(x.place, x.value) for each in solution.results for x in each.used]
    steps += [(x.place, x.value) for x in solution.choices.values() if x is not total]
    later = [value for place, value in steps if entry.token.start < place < total.place]
    # A term may be printed without its sign, or be a subtotal that adds nothing.
    signs = product((1, -1, 0), repeat=len(later := later[:_MOST_STEPS]))
    is_on_the_way = any(entry.value + sum(map(mul, its, later)) == total.value for its in signs)
    return is_on_the_way or total.value - entry.value in paid or entry.value - total.value in change


def _rivals(form: Form, name: str, solution: Solution) -> Iterator[Decimal]:
    """Yield other amounts with this field's label, which the checks do not account for."""
    choice, is_verified = solution.choices.get(name), solution.is_verified(name)
    if is_verified and name not in (*form.finals, *(each.included for each in solution.results)):
        return
    known = {Decimal(0), *(each.total for each in solution.tables.values())}
    for other in solution.choices.values():
        known |= {abs(other.value), *(abs(each.value) for each in other.entries)}
    for entry in solution.entries:
        if entry.role != name or abs(entry.value) in known or entry.extra_words > 2:
            continue
        # A tax summary lists parts of the value, which are not rivals.
        is_part = entry.is_in_column or any(each.has_cents for each in entry.others)
        if choice and is_part and (name in form.finals or not choice.entries[0].is_in_column):
            continue
        is_total = choice and is_verified and name in form.finals
        if not (choice and is_total and _is_explained(entry, choice, solution)):
            yield entry.value


def _amount(task: Task, form: Form, name: str, solution: Solution) -> Record:
    reading = absent()
    if choice := solution.choices.get(name):
        parts = []
        for entry in choice.entries:
            same = (
                x.token for x in solution.entries if x.role == entry.role and x.value == entry.value
            )
            token = min([entry.token, *same], key=lambda x: is_unsure(task, x.start, x.end))
            parts.append(number_at(task, name, token, entry.value))
        reading = joined(parts, f"{choice.value:f}")
        if not solution.is_verified(name) and choice.entries[0].role != name:
            reading = left_open(reading, name, "has no label of its own")
    if name in form.finals and not (
        choice and (choice.entries[0].role == name or solution.is_verified(name))
    ):
        settled = [value for value, weight in settled_in(solution.entries).items() if weight > 1]
        tokens = (x for line in solution.page.lines for x in line.tokens if x.is_number)
        if printed := next((each for each in tokens if each.value in settled), None):
            # The number may be a row's amount, and then the sum would only confirm itself.
            guess = number_at(task, name, printed, printed.value)
            reading = doubted(guess, name, "has no label, and is the payment less the change")
    rival = next(_rivals(form, name, solution), None)
    return left_open(reading, name, "" if rival is None else f"could also be {rival:f}")


def _body(solution: Solution) -> range:
    """Return the lines from the first table or amount to the last."""
    lines = [n for x in solution.tables.values() for n in (x.first, x.end - 1)]
    ends = lines + [x.line for each in solution.choices.values() for x in each.entries]
    count = len(solution.page.lines)
    return range(min(lines or ends, default=count), max(ends, default=count - 1) + 1)


def _field(task: Task, form: Form, name: str, solution: Solution) -> Record:
    field, page = form.fields[name], solution.page
    if name in form.tables:
        return _table(task, form, name, solution)
    if field.get("list"):
        return left_open(absent(), name, "is a list, which only a model reads")
    if name in form.checked:
        return _amount(task, form, name, solution)
    if field.get("letterhead"):
        known = {letterhead.name_key(each["value"]) for each in memory.memories_for(task, name)}
        names = letterhead.candidates(task, form, page, name, _body(solution), known)
        reading = letterhead.issuer(task, name, names)
        if not names and _body(solution).start > 1:
            reading = left_open(reading, name, "was not found")
    else:
        find = {"text": text_field, "currency": currency_field}.get(field["type"], typed_field)
        reading = find(task, form, page, name)
    if field.get("remember"):
        reading = memory.recalled(task, form, page, name, reading)
    if reading["value"] is None and not field.get("labels"):
        return left_open(reading, name, "was not found by its name")
    return reading


def _from_pages(task: Task, form: Form) -> tuple[dict[str, Record], Solution]:
    text, is_scanned = task["text"], task.get("is_scanned", False)
    ways = (True, False) if has_grouping_spaces(text) else (False,)
    solutions = (best_solution(form, Page(text, joins, is_scanned)) for joins in ways)
    solution = max(solutions, key=lambda each: each.score)
    fields = {name: _field(task, form, name, solution) for name in form.fields}
    for name, reading in fields.items():
        if reading["value"] is None and task.get("unsure") and name not in form.tables:
            fields[name] = doubted(reading, name, "was not found, and OCR is unsure of some words")
    return fields, solution


def _against_pages(task: Task, form: Form, name: str, declared: Record, printed: Record) -> Record:
    """Return the XML's reading, with a doubt if the pages lack its value or give another."""
    if name in form.tables:
        amount, rows = form.amount_column(name), declared["rows"]
        for row in rows if amount else []:
            row[amount] = e_invoice.on_page(task, amount, "money", row[amount], is_needed=True)
        return declared | table_of(rows, name)
    field, value, shown = form.fields[name], declared["value"], printed["value"]
    is_needed = field.get("required") or field["type"] == "date" or "pattern" in field
    reading = e_invoice.on_page(task, name, field["type"], declared, bool(is_needed))
    if not (value and shown):
        return reading
    has_other_sign = name in form.finals and Decimal(value) * Decimal(shown) < 0
    if e_invoice.is_same(field["type"], value, shown) and not has_other_sign:
        return reading
    is_found = "start" in reading
    if field["type"] in NUMERIC:
        # A page may label the sum before a discount as the net. The XML then has that sum too.
        is_stage = name not in (*form.finals, *form.included) and e_invoice.has_amount(task, shown)
        is_excused = is_stage or (is_found and printed["doubt"])
    else:
        is_excused = printed["doubt"] or (is_found and field.get("letterhead"))
    cause = f"is {value[:60]} in the XML, and {shown[:60]} on the page"
    return reading if is_excused else doubted(reading, name, cause)


def _from_xml(task: Task, form: Form) -> Attempt:
    printed = {name: absent() for name in form.fields}
    if not task.get("typed"):
        fields, solution = _from_pages(task, form)
        printed = attempt_of(task, form, fields, solution.adjustments).facts["fields"]
    fields = {}
    for name, field in form.fields.items():
        if field.get("xml"):
            fields[name] = _against_pages(
                task, form, name, e_invoice.declared(task, name, field), printed[name]
            )
        elif task.get("typed"):
            unread = table_of([], name) if name in form.tables else absent()
            fields[name] = left_open(unread, name, "has no `xml` in the schema")
        else:
            fields[name] = printed[name]
    paths = task["schema"]["lines"].get("xml", [])
    return attempt_of(task, form, fields, list(e_invoice.adjustments_in(task, paths)))


def propose(task: Task, learned: Attempt | None = None) -> Attempt:
    """Return the rules' attempt at a document, with open fields filled from `learned`."""
    form = form_of(task)
    if task.get("xml") and any(each.get("xml") for each in form.fields.values()):
        return _from_xml(task, form)
    fields, solution = _from_pages(task, form)
    for name, reading in (learned.facts["fields"] if learned else {}).items():
        is_open = fields[name].get(OPEN) or (
            fields[name]["value"] is None and name not in form.checked
        )
        if is_open and reading["value"] and reading["confidence"] >= _SURE_LEARNER:
            fields[name] = reading
    return attempt_of(task, form, fields, solution.adjustments)
