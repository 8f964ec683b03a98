"""Separating the names of people and organisations from the words that describe them."""

import re

_CAPITALISED = r"\b[^\W\d_a-zà-ÿ](?:\.|(?:[&'-]?\w)*)"  # A word, or an initial.
_LINK = r"&|of|d[aeo]s?|v[ao]n"
NAME = re.compile(rf"{_CAPITALISED}(?: (?:(?:{_LINK}) )?{_CAPITALISED})*")

_QUOTES = '"“”«»'
# These do not match if another name, or more of this name, follows.
_AFTER_COMMA = r",\s+(?!(?:and|e) [A-ZÀ-Þ])[a-zà-ÿ]+(?:[\s-]|$)"
_IN_BRACKETS = rf"\(\s*[{_QUOTES}a-zà-ÿ](?![^)]*\)\s*[A-ZÀ-Þ])"
_ASIDE = re.compile(rf"\s*(?:{_AFTER_COMMA}|{_IN_BRACKETS})")
_ARTICLE = re.compile(r"^(?:the|[ao]s?) ", re.IGNORECASE)


def without_aside(written: str) -> str:
    """Return only the name from "Ana Lima, a nurse" or "Ana Lima (the buyer)".

    The text is returned unchanged unless the name has several capitalised words.
    """
    words = (head := _ASIDE.split(written, maxsplit=1)[0]).split()
    own = [word for word in words if not re.fullmatch(f"{_LINK}|and|e", word)]
    is_name = sum(word[0].isupper() for word in own) > 1 and not any(w[0].islower() for w in own)
    return head if is_name else written


def is_short_name(written: str, text: str) -> bool:
    """Return whether the text defines this as a short name, as in: Acme (the "Buyer")."""
    words = r"\s+".join(map(re.escape, _ARTICLE.sub("", written).split()))
    quoted = rf"\([^()]{{0,80}}[{_QUOTES}]\s*{words}\s*[{_QUOTES}]"
    is_its_own = re.search(rf"{words}\s*{quoted}", text)
    return bool(words and re.search(quoted, text) and not is_its_own)
