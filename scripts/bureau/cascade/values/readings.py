"""A value's place in a text, and what it could mean."""

from dataclasses import dataclass, field

# The conventions, of which a form such as 1.200 or 03/04/2026 needs one.
COMMA, POINT, DAY_FIRST, MONTH_FIRST = "decimal comma", "decimal point", "day first", "month first"
YEAR_FIRST = "year first"  # No locale settles a form in favour of this one.
ANY = "any"


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    # Its normal form under each convention that allows it, the likelier first.
    readings: dict[str, str] = field(hash=False)
    doubt: str = ""  # Why no convention makes it safe to accept. It follows the field's name.


def merged(readings: dict[str, str]) -> dict[str, str]:
    values = list(readings.values())
    return {ANY: values[0]} if len(values) == 2 and values[0] == values[1] else readings
