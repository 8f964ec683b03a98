"""Features of a field's candidates for the learner, mostly from the surrounding words."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from bureau.cascade.kinds.candidates import spans_of
from bureau.cascade.types import Task
from bureau.cascade.values.conventions import read_span
from bureau.cascade.values.cues import money_like
from bureau.cascade.values.names import NAME
from bureau.cascade.values.readings import ANY, Span
from bureau.cascade.values.totals import weigh_totals
from bureau.models.learners import Option

_BEFORE, _AFTER = 12, 3  # The number of context words on each side.
_REACH = 200  # The context is searched within this many characters.
_RANKS = 4
_TOTAL_LOGITS = 4  # Dividing by this brings the logits to the scale of the other features.
_STEM = 6  # Words are cut to this length, so that "prestador" matches "prestadora".
_WORD = re.compile(r"[^\W\d]+|\d+(?:[.,/-]\d+)*")
_LINE = re.compile(r"\S(?:[^\n\r]*\S)?")


@dataclass(frozen=True)
class Candidate(Option):
    span: Span | None = None  # None stands for a field that is absent.


def _words(text: str) -> list[str]:
    return ["0" if w[0].isdigit() else w[:_STEM] for w in _WORD.findall(text.casefold())]


def _arithmetic(values: list[str]) -> dict[str, list[str]]:
    """Return each number's features: its rank, and whether it is a sum or difference of others."""
    numbers = list(map(Decimal, values))
    decimals = sorted({n for n, v in zip(numbers, values, strict=True) if "." in v}, reverse=True)
    relations = {n: [f"largest {rank}"] for rank, n in enumerate(decimals[:_RANKS])}
    for first, second in pairwise(filter(None, numbers)):
        relations.setdefault(first + second, []).append("a sum")
        relations.setdefault(first - second, []).append("a difference")
    return {value: relations.get(n, []) for n, value in zip(numbers, values, strict=True)}


def candidates(task: Task, field: str) -> list[Candidate]:
    """Return a field's candidates with their features.

    A text field's candidates are the text's lines, or for a list its runs of capitalised words.
    Every field but a list also has a candidate that stands for a missing value.
    """
    text, kind, is_list = task["text"], task["fields"][field], field in task.get("lists", [])
    pieces = (NAME if is_list else _LINE).finditer(text)
    lines = (Span(*piece.span(), {ANY: piece[0]}) for piece in pieces)
    spans = list(lines if kind == "text" else spans_of(task, kind, field))
    values = [read_span(span, task["conventions"])[0] for span in spans]
    counts = Counter(values)
    relations = _arithmetic(values) if kind in ("money", "number") else {}
    as_total = weigh_totals(text, money_like(text, spans))[0] if kind == "money" else {}
    found = [] if is_list else [Candidate(None, {"absent": 1})]
    for number, (span, value) in enumerate(zip(spans, values, strict=True)):
        own = text[span.start : span.end]
        before = _words(text[max(0, span.start - _REACH) : span.start])[: -_BEFORE - 1 : -1]
        after = _words(text[span.end : span.end + _REACH])[:_AFTER]
        names = [f"number {min(number, 5)}", f"from the end {min(len(spans) - number, 5)}"]
        names += [f"times {min(counts[value], 4)}", f"shape {re.sub('[0-9]+', '0', own)[-8:]}"]
        names += relations.get(value, [])
        names += [f"own {word}" for word in _words(own)]
        names += [f"after {gap} {word}" for gap, word in enumerate(after)]
        names += [f"before {gap} {word}" for gap, word in enumerate(before[:2])]
        near = {f"near {word}": 0.9**gap for gap, word in reversed(list(enumerate(before)))}
        total = {"like a total": as_total.get(span, 0) / _TOTAL_LOGITS}
        found.append(Candidate(value, dict.fromkeys(names, 1.0) | near | total, span))
    return found
