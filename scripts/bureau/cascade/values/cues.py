"""Scoring a field's candidates by their distance from the words of the field's name.

This needs no model and no labelled rows, but the name must be in the text's language.
"""

import math
import re
from bisect import bisect
from collections.abc import Sequence

from bureau.cascade.values.locales import compiled
from bureau.cascade.values.readings import Span
from bureau.cascade.values.words import WORD, folded, similarity, words_of

_STEP = re.compile(
    r"(?P<end>[.!?](?=\s|$)|[;\n])|(?P<and>\b(?:e|y|and|ou|or)\b)|[,()](?!\d)|\w+(?:[.,/-]\d+)*"
)
_SIGN_BEFORE = r"<<currency>>\.? ?$"
_SIGN_AFTER = r" ?(?:<<currency>>(?! ?\d)|<<currency_word>>)"
# These words name a type instead of a role, so they do not show that a field is present.
_TYPE_WORDS = {
    *("amount", "value", "valor", "brl", "usd", "eur", "gbp", "reais"),
    *("date", "data", "day", "dia", "number", "numero", "tax", "cpf", "cnpj"),
    *("importe", "montant", "betrag", "fecha", "datum"),
}
_DATE_WORDS = {"date", "data", "fecha", "datum", "day", "dia", "the"}
_JOINING_WORDS = {"the", "and", "for", "dos", "das", "por", "com", "para"}
_REACH, _LABEL_SLACK = 200, 16  # In characters.
# Chosen on the development tasks. Distances are in words, and weights in logits.
_BREAKS = {"end": 8, "and": 3}
_BACKWARDS, _HALF_DISTANCE = 1.5, 16
_CUE, _TOTAL, _CURRENCY, _CENTS, _PRESENT = 8.0, 2.4, 5.0, 2.5, 1.0


def _distance(text: str, word: re.Match[str], span: Span) -> float:
    is_before = word.end() <= span.start
    start, end = (word.end(), span.start) if is_before else (span.end, word.start())
    if end - start > _REACH:
        return math.inf
    steps = sum(_BREAKS.get(step.lastgroup or "", 1) for step in _STEP.finditer(text[start:end]))
    return steps if is_before else _BACKWARDS * steps + 1


def _pointed(text: str, cue: str, spans: Sequence[Span]) -> dict[int, float]:
    """Return the cue's strength for each candidate, keyed by the candidate's start.

    Each occurrence of the cue word, or of a word that begins like it, points to the nearest
    candidate.
    """
    starts, strengths = [span.start for span in spans], dict[int, float]()
    for word in WORD.finditer(text):
        if alike := similarity(cue, folded(word[0])):
            place = bisect(starts, word.start())
            beside = spans[max(0, place - 1) : place + 1]
            distance, start = min((_distance(text, word, each), each.start) for each in beside)
            strength = alike * 0.5 ** (distance / _HALF_DISTANCE)
            strengths[start] = max(strength, strengths.get(start, 0))
    return strengths


def _looks_like_money(text: str, span: Span) -> float:
    written = text[span.start : span.end]
    if (
        compiled(_SIGN_BEFORE).search(text, max(0, span.start - 5), span.start)
        or compiled(_SIGN_AFTER).match(text, span.end)
        or compiled("<<currency>>").search(written)
    ):
        return _CURRENCY
    return _CENTS * bool(re.search(r"[.,]\d\d\W?$|[^\W\d]", written))


def money_like(text: str, spans: Sequence[Span]) -> list[Span]:
    """Return the spans that look like money or are labelled as a total, or all if none does."""
    amounts = [
        span
        for span in spans
        if _looks_like_money(text, span)
        or re.search(r"(?i)total[: ]+$", text[max(0, span.start - 12) : span.start])
    ]
    return amounts or list(spans)


def is_named(text: str, span: Span, name: str) -> bool:
    """Return whether every word of a field's name occurs shortly before this value."""
    before = words_of(text[max(0, span.start - len(name) - _LABEL_SLACK) : span.start])
    words = {*words_of(name)} - _JOINING_WORDS
    return bool(words) and words <= {*before}


def roles_in(name: str) -> set[str]:
    """Return the words of a field's name that say more than a type, such as "due" in `due_date`."""
    return {*words_of(name)} - _JOINING_WORDS - _TYPE_WORDS


def is_pointed_to(text: str, span: Span, spans: Sequence[Span], name: str) -> bool:
    """Return whether this span is the nearest candidate to a role word of the field's name."""
    return any(_pointed(text, word, spans).get(span.start) for word in roles_in(name))


def is_plain_date(name: str) -> bool:
    """Return whether a field's name says no more than "date", unlike `due_date`."""
    return {*re.findall(r"[^\W_]+", folded(name))} <= _DATE_WORDS


def cue_logits(text: str, spans: Sequence[Span], name: str, kind: str) -> tuple[list[float], float]:
    """Return a logit for each candidate, and one for the field being absent."""
    looks = [_looks_like_money(text, span) if kind == "money" else 0.0 for span in spans]
    # A bare number among amounts is a count or a code, so it must not attract their cues.
    least = min(max(looks), _CENTS)
    rivals = [span for span, each in zip(spans, looks, strict=True) if each >= least]

    def with_cues(logits: list[float], cues: dict[str, float]) -> list[float]:
        for cue, weight in cues.items():
            pointed = _pointed(text, cue, rivals)
            # A word that stands beside several values tells little about which is meant.
            values = {tuple(s.readings.values()) for s in rivals if pointed.get(s.start)}
            share = weight / max(1, len(values))
            logits = [
                x + share * pointed.get(s.start, 0) for x, s in zip(logits, spans, strict=True)
            ]
        return logits

    words = [word for word in words_of(name) if word not in _JOINING_WORDS]
    roles = {word: _CUE for word in words if word not in _TYPE_WORDS}
    types = {word: _CUE for word in words if word in _TYPE_WORDS}
    if kind == "money" and "total" not in roles:
        types["total"] = _TOTAL
    by_type = with_cues(looks, types)
    return with_cues(by_type, roles), max(by_type) - _PRESENT if roles else -math.inf
