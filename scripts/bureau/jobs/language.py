"""Whether texts are English, which has an embedder of its own, and whether one has a negation."""

import re
from collections.abc import Iterable

from bureau.cascade.negation import has_negation as has_negation

LARGE_EMBEDDER = "english-large"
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
