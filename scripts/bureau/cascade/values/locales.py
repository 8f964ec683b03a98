"""The words and signs used in amounts and dates, from Unicode's locale data through Babel.

The data is loaded on first use, because every job imports this module and most do not need it.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING

from bureau.cascade.values.readings import COMMA, DAY_FIRST, MONTH_FIRST, POINT
from bureau.cascade.values.words import folded
from bureau.files.errors import BureauError

if TYPE_CHECKING:
    from babel import Locale

LANGUAGES = (
    "en",
    "pt",
    "es",
    "fr",
    "de",
    "nl",
)  # If a word has two meanings, the earlier language wins.
# The locale data has none of these.
_MORE_SCALES = {
    **{"lakh": 5, "lakhs": 5, "lacs": 5, "crore": 7, "crores": 7},
    **{"biliao": 12, "bilioes": 12},
}
_MORE_ABBREVIATIONS = {"tsd": 3, "mn": 6, "mm": 6, "mln": 6, "bn": 9, "bln": 9, "mds": 9, "tn": 12}
_CURRENCY_WORDS = (
    "dollars?|d[oó]lar(?:es)?|euros?|rea(?:l|is|les)|pounds?|libras?|livres?|pfund"
    "|francs?|francos?|franken|pesos?|rupees?"
)
_LETTER_SIGNS = "RM|R[Pp]|Rs|Fr|kr"


@cache
def _languages() -> list["Locale"]:
    from babel import Locale

    return [Locale.parse(language) for language in LANGUAGES]


def conventions_of(name: str) -> list[str]:
    """Return the conventions of a locale such as pt-BR.

    A locale that writes the year first does not settle the order of day and month.
    """
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    try:
        locale = Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        locale = None
    if locale is None or locale.language not in LANGUAGES or not locale.territory:
        raise BureauError(
            f"the locale '{name}' is not known; give a language ({', '.join(LANGUAGES)}) "
            "and a country, as in pt-BR or en-US"
        )
    order = {"d": [DAY_FIRST], "M": [MONTH_FIRST]}.get(locale.date_formats["short"].pattern[0], [])
    return [COMMA if get_decimal_symbol(locale) == "," else POINT, *order]


@cache
def _month_spellings() -> dict[str, int]:
    names = {
        name.rstrip("."): number
        for locale in _languages()
        for width in ("wide", "abbreviated")
        for number, name in locale.months["format"][width].items()
    }
    # In French, "jui" starts two months.
    short = {name[:3]: number for name, number in names.items() if name[:3] != "jui"}
    return short | names | {"Maerz": 3, "Mrz": 3, "Jänner": 1, "setiembre": 9}


@cache
def months() -> dict[str, int]:
    """Return each month's number, keyed by its name without case or accents."""
    return {folded(name): number for name, number in _month_spellings().items()}


def _weekdays() -> list[str]:
    return [name for locale in _languages() for name in locale.days["format"]["wide"].values()]


@cache
def _scale_spellings(width: str) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for locale in _languages():
        for patterns in locale.compact_decimal_formats[width].values():
            for size, pattern in patterns.items():
                if word := re.fullmatch(r"0\s?([^\W\d]+)(?:'\.')?", pattern.pattern):
                    powers = found.setdefault(word[1].lower(), [])
                    powers += {len(size) - 1} - {*powers}
    if width == "long":
        return found | {word: [power] for word, power in _MORE_SCALES.items()}
    more = {word: [power] for word, power in _MORE_ABBREVIATIONS.items()}
    # After an amount, T is far more often a tax class than a trillion.
    return {word: powers for word, powers in (found | more).items() if word not in ("t", "mil")}


@cache
def scales() -> dict[str, list[int]]:
    """Return the powers of ten that each scale word or abbreviation can stand for."""
    spellings = _scale_spellings("short") | _scale_spellings("long")
    return {folded(word): powers for word, powers in spellings.items()}


def _one_of(words: Iterable[str]) -> str:
    spellings = {spelling for word in words for spelling in (word.lower(), folded(word))}
    return f"(?i:{'|'.join(sorted(spellings, key=lambda each: (-len(each), each)))})"


@cache
def currency_codes() -> set[str]:
    """Return the codes of the currencies that are in use."""
    from babel.core import get_global

    return {
        code
        for currencies in get_global("territory_currencies").values()
        for code, _, until, is_tender in currencies
        if is_tender and not until
    }


def currency_of(locale: str) -> str:
    """Return the currency of a locale such as en-CA."""
    from babel.numbers import get_territory_currencies

    return next(iter(get_territory_currencies(locale.rpartition("-")[2])), "")


def _currency() -> str:
    used = currency_codes()
    signs = "".join(c for c in map(chr, range(0x2100)) if unicodedata.category(c) == "Sc")
    sign = f"[{signs.replace('¢', '')}]"
    codes = f"(?=[A-Z]{{3}})(?:{'|'.join(sorted(used))})|(?i:usd|eur|gbp|brl|chf)|{_LETTER_SIGNS}"
    by_letters = f"(?<![A-Za-z])(?:(?:[A-Z]{{1,3}}|r|us){sign}|(?:{codes})(?![A-Za-z]))"
    return rf"(?:{by_letters}|{sign}(?:(?:US|CA|AU|GB)\b)?)"  # French puts the country last.


@cache
def _vocabulary(name: str) -> str:
    makers: dict[str, Callable[[], str]] = {
        "month": lambda: _one_of(_month_spellings()),
        "weekday": lambda: _one_of(_weekdays()),
        "scale": lambda: _one_of(_scale_spellings("long")),
        "abbreviation": lambda: _one_of(_scale_spellings("short")),
        "currency": _currency,
        "currency_word": lambda: rf"(?i:{_CURRENCY_WORDS})\b",
    }
    return makers[name]()


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile a regular expression in which a placeholder such as `<<month>>` lists its words."""
    return re.compile(re.sub(r"<<(\w+)>>", lambda name: _vocabulary(name[1]), pattern))
