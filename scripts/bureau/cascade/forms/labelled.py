"""Finding the fields that are in no check, by the label beside or above their value."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bureau.cascade.forms.form import Form
from bureau.cascade.forms.page import Cell, Page, decimal_mark
from bureau.cascade.forms.readings import (
    LABELLED,
    absent,
    doubted,
    is_unsure,
    left_open,
    reading_at,
)
from bureau.cascade.forms.vocabulary import plain
from bureau.cascade.types import Task
from bureau.cascade.values.conventions import read_span, shown_by, upheld
from bureau.cascade.values.currencies import currencies_in, is_in_the_united_states
from bureau.cascade.values.readings import ANY, COMMA, DAY_FIRST, MONTH_FIRST, Span
from bureau.cascade.values.spans import spans_in
from bureau.files.records import Record

_STRONG, _WEAK, _NONE, _REFUSED = 3, 2, 1, 0  # How strongly a label supports a value.
_FILLER = re.compile(r"[0-9]+|n[or]?|num|id|tax|simplified|y?our|the|de|l[ae]")
_DATED = re.compile(r"(?i)(?:^|\s)(?:dated|of|from|vom|von|den|du|le|van|d\.d\.|del?|em),?\s*$")
_LABEL_END = re.compile(r"(?![\w/-]\w)[\s:;.#°º+*=-]*")
_NUMBER_SIGN = r"(?:N[oº°r]\b|N[º°]|#)\.? ?:? ?"
_TOWN = re.compile(r"[^\W\d][\w .'-]{1,30}, (?:den |le |on )?")
# A code may be printed in groups, as in "RE 2026 014".
_CODE = re.compile(
    rf"(?:{_NUMBER_SIGN})?(?P<code>(?:[A-Z]{{1,4}} (?=[0-9]))?[^\s:]+"
    r"(?: ?[/-] ?[0-9]\S*|(?<=[0-9]) [0-9]{2,}(?!\S))*)"
)
_MOST_LABEL_WORDS, _MOST_SPANS = 6, 200
_NEAR = 12  # In characters.


class _Option(NamedTuple):
    strength: int
    value: str
    span: Span


def _strength(form: Form, name: str, label: str) -> int:
    found = form.own_labels[name].find(label)
    if "no" in found.meanings:
        return _REFUSED
    if not found.meanings:
        return _NONE
    return _STRONG if all(len(x) < 2 or _FILLER.fullmatch(x) for x in found.rest) else _WEAK


def _is_grid(page: Page, cell: Cell) -> bool:
    """Return whether a cell stands in a line of labels, whose values are below them."""
    line = page.lines[cell.line]
    return len(line.cells) > 1 and not re.search("[0-9]", line.text)


def _label_of(page: Page, span: Span) -> str:
    """Return the words before a value in its cell, or else the cell before it or above it."""
    if not (cell := page.cell_at(span.start)):
        return ""
    before = [each.text for each in page.lines[cell.line].cells if each.end <= cell.start]
    own = cell.text[: span.start - cell.start]
    nearest = next(filter(plain, reversed([*before, own])), "")
    label = re.split(r"[0-9]", nearest)[-1]  # The label starts after any earlier value.
    above = page.neighbour(cell, -1)
    if not above or re.search("[0-9]", above.text):
        return label
    is_in_line = plain(own) or label.rstrip().endswith(":")
    return above.text if not plain(label) or (_is_grid(page, above) and not is_in_line) else label


def conventions_in(task: Task, text: str, spans: Sequence[Span]) -> list[str]:
    """Return a document's number and date formats, falling back on those of the whole file."""
    own = shown_by(spans)
    currencies = currencies_in(text, task.get("currency", ""))
    codes = {each.readings[ANY] for each in currencies if not each.doubt}
    if not {*own} & {DAY_FIRST, MONTH_FIRST}:
        # No country with a decimal comma or with these currencies writes the month first.
        if decimal_mark(text) == COMMA or codes & {"EUR", "GBP", "CHF", "BRL"}:
            own.append(DAY_FIRST)
        elif codes == {"USD"} and is_in_the_united_states(text):
            own.append(MONTH_FIRST)
    shown = [Span(0, 0, {each: ""}) for each in own]
    return [*own, *upheld(task.get("conventions", []), shown)]


def _chosen(task: Task, name: str, options: list[_Option], has_label: bool) -> Record:
    if not options:
        cause = "has a label, but no value was found beside it"
        return left_open(absent(), name, cause if has_label else "")
    best = max(each.strength for each in options)
    values = [each.value for each in options if each.strength == best]

    def rank(option: _Option) -> tuple[int, int, bool]:
        is_in_doubt = option.span.doubt or is_unsure(task, option.span.start, option.span.end)
        return option.strength, values.count(option.value), not is_in_doubt

    _, value, span = max(options, key=rank)
    reading = reading_at(task, name, value, span.start, span.end, LABELLED)
    rivals = values if best == _STRONG else [each.value for each in options]
    cause = next((f"could also be {each[:60]!r}" for each in rivals if each != value), "")
    return left_open(doubted(reading, name, span.doubt), name, cause)


def _has_label(form: Form, page: Page, name: str) -> bool:
    cells = (cell.text.partition(":")[0] for line in page.lines for cell in line.cells)
    return any(_strength(form, name, each) == _STRONG for each in cells)


def _date_strength(form: Form, page: Page, name: str, span: Span) -> int:
    """Return how strongly its label marks a date as the document's own.

    That date may also follow a town or the document's number, as in "Invoice 12 of 3 May 2026".
    """
    strength, cell = _strength(form, name, label := _label_of(page, span)), page.cell_at(span.start)
    if page.text[span.start : span.end].isdigit() and strength < _STRONG:
        return _REFUSED  # It may be a code.
    if strength != _NONE or not cell:
        return strength
    before = cell.text[: span.start - cell.start]
    if _TOWN.fullmatch(before) and span.end == cell.end:
        return _STRONG
    if not _DATED.search(label):
        return _NONE
    numbers = (form.own_labels[key] for key, each in form.fields.items() if "pattern" in each)
    if _strength(form, name, before) == _REFUSED:
        return _REFUSED
    return _STRONG if any(each.find(before).meanings == ["yes"] for each in numbers) else _NONE


def typed_field(task: Task, form: Form, page: Page, name: str) -> Record:
    kind, options = form.fields[name]["type"], []
    spans = spans_in(page.text, kind, name if kind == "date" else "")
    conventions = conventions_in(task, page.text, spans)
    # An unlabelled value is considered only if the schema has `not_labels` to exclude others.
    least = _NONE if form.fields[name].get("not_labels") else _WEAK
    for span in spans:
        if kind == "date" and least == _NONE:
            strength = _date_strength(form, page, name, span)
        else:
            strength = _strength(form, name, _label_of(page, span))
        if strength >= least:
            value, doubt = read_span(span, conventions)
            options.append(_Option(strength, value, replace(span, doubt=doubt)))
    reading = _chosen(task, name, options, _has_label(form, page, name))
    if spans and not options and least == _NONE:
        return left_open(reading, name, f"was not found: every {kind} has another label")
    return reading


def currency_field(task: Task, form: Form, page: Page, name: str) -> Record:
    options = [
        _Option(max(_strength(form, name, _label_of(page, span)), _NONE), span.readings[ANY], span)
        for span in currencies_in(page.text, task.get("currency", ""))[:_MOST_SPANS]
    ]
    return _chosen(task, name, options, _has_label(form, page, name))


def _label_end(form: Form, name: str, meaning: str, cell: Cell) -> tuple[int, int] | None:
    """Return how many words the label at the start of a cell has, and where its value starts."""
    vocabulary = form.own_labels[name]
    if meaning not in vocabulary.find(cell.text).meanings:
        return None
    words = list(re.finditer(r"[^\W\d_]+", cell.text))[:_MOST_LABEL_WORDS]
    for count, word in reversed(list(enumerate(words, 1))):
        found = vocabulary.find(label := cell.text[: word.end()])
        is_label = found.meanings == [meaning] and all(map(_FILLER.fullmatch, found.rest))
        gap = _LABEL_END.match(cell.text, word.end())
        if is_label and gap and not re.search(r"[^\W\d].*[0-9]", label):
            return count, gap.end()
    return None


def after_labels(form: Form, page: Page, name: str, meaning: str) -> Iterator[tuple[int, Cell]]:
    """Yield what follows each label of a field, with the number of words in that label."""
    for cell in (each for line in page.lines for each in line.cells):
        if not (label := _label_end(form, name, meaning, cell)):
            continue
        count, start = label
        if start < len(cell.text):
            yield count, cell.part(start)
            continue
        value = next(
            (x for x in page.lines[cell.line].cells if x.start > cell.start and plain(x.text)), None
        )
        is_pair = value and cell.text.endswith(":") and value.left - cell.right < _NEAR
        if not value or value.text.endswith(":") or (_is_grid(page, cell) and not is_pair):
            value = page.neighbour(cell, 1)
        if value and not value.text.endswith(":"):
            yield count, value.part(len(value.text) - len(value.text.lstrip(":;#+*=.- ")))


def _matching(text: str, pattern: str) -> str:
    """Return the text or its leading code if it fits the pattern and is not a date or amount."""
    code = found["code"].rstrip(".,;:)") if (found := _CODE.match(text)) else ""
    dates = (each for each in spans_in(text, "date") if not text[: each.end].isdigit())
    is_date = any(each.start == 0 and each.end >= len(code) for each in dates)
    if is_date or re.fullmatch(r"\W?[0-9.,]+[.,][0-9]{2}", code):
        return ""
    # A pattern that matches any text with a digit would also match a whole sentence.
    options = [code] if re.fullmatch(pattern, "any 1 text") else [text, code]
    return next((each for each in options if re.fullmatch(pattern, each)), "")


def text_field(task: Task, form: Form, page: Page, name: str) -> Record:
    pattern, options = form.fields[name].get("pattern", ""), []
    for words, cell in after_labels(form, page, name, "yes"):
        value = _matching(cell.text, pattern) if pattern else cell.text
        # Below a bare title, such as "Invoice", there may be the start of an address.
        is_loose = words == 1 and cell in page.lines[cell.line].cells and value != cell.text
        if value and (not is_loose or re.match(_NUMBER_SIGN, cell.text)):
            start = cell.start + cell.text.index(value)
            span = Span(start, start + len(value), {})
            options.append(_Option(_STRONG, " ".join(value.split()), span))
    is_named = pattern and "yes" in form.own_labels[name].find(page.text).meanings
    return _chosen(task, name, options, bool(is_named) or _has_label(form, page, name))
