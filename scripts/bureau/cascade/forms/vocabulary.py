"""Finding a schema's labels among the words of a document."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from bureau.cascade.values.words import folded

_NEAR = 0.8  # The similarity of two words that differ in one letter out of five.


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Return the words alone, without case, accents and punctuation, and with digits set apart."""
    return " ".join(re.findall(r"[^\W\d_]+\*?|\*[^\W\d_]+|\d+", folded(re.sub("[º°]", " ", text))))


def _pattern(label: str) -> str:
    return re.escape(plain(label)).replace(r"\*", r"\w*")


@dataclass(frozen=True)
class Found:
    meanings: list[str]  # In the vocabulary's order.
    rest: list[str]  # The words that are part of no label.


class Vocabulary:
    def __init__(self, labels: Mapping[str, Sequence[str]]) -> None:
        self._words = sorted(
            {x for its in labels.values() for x in its if x.isalpha() and len(x) > 4}
        )
        self._patterns = {
            meaning: re.compile(rf"\b(?=({'|'.join(map(_pattern, ranked))})\b)")
            for meaning, its in labels.items()
            if (ranked := sorted(filter(plain, its), key=lambda x: -len(plain(x))))
        }

    def corrected(self, text: str) -> str:
        """Return the words, with each that OCR got nearly right replaced by its label."""
        near = (
            get_close_matches(x, self._words, 1, _NEAR) if len(x) > 3 else []
            for x in plain(text).split()
        )
        return " ".join(
            its[0] if its else x for x, its in zip(plain(text).split(), near, strict=True)
        )

    def find(self, text: str) -> Found:
        """Return the meanings of the labels in a text. If two overlap, the longer one is used."""
        words = plain(text.replace("*", " "))
        hits = [
            (found.span(1), meaning)
            for meaning, pattern in self._patterns.items()
            for found in pattern.finditer(words)
        ]
        meanings, rest = set(), words
        for (start, end), meaning in sorted(hits, key=lambda hit: hit[0][0] - hit[0][1]):
            if rest[start:end] == words[start:end]:
                meanings.add(meaning)
                rest = rest[:start] + " " * (end - start) + rest[end:]
        return Found([each for each in self._patterns if each in meanings], rest.split())
