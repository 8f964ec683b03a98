"""Finding rivals: other values in the text that a field could have, which nothing rules out.

A small model is just as confident when it picks the wrong one of two such values as when it picks
the right one. So its choice needs support that does not come from the model.
"""

import re
from collections.abc import Sequence

from bureau.cascade.kinds.candidates import Candidates, value_key, weighed_by_name
from bureau.cascade.types import Task
from bureau.cascade.values.cues import is_pointed_to, money_like, roles_in
from bureau.cascade.values.names import NAME
from bureau.cascade.values.readings import ANY, Span
from bureau.cascade.values.words import folded
from bureau.files.records import Record

_LEAST_ODDS = 3  # Code must find the chosen value this many times as likely as any other.
_CODE = re.compile(r"\w+(?:[./-]\w+)*")
_SENTENCE_START = re.compile(r"(?:^|[.!?\n])\s*$")


def _shape(code: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", code))


def _words(text: str) -> set[str]:
    return {*_CODE.findall(folded(text))}


def _of_same_form(text: str, chosen: Span) -> list[Span]:
    """Return the chosen span and its possible rivals, for a text field, which has no candidates.

    The rivals of a code are codes of the same pattern, and those of a name are other names.
    """
    quote = text[chosen.start : chosen.end]
    if _CODE.fullmatch(quote) and re.search(r"\d", quote):
        found = [each for each in _CODE.finditer(text) if _shape(each[0]) == _shape(quote)]
    elif 2 * sum(map(len, NAME.findall(quote))) > len(quote):
        found = [
            each
            for each in NAME.finditer(text)
            if (" " in each[0]) == (" " in quote) and len(each[0]) > 1
            # Any word has a capital at the start of a sentence.
            if " " in each[0]
            or not _SENTENCE_START.search(text, max(0, each.start() - 8), each.start())
        ]
    else:
        found = []
    # A shorter or a longer form of the same name is no rival.
    own = _words(quote)
    others = (each for each in found if not (own <= (its := _words(each[0])) or its <= own))
    return [chosen, *(Span(*each.span(), {ANY: each[0]}) for each in others)]


def _has_its_role(text: str, field: str, chosen: Span, spans: Sequence[Span]) -> bool:
    """Return whether the role in the field's name, if it has one, points to the chosen value."""
    places = (span for span in spans if value_key(span) == value_key(chosen))
    return not roles_in(field) or any(is_pointed_to(text, span, spans, field) for span in places)


def rival_of(task: Task, field: str, found: Candidates, reading: Record) -> str:
    """Return the likeliest rival of a model's reading, as written, or "" if all are ruled out."""
    if "start" not in reading or "by" in reading:
        return ""  # The field is absent or a list, or a measured rule has chosen its value.
    text, kind, shares = task["text"], task["fields"][field], found.shares
    if kind == "text":
        chosen = Span(reading["start"], reading["end"], {ANY: reading["value"]})
        spans = sorted(_of_same_form(text, chosen), key=lambda span: span.start)
        shares = weighed_by_name(text, spans, field, kind)
    else:
        chosen = next(span for span in shares if span.start == reading["start"])
        spans = sorted(shares, key=lambda span: span.start)
        if kind == "money" and chosen in (amounts := money_like(text, spans)):
            spans = amounts
    if not (others := [span for span in spans if value_key(span) != value_key(chosen)]):
        return ""
    rival = max(others, key=shares.__getitem__)
    is_ahead = shares[chosen] > _LEAST_ODDS * shares[rival]
    if is_ahead and (found.is_total or _has_its_role(text, field, chosen, spans)):
        return ""
    return text[rival.start : rival.end]
