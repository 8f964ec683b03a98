"""A typed field's candidate values, their probabilities, and the rules that skip the model.

The rule "the only date" answers a plain date field if the text has one whole date, gives it no
role, and mentions no other day. The rule "the checked total" answers a plain total if one amount
has that label, is far likelier than the rest, and is confirmed by the bill's other amounts.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bureau.cascade.kinds.weighing import probabilities
from bureau.cascade.types import Task
from bureau.cascade.values.cues import cue_logits, is_plain_date, money_like
from bureau.cascade.values.dates import is_sole_date
from bureau.cascade.values.fields import NUMERIC as NUMERIC
from bureau.cascade.values.readings import ANY, Span
from bureau.cascade.values.spans import spans_in
from bureau.cascade.values.totals import is_plain_total, weigh_totals

# Each rule's right answers, and the number of texts that it answered. A rule must be 98% accurate
# to be listed. `python -m benchmarks rules` counts them; see docs/job-results.md for the method.
MEASURED = {"the only date": (205, 205), "the checked total": (145, 146)}
_SURE_TOTAL = 0.95
_LEAST_SHARE = 0.03  # An amount that is less likely than this is not offered as the total.
_BALANCE = re.compile("(?i)due|pay|pagar|zahlen|r[eé]gler|net")  # What is left to pay is no total.
_WHOLE_VALUE = re.compile(r"(?m): (-?[0-9]+\.[0-9]+)$")


@dataclass(frozen=True)
class Candidates:
    spans: list[Span]  # The candidates that a model may choose from, the likeliest first.
    shares: dict[Span, float]  # The probability of each candidate's value, according to the rules.
    rule: str = ""  # The name of the measured rule that chose the first candidate, if any.
    is_total: bool = False  # Whether the probabilities come from a bill's labels and sums.


def spans_of(task: Task, kind: str, field: str = "") -> Sequence[Span]:
    spans = spans_in(
        task["text"], kind, {"date": field, "currency": task.get("currency", "")}.get(kind, "")
    )
    if not task.get("typed") or kind not in NUMERIC:
        return spans
    # A number that fills a whole XML value or cell has a decimal point in every locale.
    typed = {found.span(1) for found in _WHOLE_VALUE.finditer(f": {task['text']}")}
    return [
        replace(span, readings={ANY: task["text"][span.start : span.end]})
        if (span.start + 2, span.end + 2) in typed
        else span
        for span in spans
    ]


def value_key(span: Span) -> tuple[str, ...]:
    """Return a key that is the same for each way of writing one value."""
    return tuple(
        re.sub(r"\.0*$|(\.[0-9]*[1-9])0+$", r"\1", each) for each in span.readings.values()
    )


def _shares(logits: dict[Span, float], absent: float) -> dict[Span, float]:
    """Return each span's probability, the likeliest first. Equal values share the higher logit."""
    ranked = sorted(logits, key=lambda span: (-logits[span], bool(span.doubt)))
    by_value = {value_key(span): logits[span] for span in reversed(ranked)}
    shares = dict(zip(by_value, probabilities([*by_value.values(), absent]), strict=False))
    return {span: round(shares[value_key(span)], 6) for span in ranked}


def weighed_by_name(text: str, spans: Sequence[Span], field: str, kind: str) -> dict[Span, float]:
    """Return how likely the field's name makes each candidate, the likeliest first."""
    logits, absent = cue_logits(text, spans, field, kind)
    return _shares(dict(zip(spans, logits, strict=True)), absent)


def _totals(text: str, spans: Sequence[Span]) -> Candidates:
    logits, confirmed = weigh_totals(text, money_like(text, spans))
    shares = _shares(logits, -float("inf"))
    least = min(_LEAST_SHARE, max(shares.values()))
    likely = [span for span, share in shares.items() if share >= least]
    sure = [s for s in likely if s in confirmed and shares[s] >= _SURE_TOTAL and not s.doubt]
    if sure:
        return Candidates(sure, shares, "the checked total", is_total=True)
    return Candidates(likely, shares, is_total=True)


def candidates_of(task: Task, field: str) -> Candidates:
    text, kind = task["text"], task["fields"][field]
    if kind == "text" or not (spans := spans_of(task, kind, field)):
        return Candidates([], {})
    # The rules were measured on plain field names, and a question or a description may ask for
    # something else. No rule handles lists.
    is_single = field not in task.get("lists", [])
    asked = f"{field} {task.get('descriptions', {}).get(field, '')} {task.get('question', '')}"
    if is_single and kind == "money" and is_plain_total(asked) and not _BALANCE.search(asked):
        return _totals(text, spans)
    shares = weighed_by_name(text, spans, field, kind)
    is_only_date = (
        is_single
        and kind == "date"
        and is_plain_date(asked)
        and len({*map(value_key, spans)}) == 1
        and not any(text[span.start : span.end].isdigit() for span in spans)
        and is_sole_date(text, spans)
    )
    return Candidates(list(shares), shares, "the only date" if is_only_date else "")


def measured_share(rule: str) -> float:
    """Return a rule's accuracy, counting one extra error so that it is never exactly 1."""
    right, answered = MEASURED[rule]
    return round(right / (answered + 1), 4)
