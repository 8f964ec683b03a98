"""Every place in a text that could be a value of some type, with what it could mean."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from bureau.values.dates import MONTH_NUMBERS, full_year
from bureau.values.tax_ids import parse_tax_id

# The conventions, of which a form such as 1.200 or 03/04/2026 needs one.
COMMA, POINT, DAY_FIRST, MONTH_FIRST = "decimal comma", "decimal point", "day first", "month first"
ANY = "any"
CURRENCY = r"(?:R\$|US\$|RM|BRL|USD|EUR|GBP|[$€£])"


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    readings: dict[str, str]  # Its normal form, under each convention that allows it.


_MONTHS = MONTH_NUMBERS | {"sept": 9}
_NAME = rf"(?P<name>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|[º°o])?"
_YEAR = r"(?P<year>(?:19|20)[0-9]{2}|[0-9]{2}(?![:,.][0-9]))"
_CENTURY = "(?P<year>(?:19|20)[0-9]{2})"
_GAP = r"(?:\s+(?:de|of)\s+|,?[\s/.-]{0,3})"
_DATE_FORMS = [
    re.compile(rf"(?<![0-9])(?<![0-9][/.,]){form}(?![0-9]|[/.][0-9])", re.IGNORECASE)
    for form in (
        rf"{_CENTURY}(?P<mark>[/.-])(?P<month>[0-9]{{1,2}})(?P=mark)(?P<day>[0-9]{{1,2}})",
        rf"(?P<one>[0-9]{{1,2}})(?P<mark> ?[/.-] ?)(?P<two>[0-9]{{1,2}})(?P=mark){_YEAR}",
        rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"\b{_NAME}\s{_DAY}(?:,\s?|\s){_CENTURY}",
        rf"(?<![\w-]){_CENTURY}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})(?![\w-])",
        rf"(?<![\w-])(?P<one>[0-9]{{2}})(?P<two>[0-9]{{2}}){_CENTURY}(?![\w-])",
    )
]
_TAX_ID = re.compile(
    r"(?<![0-9])(?:[0-9A-Z]{2}\.[0-9A-Z]{3}\.[0-9A-Z]{3} ?/ ?[0-9A-Z]{4} ?- ?[0-9]{2}"
    r"|[0-9]{8}/[0-9]{4}-?[0-9]{2}|[0-9]{3}\.?[0-9]{3}\.?[0-9]{3}-?[0-9]{2}|[0-9]{14}"
    r"|\b(?=[A-Z]{0,7}[0-9])[0-9A-Z]{12}[0-9]{2}\b)(?![0-9])"
)
_TIME = re.compile(r"(?<![0-9.,])[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?![0-9]|[.,][0-9])")
_NUMBER = re.compile(
    rf"(?P<sign>(?<![\w.)-])[-\u2212](?:{CURRENCY}\s?)?)?(?<![0-9])(?<![0-9][.,])"
    r"(?P<digits>[0-9]{1,3}(?:[ \u00a0\u202f][0-9]{3}){1,9},[0-9]{2}(?![0-9])"
    r"|[0-9]+(?:[.,][0-9]+)*)"
)
_NUMBER_FORMS = {
    COMMA: re.compile(r"(?:[1-9][0-9]{0,2}(?:[.\s][0-9]{3})+|[0-9]+)(?:,[0-9]+)?"),
    POINT: re.compile(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?"),
}
_MOST_DIGITS = 24
_SCALE = re.compile(
    r" (?:(?P<e3>mil|thousand)|(?P<e6>milh[ãa]o|milh[õo]es|million)"
    r"|(?P<e9>bilh[ãa]o|bilh[õo]es|billion))\b",
    re.IGNORECASE,
)


def _merged(readings: dict[str, str]) -> dict[str, str]:
    values = list(readings.values())
    return {ANY: values[0]} if len(values) == 2 and values[0] == values[1] else readings


def _date_readings(found: re.Match[str]) -> dict[str, str]:
    parts = found.groupdict()
    if "one" in parts:
        one, two = int(parts["one"]), int(parts["two"])
        orders = {DAY_FIRST: (two, one), MONTH_FIRST: (one, two)}
    else:
        month = _MONTHS.get(parts["name"].casefold(), 0) if "name" in parts else parts["month"]
        orders = {ANY: (int(month), int(parts["day"]))}
    readings = {}
    for convention, (month, day) in orders.items():
        with suppress(ValueError):
            readings[convention] = date(full_year(parts["year"]), month, day).isoformat()
    return _merged(readings)


def _dates(text: str) -> Iterator[Span]:
    for form in _DATE_FORMS:
        for found in form.finditer(text):
            if readings := _date_readings(found):
                yield Span(*found.span(), readings)


def _tax_ids(text: str) -> Iterator[Span]:
    for found in _TAX_ID.finditer(text):
        if tax_id := parse_tax_id(found[0]):
            yield Span(*found.span(), {ANY: tax_id})


def _numbers(text: str) -> Iterator[Span]:
    """Those that are no part of a date, a time or a tax id."""
    others = [(s.start, s.end) for s in (*_dates(text), *_tax_ids(text))]
    others += [found.span() for found in _TIME.finditer(text)]
    taken = {
        at for start, end in others if not text[start:end].isdigit() for at in range(start, end)
    }
    for found in _NUMBER.finditer(text):
        digits = found["digits"]
        if found.start("digits") in taken or len(digits) > _MOST_DIGITS:
            continue
        readings = {}
        for convention, form in _NUMBER_FORMS.items():
            if form.fullmatch(digits):
                kept = re.sub(r"[.\s]" if convention == COMMA else ",", "", digits)
                sign = "-" if found["sign"] else ""
                readings[convention] = f"{Decimal(sign + kept.replace(',', '.')):f}"
        if readings:
            yield Span(*found.span(), _merged(readings))


def _amounts(text: str) -> Iterator[Span]:
    for span in _numbers(text):
        if scale := _SCALE.match(text, span.end):
            factor = Decimal(f"1{scale.lastgroup}")
            readings = {key: f"{Decimal(each) * factor:f}" for key, each in span.readings.items()}
            yield Span(span.start, scale.end(), readings)
        elif "%" not in text[span.end : span.end + 2]:
            yield span


_FINDERS: dict[str, Callable[[str], Iterator[Span]]] = {
    "date": _dates,
    "tax_id": _tax_ids,
    "number": _numbers,
    "money": _amounts,
}


def spans_in(text: str, kind: str) -> list[Span]:
    return sorted(_FINDERS[kind](text), key=lambda span: span.start)
