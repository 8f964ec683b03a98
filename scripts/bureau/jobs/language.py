"""Detecting the language of texts, which determines their embedder."""

import re
from collections import Counter
from collections.abc import Iterable

from bureau.cascade.negation import has_negation as has_negation
from bureau.cascade.negation import languages_of

LARGE_EMBEDDER = "english-large"
# Common in English, and rare in Portuguese, Spanish, French and German.
_ENGLISH = re.compile(
    "the|and|of|to|is|you|it|that|my|this|with|have|not|are|be|i|what|how|can|your|we|they|from|at"
    "|has|why|when|please|there|been"
)
_LEAST_SHARE = 0.08
_MOST_ACCENTED = 0.01
_LEAST_VOTES = 0.35  # The share of texts that must be recognised, as short ones never are.


# Function words of three letters or more, in English, Portuguese, Spanish, French and German.
_FUNCTION_WORDS = re.compile(
    f"{_ENGLISH.pattern}|for|was|were|but|will|would|could|should|does|did|had|its|their|them|there"
    "|than|then|just|very|also|about|into|some|any|all|who|which|these|those|our|his|her|she|him"
    r"|get|got|out|too|\w+['\u2019](s|m|re|ve|ll|d)|que|com|con|para|por|uma|una|dos|das|del|los|las"
    "|mas|mais|muito|muy|foi|são|est[áa]|como|seu|sua|les|des|une|est|pour|dans|avec|qui|und|der|die"
    "|den|ist|eine?|mit|für|ich|von"
)


def is_function_word(word: str) -> bool:
    return bool(_FUNCTION_WORDS.fullmatch(word))


def is_english(texts: Iterable[str]) -> bool:
    words = [word for text in texts for word in re.findall(r"[^\W\d]+", text[:2000].lower())]
    common = sum(bool(_ENGLISH.fullmatch(word)) for word in words)
    accented = sum(not word.isascii() for word in words)
    return common >= _LEAST_SHARE * len(words) and accented <= _MOST_ACCENTED * len(words)


def language_of(texts: list[str]) -> str:
    """Return the English name of the texts' language, or nothing if it is not recognised."""
    if is_english(texts):
        return "English"
    votes = Counter(name for text in texts for name in languages_of(text))
    return next((k for k, n in votes.most_common(1) if n >= _LEAST_VOTES * len(texts)), "")
