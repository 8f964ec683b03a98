"""Which of a text's candidates is a field's value, learned from the words around each."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from bureau.cascade.values.conventions import read_span
from bureau.cascade.values.cues import money_like
from bureau.cascade.values.readings import ANY, Span
from bureau.cascade.values.totals import weigh_totals

_BEFORE, _AFTER = 12, 3  # Words.
_REACH = 200  # Characters in which to look for them.
_RANKS = 4
_TOTAL_LOGITS = 4  # Brings them to the size of the other features.
_STEM = 6  # So that "prestador" speaks for "prestadora".
_WORD = re.compile(r"[^\W\d]+|\d+(?:[.,/-]\d+)*")
_LINE = re.compile(r"\S(?:[^\n\r]*\S)?")


@dataclass(frozen=True)
class Candidate:
    span: Span | None  # None stands for a field that is absent.
    value: str | None
    features: dict[str, float]


def _words(text: str) -> list[str]:
    return ["0" if w[0].isdigit() else w[:_STEM] for w in _WORD.findall(text.casefold())]


def _arithmetic(values: list[str]) -> dict[str, list[str]]:
    """How each number stands to the others: its rank, and the neighbours that add up to it."""
    numbers = list(map(Decimal, values))
    decimals = sorted({n for n, v in zip(numbers, values, strict=True) if "." in v}, reverse=True)
    relations = {n: [f"largest {rank}"] for rank, n in enumerate(decimals[:_RANKS])}
    for first, second in pairwise(filter(None, numbers)):
        relations.setdefault(first + second, []).append("a sum")
        relations.setdefault(first - second, []).append("a difference")
    return {value: relations.get(n, []) for n, value in zip(numbers, values, strict=True)}


def lines_of(text: str) -> list[Span]:
    """The candidates of a text field."""
    return [Span(*line.span(), {ANY: line[0]}) for line in _LINE.finditer(text)]


def candidates(
    text: str, kind: str, spans: Sequence[Span], conventions: Collection[str]
) -> list[Candidate]:
    values = [read_span(span, conventions)[0] for span in spans]
    counts = Counter(values)
    relations = _arithmetic(values) if kind in ("money", "number") else {}
    as_total = weigh_totals(text, money_like(text, spans))[0] if kind == "money" else {}
    found = [Candidate(None, None, {"absent": 1})]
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
        found.append(Candidate(span, value, dict.fromkeys(names, 1.0) | near | total))
    return found


class Picker:
    def __init__(self, texts: list[list[Candidate]], right: list[list[bool]]) -> None:
        """Each text's candidates, and which of them have its label's value."""
        marks = [mark for its in right for mark in its]
        # With no candidate, only the labels of such texts can show that the field is absent.
        bare = [its[0] for its in right if len(its) == 1]
        self._absent_when_bare = round(sum(bare) / (len(bare) + 1), 6)
        self._columns = DictVectorizer()
        features = self._columns.fit_transform(c.features for its in texts for c in its)
        is_telling = len(set(marks)) == 2
        self._model = (
            LogisticRegression(C=3, max_iter=300).fit(features, marks) if is_telling else None
        )

    def pick(self, text: list[Candidate]) -> tuple[Candidate, float]:
        """The likeliest candidate, and the probability of its value."""
        if len(text) == 1:
            return text[0], self._absent_when_bare
        odds = np.zeros(len(text))
        if self._model:
            odds = self._columns.transform(c.features for c in text) @ self._model.coef_[0]
        by_value: dict[str | None, int] = {}
        for index in np.argsort(-odds, kind="stable"):
            by_value.setdefault(text[index].value, index)
        best = list(by_value.values())
        return text[best[0]], round(float(softmax(odds[best])[0]), 6)
