"""Finding currency codes and signs in a text, and converting them to ISO 4217 codes."""

import re
from functools import cache, lru_cache

from bureau.cascade.values.locales import currency_codes
from bureau.cascade.values.readings import ANY, Span

SEVERAL = "has a sign that several currencies share; --locale may settle it"
_SIGNS = {
    **{"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₪": "ILS", "₺": "TRY", "₽": "RUB"},
    **{"₴": "UAH", "₦": "NGN", "₱": "PHP", "฿": "THB", "₫": "VND", "zł": "PLN", "Kč": "CZK"},
    **{"R$": "BRL", "US$": "USD", "CA$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD"},
    **{"NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "MX$": "MXN", "RM": "MYR", "Rp": "IDR"},
    **{"RP": "IDR", "KD": "KWD", "BD": "BHD", "JD": "JOD", "Euro": "EUR", "EURO": "EUR"},
    **{"euro": "EUR", "euros": "EUR", "Eur": "EUR"},
}
# The likeliest currency of each sign comes first.
_SHARED = {
    "$": "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD UYU",
    "¥": "JPY CNY",
    "kr": "SEK NOK DKK ISK",
    "Rs": "INR PKR LKR NPR",
    "Fr": "CHF XOF XAF",
}
# These are words or names too, and count only beside an amount with cents.
_WORDS = "ALL AMD BAM BOB COP CUP DOP GEL MAD MOP PEN PHP RON RUB SOS TOP TRY YER"
_IN_THE_UNITED_STATES = re.compile(r"\b[A-Z][a-z]+,? [A-Z]{2},? [0-9]{5}\b|United States|\bUSA\b")
_ELSEWHERE = re.compile(
    r"Canada|Australia|Zealand|Singapore|Hong Kong|M[eé]xico|\b(?:[GH]ST|ABN)\b"
)
_THREE_DECIMALS = re.compile(
    r"(?<![A-Za-z])(?:BHD|IQD|JOD|KWD|LYD|OMR|TND|KD|BD|JD)\.? ?-?[0-9][0-9,]*[.,][0-9]{3}"
    r"|[0-9][.,][0-9]{3} ?(?:BHD|IQD|JOD|KWD|LYD|OMR|TND|KD|BD|JD|DT)\b|\b(?:JOD|KWD|LYD|OMR|TND)\b"
    r"|\((?:BHD|KD|BD|JD)\)|(?i:\bdinars?\b)"
)


@lru_cache(maxsize=64)
def has_three_decimals(text: str) -> bool:
    """Return whether a text's amounts are in dinars or rials, which have three decimals."""
    return bool(_THREE_DECIMALS.search(text))


def is_in_the_united_states(text: str) -> bool:
    """Return whether the text has an address there, and no sign of another country's dollar."""
    return bool(_IN_THE_UNITED_STATES.search(text)) and not _ELSEWHERE.search(text)


@cache
def _marks() -> re.Pattern[str]:
    marks = sorted({*_SIGNS, *_SHARED, *currency_codes()}, key=lambda each: (-len(each), each))
    words = "|".join(re.escape(each) for each in marks if each[0].isalpha() and each[-1].isalpha())
    signs = "|".join(re.escape(each) for each in marks if not each.isalpha())
    return re.compile(rf"(?<![^\W\d])(?:{words})(?![^\W\d])|(?:(?<![A-Za-z])|(?![A-Z]))(?:{signs})")


def _is_currency(found: re.Match[str]) -> bool:
    text, mark = found.string, found[0]
    before, after = text[max(0, found.start() - 16) : found.start()], text[found.end() :][:20]
    if not mark.isalpha() or mark == text.strip() or mark in ("EUR", "USD", "GBP", "CHF"):
        return True
    if re.search(r"(?i)(?:currency|währung|devise|valuta|moneda|moeda)\W*$", before):
        return True
    if mark in _WORDS.split():
        return bool(re.match(r" ?-?[0-9][0-9.,]*[.,][0-9]{2}\b", after)) and not re.search(
            r"\w $", before
        )
    is_in_brackets = before.endswith("(") and after.startswith(")") and mark != "Fr"
    is_beside = re.match(r"\.? {0,3}-?[0-9][0-9.,]{2,}(?![0-9.,]*[/-]|\.[0-9]{4})", after)
    return is_in_brackets or bool(is_beside or re.search(r"[0-9][.,][0-9]{2,3} ?$", before))


def currencies_in(text: str, home: str = "") -> list[Span]:
    """Return the currencies in a text.

    An ambiguous sign such as $ is settled by a currency that the text names, then by an address in
    the United States, and then by `home`, the currency of the job's locale.
    """
    found = list(filter(_is_currency, _marks().finditer(text)))
    named = [_SIGNS.get(each[0], each[0]) for each in found]
    hints = [*named, *(["USD"] if is_in_the_united_states(text) else []), home]
    spans = []
    for each, code in zip(found, named, strict=True):
        options = _SHARED.get(code, code).split()
        settled = next((hint for hint in hints if hint in options), "")
        spans.append(Span(*each.span(), {ANY: settled or options[0]}, "" if settled else SEVERAL))
    return spans


def parse_currency(text: str) -> str | None:
    if (code := text.strip().upper()) in currency_codes():
        return code
    codes = {span.readings[ANY] for span in currencies_in(text.strip())}
    return codes.pop() if len(codes) == 1 else None
