"""Which decimal mark and which order of day and month a file uses."""

from collections import Counter
from collections.abc import Collection, Iterable

from bureau.values.spans import COMMA, DAY_FIRST, MONTH_FIRST, POINT, Span, spans_in

LOCALES = {
    "pt-BR": [COMMA, DAY_FIRST],
    "en-GB": [POINT, DAY_FIRST],
    "en-US": [POINT, MONTH_FIRST],
}
CLEAR_MAJORITY = 0.8
_RIVALS = {"number": (COMMA, POINT), "date": (DAY_FIRST, MONTH_FIRST)}


def settle(texts: Iterable[str]) -> list[str]:
    """The conventions of a clear majority of the texts that have a form which shows theirs."""
    votes: Counter[str] = Counter()
    for text in texts:
        for kind, (one, other) in _RIVALS.items():
            clear = Counter(c for s in spans_in(text, kind) if len(r := s.readings) == 1 for c in r)
            if clear[one] != clear[other]:
                votes[one if clear[one] > clear[other] else other] += 1
    return [
        each
        for rivals in _RIVALS.values()
        for each in rivals
        if votes[each] and votes[each] >= CLEAR_MAJORITY * sum(votes[r] for r in rivals)
    ]


def read_span(span: Span, conventions: Collection[str]) -> tuple[str, bool]:
    """Its value, and whether that is a guess between two readings."""
    settled = [value for key, value in span.readings.items() if key in conventions]
    values = settled or list(span.readings.values())
    # Three digits after a mark are more often thousands than decimals.
    return min(values, key=lambda value: "." in value), len(values) > 1
