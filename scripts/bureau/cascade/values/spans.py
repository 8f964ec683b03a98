"""Finding every span of a text that could be a value of a given type."""

import re
from functools import lru_cache

from bureau.cascade.values.amounts import amounts_in
from bureau.cascade.values.currencies import currencies_in
from bureau.cascade.values.dates import dates_in
from bureau.cascade.values.readings import ANY, Span
from bureau.cascade.values.tax_ids import parse_tax_id

_TAX_ID = re.compile(
    r"(?<![0-9])(?:[0-9A-Z]{2}\.[0-9A-Z]{3}\.[0-9A-Z]{3} ?/ ?[0-9A-Z]{4} ?- ?[0-9]{2}"
    r"|[0-9]{8}/[0-9]{4}-?[0-9]{2}|[0-9]{3}\.?[0-9]{3}\.?[0-9]{3}-?[0-9]{2}|[0-9]{14}"
    r"|\b(?=[A-Z]{0,7}[0-9])[0-9A-Z]{12}[0-9]{2}\b)(?![0-9])"
)
_TIME = re.compile(r"(?<![0-9.,])[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?![0-9]|[.,][0-9])")


def _tax_ids(text: str) -> list[Span]:
    found = ((each.span(), parse_tax_id(each[0])) for each in _TAX_ID.finditer(text))
    return [Span(*place, {ANY: tax_id}) for place, tax_id in found if tax_id]


def _without_other_values(text: str) -> str:
    """Blank out dates, times and tax ids, except plain digits, which may also be a number."""
    places = [(span.start, span.end) for span in (*dates_in(text), *_tax_ids(text))]
    characters = list(text)
    for start, end in places + [found.span() for found in _TIME.finditer(text)]:
        if not re.fullmatch(r"[0-9]+(?:[.,][0-9]{2})?", text[start:end]):
            characters[start:end] = "\0" * (end - start)
    return "".join(characters)


# This is cached because a step parses each text several times.
@lru_cache(maxsize=256)
def spans_in(text: str, kind: str, subject: str = "") -> tuple[Span, ...]:
    """Return the candidates of a type, in the text's order.

    `subject` is the field's name for a date, and the currency of the job's locale for a currency.
    """
    if kind == "date":
        return tuple(dates_in(text, subject))
    if kind == "currency":
        return tuple(currencies_in(text, subject))
    if kind == "tax_id":
        return tuple(_tax_ids(text))
    return tuple(amounts_in(_without_other_values(text), is_money=kind == "money"))
