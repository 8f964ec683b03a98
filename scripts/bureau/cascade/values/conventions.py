"""Inferring a file's conventions: its decimal mark, and its order of day and month."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from bureau.cascade.values.readings import COMMA, DAY_FIRST, MONTH_FIRST, POINT, Span

CLEAR_MAJORITY = 0.8
TWO_WAYS = "can be read in two ways; --locale may settle it"
_RIVALS = {COMMA: POINT, POINT: COMMA, DAY_FIRST: MONTH_FIRST, MONTH_FIRST: DAY_FIRST}


def shown_by(spans: Iterable[Span]) -> list[str]:
    """Return the conventions that most of a text's unambiguous values follow."""
    clear = Counter(key for span in spans if len(span.readings) == 1 for key in span.readings)
    return [each for each, rival in _RIVALS.items() if clear[each] > clear[rival]]


def settle(texts: Iterable[Iterable[Span]]) -> list[str]:
    """Return the conventions of a clear majority of the texts that have unambiguous values."""
    votes = Counter(each for spans in texts for each in shown_by(spans))
    return [
        each
        for each, rival in _RIVALS.items()
        if votes[each] and votes[each] >= CLEAR_MAJORITY * (votes[each] + votes[rival])
    ]


def upheld(conventions: Collection[str], spans: Sequence[Span]) -> list[str]:
    """Return those of the file's conventions that this text does not contradict."""
    shown = shown_by(spans)
    return [each for each in conventions if _RIVALS[each] not in shown]


def read_span(span: Span, conventions: Collection[str]) -> tuple[str, str]:
    """Return a span's likeliest value, and the reason for any doubt about it."""
    settled = [value for key, value in span.readings.items() if key in conventions]
    values = settled or list(span.readings.values())
    return values[0], span.doubt or (TWO_WAYS if len(values) > 1 else "")
