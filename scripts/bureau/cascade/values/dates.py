"""The dates in a text, in figures or with the month's name."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date

from bureau.cascade.values.locales import compiled, months
from bureau.cascade.values.readings import ANY, DAY_FIRST, MONTH_FIRST, YEAR_FIRST, Span, merged
from bureau.cascade.values.words import folded

_LETTER = r"[^\W\d_]"
# "Out" and "set" are months in Portuguese alone.
_MONTH = rf"(?<!{_LETTER})(?!(?i:out|set) of\b)(?P<name><<month>>)(?!{_LETTER})\.?"
# But not "twenty-first".
_FIRST = r"\b(?i:(?<!ty[- ])(?<!simo )(?:first|primeiro|primero|premier))"
_ORDINAL = r"(?i:st|nd|rd|th|er|ᵉʳ|\.?[º°ª]|r?o\b)"
_DAY = rf"(?P<day>[0-9]{{1,2}}|{_FIRST}){_ORDINAL}?"
_YEAR = r"(?P<year>(?:1[5-9]|2[01])[0-9]{2}|1\.9[0-9]{2}|2\.0[0-9]{2})"
_SHORT_YEAR = r"(?P<year>[0-9]{2})"
_OF = r"(?i:del?|of|day of|d[ií]as? d(?:el|o) m[eê]s de|del año|do ano de)"
_GAP = rf"(?:,?\s+{_OF}\s+|\s{{0,2}}[,/.-]?\s{{0,2}})"
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?"
_MARK = r"(?P<mark> ?[/.\u2013-] ?)"
_ENDS = r"(?![0-9]|[/.,:][0-9]| ?(?i:hrs?)\b|(?<![0-9]{4}) ?(?i:[ap]m)\b|h\b| ?%)"
# If two matches overlap, the earlier form wins: "Room 12 March 5, 2026" is not in the year 5.
_FORMS = (
    rf"{_YEAR}{_MARK}(?P<month>[0-9]{{1,2}})(?P=mark)(?P<day>[0-9]{{1,2}})(?![0-9]|[/.][0-9])",
    rf"(?P<one>[0-9]{{1,2}}){_MARK}(?P<two>[0-9]{{1,2}})(?P=mark){_YEAR}(?![0-9]|[/.][0-9])",
    rf"(?P<one>[0-9]{{1,2}})\. (?P<two>[0-9]{{1,2}})\. ?{_YEAR}{_ENDS}",
    rf"{_MONTH}{_GAP}(?i:the )?{_DAY}(?![0-9])(?: {_CLOCK}(?: [A-Z]{{2,4}})?)?{_GAP}{_YEAR}{_ENDS}",
    rf"(?<![0-9]:){_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}{_ENDS}",
    rf"{_YEAR}[ /.-]?{_MONTH}[ /.-]?{_DAY}{_ENDS}",
    rf"(?P<one>[0-9]{{1,2}}){_MARK}(?P<two>[0-9]{{1,2}})(?P=mark){_SHORT_YEAR}(?![0-9]|[/.:][0-9])",
    rf"{_DAY}(?P<mark>[/.-]?){_MONTH}(?P=mark){_SHORT_YEAR}{_ENDS}",
    rf"{_MONTH}(?P<mark>[/-]){_DAY}(?P=mark){_SHORT_YEAR}{_ENDS}",
    rf"{_DAY}{_GAP}{_MONTH},? ['\u2019]{_SHORT_YEAR}{_ENDS}",
    rf"{_MONTH} {_DAY},? ['\u2019]{_SHORT_YEAR}{_ENDS}",
    # Before a word, the last two digits are probably a count or an hour: "3 May 20 people".
    rf"(?P<loose>){_DAY} (?:de )?{_MONTH} (?:de )?{_SHORT_YEAR}{_ENDS}(?! ?{_LETTER})",
    r"(?<![\w-])(?P<year>(?:19|20)[0-9]{2})(?P<month>[0-9]{2})(?P<day>[0-9]{2})(?![\w-])",
    r"(?<![\w-])(?P<one>[0-9]{2})(?P<two>[0-9]{2})(?P<year>(?:19|20)[0-9]{2})(?![\w-])",
)
_STARTS = r"(?<![0-9])(?<![0-9][/.,](?=[0-9]))(?<![$€£])"
_NO_YEAR = rf"(?:{_DAY}{_GAP})?(?<!{_LETTER})<<month>>\.?(?: [0-9]{{1,2}}(?i:st|nd|rd|th)?)?"
_UNTIL = (
    r"(?: ?[\u2013\u2014&-] ?|(?<=\.)/"
    r"| (?i:to|until|till?|through|thru|and|or|ao?l?|até|hasta|au|jusqu.au|bis|e|y|et|und|ou) )"
    r"(?i:the |el |le |o |dia |zum |dem )*(?:(?:<<weekday>>|[A-Za-z]{2,4}\.?),? )?"
)
_RANGE_START = rf"(?:{_NO_YEAR}|(?<![\w/.:#-])[0-3]?[0-9](?:[/.][0-9]{{1,2}})?(?:\.|{_ORDINAL})?)"
_OTHER_DAY = (
    # Without a preposition or a leading zero, 7/4 may well be an address or a fraction.
    r"\b(?i:on|by|from|em|del?|el|le|du|am|date|data|fecha):? [0-3]?[0-9]/[0-3]?[0-9](?![\w/])"
    r"|(?<![\w/.,-])(?:0[1-9]/[0-3][0-9]|[0-3][0-9]/0[1-9]|[0-3]?[0-9]\.[01]?[0-9]\.)(?![\w/])"
    r"|\b(?i:the [0-3]?[0-9](?:st|nd|rd|th)|d[ií]a [0-3]?[0-9]|today|yesterday|tomorrow|hoje"
    r"|(?:ante)?ontem|amanhã|hoy|(?:ante)?ayer|mañana|aujourd.hui|hier|demain|heute|(?:vor)?gestern"
    r"|(?:über)?morgen)\b|\b<<weekday>>\b(?![, ]{0,2}(?:den |le )?\0)"
)
_ROLE = re.compile(
    r"(?i)\b(?:due\b|until|till\b|before|since|expir|valid|válid|venc|até|hasta|jusqu|échéance"
    r"|bis\b|fällig|gültig)[^\n\r.;]{0,20}\s*$"
)
_VERSION = re.compile(r"(?i)\b(?:v|ver|vers[iã]\w+|release|build|section|clause|§)[.: ]{0,2}$")
_CODE = re.compile(r"(?i)\bcode[.: ]{0,2}$")
_BIRTH = re.compile(r"(?i)\b(?:born|birth|d\.?o\.?b\b|nasc|nacid|nacim|née?\b|naiss|geb[.ou])")
_REACH = 40  # A date's label is searched for within this many characters before it.
_USUAL_YEARS = range(1900, 2100)
_LAST_SURE_YEAR = 39  # Two-digit years up to this are in this century, except in a date of birth.
_RECENT_YEARS = range(20, 32)
_OLD = 10  # In years.
_LAST_GUESSED_YEAR = 68  # As in POSIX.


def _year(found: re.Match[str], label: str) -> tuple[int, str]:
    """Return the year of a date, and a doubt if it is a guess."""
    year = int(found["year"].replace(".", ""))
    if len(found["year"]) > 2:
        return year, "" if year in _USUAL_YEARS else "ends in a number that may not be a year"
    is_birth = _BIRTH.search(label)
    doubt = "has a year of two digits, whose century is a guess"
    if "loose" in found.re.groupindex:
        doubt = "ends in two digits that may not be a year"
    elif year <= _LAST_SURE_YEAR and not is_birth:
        doubt = ""
    return year + (
        1900 if year > (_LAST_SURE_YEAR if is_birth else _LAST_GUESSED_YEAR) else 2000
    ), doubt


def _readings(found: re.Match[str], year: int) -> dict[str, str]:
    parts = found.groupdict()
    if "one" in parts:
        one, two = int(parts["one"]), int(parts["two"])
        orders = {DAY_FIRST: (two, one), MONTH_FIRST: (one, two)}
    else:
        month = months().get(folded(parts["name"]), 0) if "name" in parts else int(parts["month"])
        orders = {ANY: (month, int(parts["day"]) if parts["day"].isdigit() else 1)}
    readings = {}
    for convention, (month, day) in orders.items():
        with suppress(ValueError):
            readings[convention] = date(year, month, day).isoformat()
    return merged(readings)


def _matches(text: str) -> Iterator[re.Match[str]]:
    taken: set[int] = set()
    for form in _FORMS:
        for found in compiled(_STARTS + form).finditer(text):
            if taken.isdisjoint(places := range(*found.span())):
                # An impossible date still uses up its characters, so they form no other date.
                taken.update(places if not found[0].isdigit() else ())
                yield found


def _is_day_loose(found: re.Match[str]) -> bool:
    """Return whether the day may be some other number, as in "Q1 March 2026"."""
    if "name" not in found.re.groupindex or found.start("day") != found.start():
        return False
    is_in_word = found.string[found.start() - 1 : found.start()].isalpha()
    gap = found.string[found.end("day") : found.start("name")]
    return is_in_word or re.match(r"\s*[,\n\r]", gap) is not None


def _with_year_first(found: re.Match[str]) -> dict[str, str]:
    """Return the year-first reading of a form such as 26/03/15, if that year is more plausible."""
    if "one" in found.re.groupindex and len(found["year"]) == 2:
        first, middle, last = (int(found[part]) for part in ("one", "two", "year"))
        with suppress(ValueError):
            if first in _RECENT_YEARS and last <= first - _OLD:
                return {YEAR_FIRST: date(2000 + first, middle, last).isoformat()}
    return {}


def _is_in_number(found: re.Match[str]) -> bool:
    """Return whether a hyphenated date is part of a longer number, such as a telephone number."""
    start = found.start() - len(re.findall(r"[0-9-]*$", found.string[: found.start()][-40:])[0])
    whole = re.compile(r"[0-9-]*").match(found.string, start)
    is_range_or_time = r"[0-9]+(?:-[0-9]+){5}|[0-9]{4}(?:-[0-9]{2}){3,4}"
    return bool("-" in found[0] and whole and not re.fullmatch(is_range_or_time, whole[0]))


def dates_in(text: str, subject: str = "") -> list[Span]:
    """Return the dates in a text. `subject` is the field's name, which may mark a birth date."""
    spans: list[Span] = []
    for found in sorted(_matches(text), key=lambda each: each.start()):
        before = text[max(found.start() - _REACH, spans[-1].end if spans else 0) : found.start()]
        year, doubt = _year(found, f"{subject.replace('_', ' ')} {before}")
        if found.groupdict().get("mark") == "." and len(found["year"]) == 2:
            if _VERSION.search(before):
                continue
            if len(found[0]) < len("01.02.26"):
                doubt = "may be a version or a section, and no date"
        if len(found["year"]) == 2 and _CODE.search(before):
            doubt = "may be a code, and no date"
        if re.search(r"[0-9]-$", before) or re.match(r"-[0-9]", text[found.end() :][:2]):
            doubt = doubt or ("is part of a longer number" if _is_in_number(found) else "")
        if _is_day_loose(found):
            doubt = "starts with a number that may not be its day"
        if compiled(f"{_RANGE_START}{_UNTIL}$").search(before):
            doubt = "ends a range whose start has no year"
        if readings := _readings(found, year):
            spans.append(Span(*found.span(), readings | _with_year_first(found), doubt))
    return spans


def is_sole_date(text: str, spans: Sequence[Span]) -> bool:
    """Return whether the one date has no role, such as a deadline, and no other day is named."""
    labels = [text[max(0, span.start - _REACH) : span.start] for span in spans]
    if any(_ROLE.search(label) or _BIRTH.search(label) for label in labels):
        return False
    for span in spans:
        text = text[: span.start] + "\0" * (span.end - span.start) + text[span.end :]
    month = rf"(?<!{_LETTER})<<month>>(?!{_LETTER})"
    named = rf"(?<![0-9.,]){_DAY}(?: de | of |[ /.-]{{0,2}}){month}|{month}\.? [0-9]"
    # A second mention of the year is often a date in a form that was not recognised.
    year = rf"(?<![0-9A-Za-z]){next(iter(spans[0].readings.values()))[:4]}(?![0-9A-Za-z])"
    return not (compiled(f"{named}|{_OTHER_DAY}").search(text) or re.search(year, text))
