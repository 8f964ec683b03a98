"""Splitting a text into words, and measuring how similar two words are."""

import re
import unicodedata
from itertools import takewhile

WORD = re.compile(r"[^\W\d_]{3,}")
# Thai, Lao, Burmese, Khmer, kana and Han have no spaces, so a word may end after any letter.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]"
_BESIDE_UNSPACED = rf"(?<={_UNSPACED})|(?={_UNSPACED})"
# A place that is not inside a run of letters or of digits.
BETWEEN_WORDS = rf"(?:{_BESIDE_UNSPACED}|(?!(?<=[^\W\d])[^\W\d]|(?<=\d)\d))"
_LEAST_LIKENESS = 0.6


def with_word_breaks(text: str) -> str:
    """Insert a NUL at each possible word boundary in scripts that have no spaces."""
    return re.sub(rf"(?<=\w)(?:{_BESIDE_UNSPACED})(?=\w)", "\0", text)


def folded(text: str) -> str:
    """Return the text in lower case and without accents."""
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))


def words_of(text: str) -> list[str]:
    return list(dict.fromkeys(WORD.findall(folded(text))))


def similarity(first: str, second: str) -> float:
    """Return a similarity from 0 to 1, based on the length of the words' common prefix."""
    alike = takewhile(bool, map(str.__eq__, first, second))
    share = sum(alike) / max(len(first), len(second))
    return share**2 if share >= _LEAST_LIKENESS else 0.0
