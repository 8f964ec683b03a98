"""Whether texts are English, which has an embedder of its own, and whether one has a negation."""

import re
from collections.abc import Iterable

LARGE_EMBEDDER = "english-large"
_NEGATION = re.compile(
    r"n['\u2019]t\b|\b(?:(?:is|are|was|do|does|did|has|have|ca)nt|not|cannot|never|without|nothing"
    r"|none|neither|nor|nobody|unrelated|except|other than|lacks?|fails? to"
    r"|(?:has|have|is|are|with|mentions|contains|gives|makes|shows) no"
    r"|n[aã]o|(?-i:[Ss]em)|nunca|nem|nada|nenhuma?|ninguém|exceto)\b",
    re.IGNORECASE,
)
_NO = re.compile(r"\bno\b(?!-)", re.IGNORECASE)  # In Portuguese it means "in the".
# Common in English, and rare in Portuguese, Spanish, French and German.
_ENGLISH = re.compile(
    "the|and|of|to|is|you|it|that|my|this|with|have|not|are|be|i|what|how|can|your|we|they|from|at"
    "|has|why|when|please|there|been"
)
_LEAST_SHARE = 0.08
_MOST_ACCENTED = 0.01


def is_english(texts: Iterable[str]) -> bool:
    words = [word for text in texts for word in re.findall(r"[^\W\d]+", text[:2000].lower())]
    common = sum(bool(_ENGLISH.fullmatch(word)) for word in words)
    accented = sum(not word.isascii() for word in words)
    return common >= _LEAST_SHARE * len(words) and accented <= _MOST_ACCENTED * len(words)


def has_negation(text: str, among_english: bool) -> bool:
    """It knows the common ones of English and Portuguese."""
    return bool(_NEGATION.search(text) or (among_english and _NO.search(text)))
