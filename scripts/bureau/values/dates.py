"""Dates in ISO form, day first, or with the month's name in Portuguese or English."""

import re
from datetime import date

_MONTHS = (
    "janeiro january", "fevereiro february", "março marco march", "abril april", "maio may",
    "junho june", "julho july", "agosto august", "setembro september", "outubro october",
    "novembro november", "dezembro december",
)  # fmt: skip
MONTH_NUMBERS = {
    spelling: number
    for number, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
_NAME = rf"(?P<month>{'|'.join(MONTH_NUMBERS)})\.?"
_DAY = "(?P<day>[0-9]{1,2})"
_YEAR = "(?P<year>[0-9]{4}|[0-9]{2})"
_GAP = r"(?:\s+de\s+|[\s/-]{1,3})"
_FORMS = [
    re.compile(rf"(?<![0-9]){form}(?![0-9])")
    for form in (
        rf"(?P<year>[0-9]{{4}})[/-](?P<month>[0-9]{{1,2}})[/-]{_DAY}",
        rf"{_DAY}[/.-](?P<month>[0-9]{{1,2}})[/.-]{_YEAR}",
        rf"{_DAY}[º°o]?{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"{_NAME} {_DAY},? (?P<year>[0-9]{{4}})",
    )
]
_FIRST_YEAR_READ_AS_PAST_CENTURY = 69  # As in POSIX.


def dates_in(text: str) -> set[str]:
    found = (_iso(match) for form in _FORMS for match in form.finditer(text.lower()))
    return {each for each in found if each}


def parse_date(text: str) -> str | None:
    dates = dates_in(text)
    return dates.pop() if len(dates) == 1 else None


def full_year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 2:
        year += 1900 if year >= _FIRST_YEAR_READ_AS_PAST_CENTURY else 2000
    return year


def _iso(match: re.Match[str]) -> str | None:
    year = full_year(match["year"])
    month = MONTH_NUMBERS.get(match["month"]) or int(match["month"])
    try:
        return date(year, month, int(match["day"])).isoformat()
    except ValueError:
        return None
