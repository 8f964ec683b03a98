"""The types that a field can have, each with one normal form."""

import re
from collections.abc import Callable
from functools import partial

from bureau.cascade.values.conventions import read_span
from bureau.cascade.values.currencies import parse_currency
from bureau.cascade.values.locales import compiled
from bureau.cascade.values.readings import COMMA, DAY_FIRST
from bureau.cascade.values.spans import spans_in
from bureau.cascade.values.tax_ids import parse_tax_id, stands_in

Value = str | float | None
NUMERIC = ("money", "number")
TABLE = "table"  # The type of a schema's field whose value is a list of rows.


def _number(text: str, kind: str) -> float | None:
    """Parse a text that holds exactly one amount, or return None.

    The decimal comma is assumed, because the studies' documents are Brazilian.
    """
    spans = spans_in(text.strip().removesuffix("%"), kind)
    if len(spans) != 1:
        return None
    [span] = spans
    value, doubt = read_span(span, [COMMA])
    rest = f"{text.strip()[: span.start]} {text.strip()[span.end :]}"
    rest = compiled("<<currency>>|<<currency_word>>").sub("", rest)
    # A model that writes 1,200 may mean thousands, whatever the document's language.
    is_guess = value != next(iter(span.readings.values()))
    return None if doubt or is_guess or re.search(r"[^\s.,%]", rest) else float(value)


def _date(text: str) -> str | None:
    dates = {read_span(span, [DAY_FIRST])[0] for span in spans_in(text, "date")}
    return dates.pop() if len(dates) == 1 else None


def _text(text: str) -> str | None:
    return " ".join(text.split()) or None


FIELD_TYPES: dict[str, Callable[[str], Value]] = {
    "text": _text,
    "money": partial(_number, kind="money"),
    "number": partial(_number, kind="number"),
    "date": _date,
    "currency": parse_currency,
    "tax_id": parse_tax_id,
}


def occurs_in(text: str, kind: str, value: Value) -> bool:
    """Return whether this normalised value occurs in the text, in any form of its type."""
    if value is None:
        return False
    if isinstance(value, float):
        written = (each for span in spans_in(text, kind) for each in span.readings.values())
        return abs(value) in (abs(float(each)) for each in written)
    if kind in ("date", "currency"):
        return any(value == read_span(span, [DAY_FIRST])[0] for span in spans_in(text, kind))
    if kind == "tax_id":
        return stands_in(value, text)
    return value.casefold() in " ".join(text.split()).casefold()
