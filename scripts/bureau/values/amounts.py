"""Numbers as Brazilian documents write them, and as small models garble them."""

import re
from decimal import Decimal

_NUMBER = r"[0-9]+(?:[.,][0-9]+)*"
# Bounded, or a long run of such groups would be searched to its end from each of them.
_SPACED_THOUSANDS = r"[0-9]{1,3}(?:\s[0-9]{3}){1,9},[0-9]{2}"
_AMOUNT = re.compile(
    rf"(?P<sign>-?)\s*(?:R\$|BRL|US\$|\$)?\s*(?P<inner_sign>-?)\s*"
    rf"(?P<digits>{_SPACED_THOUSANDS}|{_NUMBER})\s*(?:reais|real|BRL|%)?[.,]?",
    re.IGNORECASE,
)
_MOST_CHARACTERS = 40


def parse_number(text: str) -> Decimal | None:
    """`R$ 14.850,20`, `14850.20` and `14.850.20` are one number. `1,200` is ambiguous: None."""
    text = text.strip()
    found = _AMOUNT.fullmatch(text) if len(text) <= _MOST_CHARACTERS else None
    number = _read_digits(re.sub(r"\s", ".", found["digits"])) if found else None
    if found is None or number is None:
        return None
    return -number if found["sign"] or found["inner_sign"] else number


def _read_digits(digits: str) -> Decimal | None:
    *whole, last = re.split("[.,]", digits)
    marks = re.findall("[.,]", digits)
    if not whole:
        return Decimal(last)
    grouped = len(whole[0]) <= 3 and whole[0][0] != "0" and all(len(g) == 3 for g in whole[1:])
    if grouped and len(last) == 3 and len(set(marks)) == 1:
        return None if marks == [","] else Decimal("".join(whole) + last)
    if len(whole) == 1 or (grouped and len(set(marks[:-1])) == 1):
        return Decimal(f"{''.join(whole)}.{last}")
    return None


def numbers_in(text: str) -> set[Decimal]:
    """The size of every number that stands in the text."""
    written = re.findall(_NUMBER, text) + re.findall(_SPACED_THOUSANDS, text)
    return {number for each in written if (number := parse_number(each)) is not None}
