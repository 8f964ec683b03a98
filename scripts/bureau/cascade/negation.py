"""Detecting negation in a filter's condition, which embedders and small models overlook."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import cast

from bureau.files.records import Record
from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml

_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'"))
_SIGNS = re.compile(r"!=|[\u2260\u00ac]|^!|\bw/o\b")


@dataclass(frozen=True)
class _Language:
    letters: re.Pattern[str]
    common: re.Pattern[str]
    negations: re.Pattern[str]

    def evidence(self, text: str) -> int:
        """Return the number of this language's common words, or 0 if the alphabet is another."""
        is_spelled_so = self.letters.fullmatch("".join(filter(str.isalpha, text)))
        return len(self.common.findall(text)) if is_spelled_so else 0


def _any_word(patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns.split())})\b")


@cache
def _languages() -> dict[str, _Language]:
    lists = cast(Record, read_yaml(ROOT / "data" / "negations.yaml"))
    return {
        name: _Language(
            re.compile(f"[{each['letters']}]*"),
            _any_word(each["common"]),
            _any_word(f"{each['negations']} {lists['anywhere']}"),
        )
        for name, each in lists["languages"].items()
    }


def _normalised(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).lower().split())


def _likeliest_languages(text: str, among_english: bool) -> list[_Language]:
    evidence = {language: language.evidence(text) for language in _languages().values()}
    if most := max(evidence.values()):
        return [language for language, count in evidence.items() if count == most]
    # One word does not show its language, so it is assumed to be in the language of the texts.
    return [_languages()["English"]] if among_english and re.fullmatch("[a-z-]+", text) else []


def languages_of(text: str) -> list[str]:
    """Return the names of the listed languages that the text is likeliest to be in."""
    found = _likeliest_languages(_normalised(text), among_english=False)
    return [name for name, language in _languages().items() if language in found]


def is_known_language(text: str, among_english: bool) -> bool:
    """Return whether the condition is in a language whose negations are listed."""
    return bool(_likeliest_languages(_normalised(text), among_english))


def has_negation(text: str, among_english: bool) -> bool:
    """Return whether the condition has a negation, or is in a language where one could hide.

    `among_english` says that the texts which the condition is applied to are in English.
    """
    text = _normalised(text)
    languages = _likeliest_languages(text, among_english)
    if not languages or _SIGNS.search(text):
        return True
    return any(language.negations.search(text) for language in languages)
