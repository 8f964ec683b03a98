"""Words, and how alike two of them are."""

import re
import unicodedata
from itertools import takewhile

WORD = re.compile(r"[^\W\d_]{3,}")
_LEAST_LIKENESS = 0.6


def folded(text: str) -> str:
    """Without case and accents."""
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(WORD.findall(folded(text))))


def likeness(first: str, second: str) -> float:
    """From 0 to 1. Forms of one word begin alike, in most languages."""
    alike = takewhile(bool, map(str.__eq__, first, second))
    share = sum(alike) / max(len(first), len(second))
    return share**2 if share >= _LEAST_LIKENESS else 0.0
