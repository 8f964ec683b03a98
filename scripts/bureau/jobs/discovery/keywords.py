"""The words that set a group of texts apart from the others, in any language."""

import re
from collections import Counter
from collections.abc import Iterable
from math import log

from bureau.jobs.language import is_function_word

_KEYWORDS, _STEM = 8, 5
# Chinese and Japanese have no spaces, so two characters stand for a word there.
_WORD = re.compile(r"[^\W\d_\u2e80-\u9fff]{3,}(?:['\u2019]\w+)?|[\u2e80-\u9fff]{2}")


def _words(text: str) -> list[str]:
    words = _WORD.findall(re.sub(r"https?://\S+|\S*@\S+", " ", text.lower()))
    return [each for each in dict.fromkeys(words) if not is_function_word(each)]


class Keywords:
    def __init__(self, texts: Iterable[str]) -> None:
        by_text = list(map(_words, texts))
        self._texts, self._with = len(by_text), Counter(w for words in by_text for w in words)

    def of(self, texts: list[str]) -> list[str]:
        """Return the words that are both common in these texts and rare in the others."""
        own, others = Counter(w for text in texts for w in _words(text)), self._texts - len(texts)

        def score(word: str) -> float:
            elsewhere = (max(0, self._with[word] - own[word]) + 1) / (max(0, others) + 2)
            return (own[word] - 0.5) * log(own[word] / len(texts) / elsewhere)

        by_stem: dict[str, str] = {}
        for word in sorted(own, key=lambda each: (-score(each), each)):
            by_stem.setdefault(word[:_STEM], word)
        return list(by_stem.values())[:_KEYWORDS]
