"""Finding the numbers and amounts in a text, with their signs, currencies and scales.

Parsing starts at the digits and extends outwards. If anything that could change the value still
touches the result, the amount gets a doubt. Examples are `45.00 CR`, `10-20 dollars` and `24⁹⁹`.
"""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from bureau.cascade.values.currencies import has_three_decimals
from bureau.cascade.values.digits import read_digits
from bureau.cascade.values.locales import compiled, scales
from bureau.cascade.values.readings import ANY, COMMA, POINT, Span, merged
from bureau.cascade.values.words import folded

_DIGITS = re.compile(r"[0-9]+(?:[.,][0-9]+|['\u2019\u00a0\u202f\u2009][0-9]{3}(?![0-9]))*")
_SPACED = re.compile(r"[1-9][0-9]{0,2}(?: [0-9]{3}){1,5}(?:[.,][0-9]+)?(?![0-9]|[.,][0-9])")
_SPACE = r"[^\S\n\r\t]"
_MINUS = r"[\u2212\u2010\u2011\u2012\u2013-]"
_DASH = r"[\u2212\u2010-\u2014-]"
_LOOSE_MARK = rf"(?:{_SPACE}[.,]{_SPACE}?|[.,]{_SPACE})"
_LATIN = "[A-Za-zÀ-ɏ]"
_AND = r" (?i:and|e|y|con|com|et|und) "
_OR = r" (?i:to|a|à|bis|and|e|y|et|und|or|ou|o|oder) "
_MONEY = "(?:<<currency>>|<<currency_word>>)"
_CENTS = r"(?:¢|(?i:cents?|centavos?|c[êée]ntimos?|centimes?|pence|rappen|cts?)\b)"
_TENS = (
    r"(?:dix|vingt|trente|quarante|cinquante|soixante|quatre-vingts?|veinte|vinte"
    r"|(?:tr|[cq]uar|cin[cq]u|sess?|set|och|oit|nov)(?:ei?|i)nta)\b"
)
_HOME_MARKS = {"R$": COMMA, "BRL": COMMA, "$": POINT, "US$": POINT, "USD": POINT, "£": POINT}
_THOUSANDS = (
    r"(?i:thousands|[mb]illions|tausend|tsd|millionen|mio|milh(?:ares|ões)|millones|milliers"
    r"|(?<=en )miles|miles de)\b"
)
_SCALED_CURRENCY = r"\b(?:[TKkM](?:EUR|USD|CHF|GBP)\b|(?:[TKkM]|Mds?)[€£]|[KkM]\$)"
# These have several meanings, or are too rare to be sure of.
_SCALE_LIKE = r"(?:<<scale>>|(?i:mio|mrd|tsd|mill|bil|bill\.|tril|mdp|mdd))"
_IN_THOUSANDS = (
    rf"(?:\b(?i:in|em|en) |\()(?:{_SCALED_CURRENCY}|<<currency>> ?(?:<<abbreviation>>|mil)\b"
    rf"|(?:<<currency>> )?{_THOUSANDS}(?! of (?!dollars|euros|pounds|U\.?S)))"
    r"|<<currency>> ?['\u2019]?000s?\b"
    rf"|(?<![0-9] )(?<![0-9])<<currency>> (?:{_THOUSANDS}|mil\b)"
)
_AMOUNT_LABEL = (
    r"(?i:total|ttc|\bht|payer|montant|somme|prix|betrag|amount|valor|importe)(?: de| of| von)?"
)
_REACH = 24  # The number of characters before the digits that can affect their value.

SIGN = "has a dash, bracket or mark beside it that may be its sign"
DIGITS = "has other digits beside it that may belong to it"
UNIT = "has a letter or word beside it that may be its scale or unit"
_LEFT_OVER_BEFORE = {
    rf"[0-9](?:[^\s\w,;|()\0]|[eE][+-]?|{_SPACE}?{_DASH}{_SPACE}?)": DIGITS,
    rf"(?<![.,0-9])[0-9]+{_LOOSE_MARK}(?=[0-9]{{2}}\b(?![.,][0-9]))": DIGITS,
    rf"(?<!{_LATIN})<<scale>>(?:{_AND}| )(?=[0-9])": DIGITS,
    rf"(?<!{_DASH}{_DASH}){_DASH}{_SPACE}{{0,3}}|[~≈<>≤≥±]{_SPACE}?": SIGN,
    r"<<currency>> ?[0-9]{1,3},? (?=[0-9]{2,3}\b)": DIGITS,
    rf"<<currency_word>>(?:{_AND}|,? )(?=[0-9]{{1,2}} ?{_CENTS})": DIGITS,
    rf"(?:\b(?:(?i:minus|menos|moins|negative)|CR|DR)|\({_MINUS}\)|\./\.){_SPACE}*": SIGN,
    rf"{_SCALED_CURRENCY}{_SPACE}*|\b(?:k|{_SCALE_LIKE}\.? )(?=<<currency>>)": UNIT,
    r"<<currency>> ?<<abbreviation>>\.? ": UNIT,
    rf"{_LATIN}(?=[0-9])": UNIT,
}
_LEFT_OVER_AFTER = {
    rf"[^\s\w,;|()\0.][0-9]|[eE][+-]?[0-9]|{_SPACE}[0-9]/[0-9]|{_SPACE}?[¼-¾⅐-⅞]": DIGITS,
    rf"{_SPACE}?{_DASH}{_SPACE}?(?:<<currency>>{_SPACE}?)?[0-9](?<!{_SPACE}{_DASH}[0-9])": DIGITS,
    rf"{_AND}(?:[\w-]+ ){{1,3}}{_CENTS}| [0-9]{{1,2}}p\b": DIGITS,
    rf"(?<=[sS€])(?:{_AND}| ){_TENS}": DIGITS,
    rf"{_OR}(?:<<currency>> ?)?[0-9][0-9.,]* ?(?:<<scale>>|<<abbreviation>>)\b": UNIT,
    rf"(?:{_SPACE}*|-)(?:{_SCALE_LIKE}(?!{_LATIN})|{_SCALED_CURRENCY})": UNIT,
    r"(?<![.,][0-9]{2}) [TL]\b": UNIT,  # After a price with cents, a letter is a tax class.
    rf"{_SPACE}{{0,3}}{_DASH}(?!\S)(?!{_SPACE}+\w)": SIGN,
    rf"{_SPACE}{{0,3}}(?:(?i:cr|dr|db|negativos?)\b|[CD]{_SPACE}*(?![^\n\r]))": SIGN,
    rf"{_SPACE}?\((?:{_MINUS}|(?i:cr|dr))\)|(?<=,[0-9]{{2}}){_SPACE}[CDSH]\b": SIGN,
    r" (?i:credit(?! card| ?:| +\S?[0-9])|soll|haben|débiteur|créditeur|devedor|deudor)\b": SIGN,
    rf"{_SPACE}(?i:hundred|grand|dozen|and a half|e mei[oa]|y medi[oa]|et demi)\b": UNIT,
}


class _Amount:
    """A parser for one amount.

    `start` and `end` bound the quoted evidence. `left` and `right` bound all that has been parsed.
    """

    def __init__(self, text: str, digits: re.Match[str], is_money: bool) -> None:
        self.text, self.is_money, self.digits = text, is_money, digits[0]
        self.start, self.end = self.left, self.right = digits.span()
        self.currency, self.doubt = "", ""
        self.is_negative = self.is_scaled = False
        self._read_before()
        self.values = read_digits(self.digits)
        self._read_power()
        self._read_after()
        self._read_brackets()

    def before(self, pattern: str) -> re.Match[str] | None:
        """Match a pattern that ends where the amount starts. A lookahead can see the amount."""
        start = max(0, self.left - _REACH)
        ending = rf"(?:{pattern})(?=(?s:.){{{_REACH}}}\Z)"
        window = self.text[start : self.left + _REACH].ljust(self.left - start + _REACH, "\n")
        return compiled(ending).search(window)

    def after(self, pattern: str) -> re.Match[str] | None:
        return compiled(pattern).match(self.text, self.right)

    def _take_before(self, pattern: str, is_quoted: bool = True) -> str:
        if not (found := self.before(pattern)):
            return ""
        self.left -= len(found[0])
        self.start = self.left if is_quoted else self.start
        return found[0]

    def _take_after(self, pattern: str, is_quoted: bool = True) -> re.Match[str] | None:
        if found := self.after(pattern):
            self.right = found.end()
            self.end = self.right if is_quoted else self.end
        return found

    def _read_before(self) -> None:
        if self.digits.isdigit() and self.before(r"(?<![0-9.,])[.,]"):
            self._read_leading_mark()
        minus = rf"(?<![0-9)%])(?<!{_DASH}){_MINUS}"
        sign = self._take_before(rf"(?<!{_LATIN}){minus}")
        if not sign and self.before(f"<<currency>>{minus}"):
            sign = self._take_before(minus)
        currency = self._take_before(rf"<<currency>>\.?{_SPACE}{{0,3}}", is_quoted=False)
        self.currency = currency.strip().rstrip(".")
        if currency and not sign:
            sign = self._take_before(rf"(?<!{_LATIN}){minus}")
        self.is_negative = bool(sign)
        # In India, ":-" is a colon. After another number, a dash may make a range.
        if sign and self.before(rf":|[0-9]{_SPACE}"):
            self.doubt = SIGN

    def _read_leading_mark(self) -> None:
        """Read a leading point, which is decimal in `$.99` but not in `Rs.99` or `No.5`."""
        if self.before(rf"(?:<<currency>>{_SPACE}?(?<!{_LATIN})|{_MINUS}|\()[.,]|(?<!\S)\."):
            self.doubt = DIGITS if self.before(rf"[0-9]{_SPACE}\.") else ""
        elif len(self.digits) > 2 or self.before(r"\b(?:Rs|Fr|No|Nr)\."):
            return
        else:
            self.doubt = DIGITS
            if not self.before(r"<<currency>>\."):
                return
        self.digits = self._take_before("[.,]") + self.digits

    def _multiply(self, factor: Decimal, addend: Decimal | int = 0) -> None:
        self.values = {key: (v * factor + addend).normalize() for key, v in self.values.items()}
        self.is_scaled = True

    @property
    def is_in_dinars(self) -> bool:
        return (self.is_money or bool(self.currency)) and has_three_decimals(
            f"{self.currency} {self.digits}" if self.currency else self.text
        )

    def _read_power(self) -> None:
        """Read a power of ten, as in 10⁶ and 2.5 x 10⁶. Any other raised digit is left in doubt."""
        times = "" if self.digits == "10" else rf"{_SPACE}?[x\u00d7·*]{_SPACE}?10"
        if not self.currency and (power := self._take_after(rf"{times}(⁻?[⁰¹²³⁴-⁹]{{1,2}})")):
            exponent = int(unicodedata.normalize("NFKC", power[1]).replace("\u2212", "-"))
            self._multiply(Decimal(10) ** (exponent if times else exponent - 1))
            self.doubt = UNIT if self.is_money else self.doubt  # They may be raised cents.

    def _read_after(self) -> None:
        is_whole = not re.search(r"[.,][0-9]{1,2}$", self.digits)
        if is_whole and self._take_after(rf"[.,]{_DASH}{{1,2}}(?![0-9])"):
            self.values = {ANY: max(self.values.values())} if self.values else {}
        elif is_whole and self.after(rf"{_LOOSE_MARK}[0-9]{{2}}\b(?![.,][0-9])"):
            self.doubt = DIGITS
            if cents := self._take_after(rf"[.,\s]+([0-9]{{2}})(?={_SPACE}*(?![^\n\r]))"):
                self._multiply(Decimal(1), Decimal(cents[1]) / 100)
        elif is_whole and self.currency and self.after(r"(?:, [0-9]{3}| [0-9]{2}(?![^\n\r]))\b"):
            self.doubt = DIGITS
        self._read_scale()
        if self.is_money and self._take_after(rf"{_SPACE}?{_CENTS}|[pc]\b"):
            self.doubt = UNIT if self.currency or not is_whole else self.doubt
            self._multiply(Decimal("0.01"))
        elif self.is_money and is_whole and not self.is_scaled:
            self._read_cents()
        if not self.currency:
            # In "2 $5.00", the currency sign belongs to the next amount.
            unit = rf"{_SPACE}?(?:de |d')?({_MONEY})(?![0-9.]?[0-9])"
            self.currency = found[1] if (found := self._take_after(unit, is_quoted=False)) else ""
        else:
            self._take_after("(?=[A-Z]{3})<<currency>>", is_quoted=False)  # As in $5.00USD.
        if self._take_after(rf"{_MINUS}(?!{_DASH}|\w|{_SPACE}?<<currency>>|{_SPACE}[0-9])"):
            is_plain = not is_whole and not self.after(rf"{_SPACE}[^\W\d]")
            self.is_negative, self.doubt = True, self.doubt if is_plain else SIGN

    def _read_cents(self) -> None:
        unit = "" if self.currency else f"{_SPACE}?{_MONEY}"
        cents = self._take_after(
            rf"{unit}(?:{_AND}|,? )([0-9]{{1,2}}){_SPACE}?{_CENTS}"
        ) or self._take_after(r"[€$]([0-9]{2})\b(?![.,][0-9])")
        if cents:
            self._multiply(Decimal(1), Decimal(cents[1]) / 100)
        elif self.after(rf"{_SPACE}?{_MONEY}(?:{_AND}| )[0-9]{{1,2}}\b(?![.,][0-9])"):
            self.doubt = DIGITS

    def _scale_by(self, word: str) -> int:
        first, *others = scales().get(folded(word), [0])
        is_english = self.currency[-1:] in ("$", "£") and self.currency != "R$"
        # A French or German billion is an English trillion, and "$5 mil" may be millions.
        if (others and not is_english) or (word.lower() == "mil" and self.currency in ("$", "£")):
            self.doubt = UNIT
        # In Portugal, these are a thousand times what they are elsewhere.
        if word == "mM" or (word == "Bi" and self.currency != "R$"):
            self.doubt = UNIT
        self._multiply(Decimal(10) ** first)
        return first

    def _read_scale(self) -> None:
        power = 0
        while power < 7 and (word := self._take_after(rf"\s?(<<scale>>)(?!{_LATIN})")):
            power += self._scale_by(word[1])
        if power:
            rest = rf"(?:{_AND}| )([0-9]{{1,3}})"
            while (part := self.after(rf"{rest} (<<scale>>)\b")) and (
                smaller := scales().get(folded(part[2]), [power])[0]
            ) < power:
                self.end = self.right = part.end()
                self._multiply(Decimal(1), int(part[1]) * 10 ** (power := smaller))
            in_words = rf"(?:{_AND}| )(?:\w+ ){{0,2}}(?:\w+[zchn]i?ent[oa]s|cem|cien|<<scale>>)\b"
            self.doubt = DIGITS if self.after(f"{rest}|{in_words}") else self.doubt
            self.doubt = UNIT if self.after(rf"{_SPACE}<<abbreviation>>\b") else self.doubt
        elif short := self.after(rf"({_SPACE}?)(<<abbreviation>>)(?!{_LATIN}|[0-9²³])"):
            self._read_abbreviation(short)

    def _read_abbreviation(self, short: re.Match[str]) -> None:
        gap, word = short.groups()
        closed = compiled(rf"\.?{_SPACE}?(?:de )?{_MONEY}").match(self.text, short.end())
        is_length = word in ("m", "mm") and not (self.currency or closed or self.is_money)
        # A single letter after a space may be a tax class.
        if is_length or (gap and len(word) == 1 and not closed):
            self.doubt = self.doubt if is_length and gap else UNIT
            return
        self.end = self.right = short.end()
        self._scale_by(word)
        self.doubt = self.doubt if self.currency or closed else UNIT

    def _read_brackets(self) -> None:
        """Read brackets, which mean a negative amount in accounts but nothing in prose."""
        closing = rf"{_SPACE}?\)"
        if not (self.before(rf"\({_SPACE}?") and self.after(closing)):
            return
        if self.is_negative or self.before(rf"<<currency_word>> \({_SPACE}?"):
            return
        stands_alone = (self.left <= 2 or self.before(rf"(?:[:=\n\r\t|]|  ) *\({_SPACE}?")) and (
            not self.after(rf"{closing},?{_SPACE}[^\W\d]")
        )
        after_currency = self.before(rf"<<currency>>{_SPACE}{{0,3}}\(")
        is_amount = self.is_money and (self.currency or not self.digits.isdigit())
        ends_line = self.after(rf"{closing}{_SPACE}*(?![^\n\r])")
        if after_currency or stands_alone or (is_amount and ends_line):
            self._take_before(rf"\({_SPACE}?")
            self._take_after(closing)
            self.is_negative = True
            self.doubt = self.doubt if after_currency or (stands_alone and is_amount) else SIGN
        elif self.is_money:
            self.doubt = SIGN

    def _left_over(self) -> str:
        doubts = [doubt for pattern, doubt in _LEFT_OVER_BEFORE.items() if self.before(pattern)]
        doubts += [doubt for pattern, doubt in _LEFT_OVER_AFTER.items() if self.after(pattern)]
        touching = self.text[self.right : self.right + 1]
        # A count may have its unit, as in 10kg. Some letters are numbers: 万 is ten thousand.
        if touching.isnumeric() or (self.is_money and touching.isalpha()):
            doubts.append(UNIT)
        if re.fullmatch(_SCALED_CURRENCY, self.currency):
            doubts.append(UNIT)
        # In Colombia, an apostrophe marks the millions and a point the thousands.
        if re.search(r"['\u2019].*\.[0-9]{3}$", self.digits):
            doubts.append(DIGITS)
        return doubts[0] if doubts else ""

    def span(self, doubt: str) -> Span:
        values = self.values
        if len({*values.values()}) > 1 and self.is_in_dinars and not self.is_scaled:
            values = {ANY: min(values.values())}
        elif len({*values.values()}) > 1 and _HOME_MARKS.get(self.currency) == next(iter(values)):
            values = {ANY: max(values.values())}  # R$ 1.200 means 1200 in any locale.
        readings = {key: f"{'-' * self.is_negative}{each:f}" for key, each in values.items()}
        doubt = self.doubt or doubt or self._left_over()
        return Span(self.start, self.end, merged(readings), doubt)


def _is_one_number(amount: _Amount) -> bool:
    """Return whether its spaces separate thousands, instead of a quantity from a price."""
    has_cents = re.search("[.,]", amount.digits)
    if " 0" in amount.digits or (amount.currency and amount.left < amount.start and has_cents):
        return True
    if amount.right - amount.left == len(amount.text):
        return True
    is_closed = not amount.after(rf"{_SPACE}\w")
    if amount.currency and amount.left < amount.start:
        return is_closed
    is_labelled = amount.before(rf"(?::|{_AMOUNT_LABEL}){_SPACE}*")
    return bool(is_labelled and (amount.currency or "," in amount.digits))


def amounts_in(text: str, is_money: bool) -> Iterator[Span]:
    is_in_thousands = compiled(_IN_THOUSANDS).search(text)
    done = split_until = 0
    for digits in _DIGITS.finditer(text):
        if digits.start() < done:
            continue
        amounts = [_Amount(text, digits, is_money)]
        if digits.start() >= split_until and (spaced := _SPACED.match(text, digits.start())):
            if _is_one_number(joined := _Amount(text, spaced, is_money)):
                amounts = [joined]
            else:
                amounts, split_until = [*amounts, joined], spaced.end()
        done = amounts[0].end
        for amount in amounts:
            if amount.values and not (is_money and amount.after(rf"{_SPACE}?[%‰]")):
                doubt = UNIT if is_in_thousands and not amount.is_scaled else ""
                yield amount.span(DIGITS if digits.start() < split_until else doubt)
