"""Parsing digits and separators under each decimal convention."""

import re
from decimal import Decimal

from bureau.cascade.values.readings import ANY, COMMA, POINT

_GROUPS = r"[1-9][0-9]{0,2}(?:(?P<gap>[%s'\u2019\s])[0-9]{3}(?:(?P=gap)[0-9]{3})*)"
_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_FORMS = {
    COMMA: re.compile(rf"(?P<whole>{_GROUPS % '.'}|[0-9]*)(?:,(?P<part>[0-9]+))?"),
    POINT: re.compile(rf"(?P<whole>{_GROUPS % ','}|{_LAKHS}|[0-9]*)(?:\.(?P<part>[0-9]+))?"),
}
# OCR and small models may write the same mark for thousands and decimals: 14.850.20.
_ONE_MARK = re.compile(rf"(?P<whole>{_GROUPS % '.,'})(?P=gap)(?P<part>[0-9]{{2}})")
_MOST_CHARACTERS = 24


def _number(found: re.Match[str]) -> Decimal:
    whole = re.sub("[^0-9]", "", found["whole"]) or "0"
    return Decimal(f"{whole}.{found['part']}" if found["part"] else whole)


def read_digits(digits: str) -> dict[str, Decimal]:
    """Return the value under each convention, the likelier first.

    The larger value is likelier, because three digits after a mark are usually thousands.
    """
    if len(digits) > _MOST_CHARACTERS:
        return {}
    if garbled := _ONE_MARK.fullmatch(digits):
        return {ANY: _number(garbled)}
    found = {key: _number(m) for key, form in _FORMS.items() if (m := form.fullmatch(digits))}
    return dict(sorted(found.items(), key=lambda each: -each[1]))
