"""A value's position in a text, with its possible readings."""

from dataclasses import dataclass, field

# The conventions that settle ambiguous forms such as 1.200 and 03/04/2026.
COMMA, POINT, DAY_FIRST, MONTH_FIRST = "decimal comma", "decimal point", "day first", "month first"
YEAR_FIRST = "year first"  # No locale settles a form in favour of this one.
ANY = "any"


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    # Its normal form under each convention that allows it, the likelier first.
    readings: dict[str, str] = field(hash=False)
    # Why it is uncertain under any convention. Messages put the field's name first.
    doubt: str = ""


def merged(readings: dict[str, str]) -> dict[str, str]:
    values = list(readings.values())
    return {ANY: values[0]} if len(values) == 2 and values[0] == values[1] else readings
