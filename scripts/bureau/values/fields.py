"""The types that a field can have, each with one normal form."""

from collections.abc import Callable

from bureau.values.amounts import numbers_in, parse_number
from bureau.values.dates import dates_in, parse_date
from bureau.values.tax_ids import parse_tax_id, stands_in

Value = str | float | None


def _number(text: str) -> float | None:
    number = parse_number(text)
    return None if number is None else float(number)


def _text(text: str) -> str | None:
    return " ".join(text.split()) or None


FIELD_TYPES: dict[str, Callable[[str], Value]] = {
    "text": _text,
    "money": _number,
    "number": _number,
    "date": parse_date,
    "tax_id": parse_tax_id,
}


def same_value(first: Value, second: Value) -> bool:
    if isinstance(first, str) and isinstance(second, str):
        return first.casefold() == second.casefold()
    return first == second


def occurs_in(text: str, kind: str, value: Value) -> bool:
    """Whether the text has this normal value, in any of the forms of its type."""
    if value is None:
        return False
    if isinstance(value, float):
        return abs(value) in map(float, numbers_in(text))
    if kind == "date":
        return value in dates_in(text)
    if kind == "tax_id":
        return stands_in(value, text)
    return value.casefold() in " ".join(text.split()).casefold()
