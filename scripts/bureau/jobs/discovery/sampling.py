"""Choosing the texts to cluster, which are distinct and, in a large file, a random sample."""

import re
from collections import Counter
from functools import cache
from typing import TypedDict, cast

from bureau.files.records import digest
from bureau.files.sheets.sheet import folded
from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml
from bureau.jobs.rows import tidy

MOST_TEXTS = 4000  # The cost of clustering is cubic.
MOST_CHARACTERS = 1000  # Only this much of each text is read.
_FREQUENT = 0.002  # A text that has this share of the rows is always in the sample.
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\s*(?:[;\n。]|//+|\s/\s)\s*")
_COMMA = re.compile(r",\s+")


class Sampled(TypedDict):
    id: str
    text: str
    # For each distinct answer that contains the text, the number of rows that it represents.
    answers: dict[str, float]


def id_of(text: str) -> str:
    return digest(text)[:20]


def plain(text: str) -> str:
    """Return the text without case, accents and punctuation, as near-copies differ in those."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("['\u2019./]", "", folded(text))))


@cache
def _non_answers() -> re.Pattern[str]:
    by_language = cast(dict[str, str], read_yaml(ROOT / "data" / "non_answers.yaml"))
    phrases = (each.replace("_", " ") for its in by_language.values() for each in its.split())
    one = f"(?:{'|'.join(phrases)})"
    return re.compile(f"{one}(?: {one}){{0,3}}")


def is_non_answer(text: str) -> bool:
    """Return whether a text only says that there is nothing to say, or has only punctuation."""
    return bool(_non_answers().fullmatch(plain(text))) or not text.strip(" .,;:-_/?!*\u2013\u2014")


def parts_of(text: str) -> list[str]:
    """Split an answer into sentences, and also at commas unless they set off single words."""
    parts = []
    for sentence in _SENTENCE_END.split(text):
        clauses = _COMMA.split(sentence)
        parts += clauses if all(" " in each for each in clauses) else [sentence]
    return [each for each in parts if plain(each) and not is_non_answer(each)] or [text]


def sample(texts: list[str], seed: int, by_sentence: bool) -> list[Sampled]:
    """Return the texts to cluster, each only once so that repeats do not distort the clusters."""
    rows, first = Counter[str](), dict[str, str]()
    for text, count in Counter(texts).most_common():
        if text := tidy(text)[:MOST_CHARACTERS].strip():
            rows[key := plain(text) or text] += count
            first.setdefault(key, text)
    frequent = {key for key, count in rows.items() if count > max(1, _FREQUENT * rows.total())}
    found, taken = dict[str, Sampled](), list[str]()
    for key in sorted(rows, key=lambda each: (each not in frequent, digest([seed, each]))):
        parts = parts_of(first[key]) if by_sentence else [first[key]]
        if len(found) + len(parts) > MOST_TEXTS:
            break
        taken.append(key)
        for part in parts:
            new = Sampled(id=id_of(part), text=part, answers={})
            found.setdefault(plain(part) or part, new)["answers"][str(len(taken) - 1)] = 0
    random_rows = sum(rows[key] for key in taken if key not in frequent)
    scale = (rows.total() - sum(rows[key] for key in frequent)) / max(1, random_rows)
    weights = [round(rows[key] * (1 if key in frequent else scale), 3) for key in taken]
    for each in found.values():
        each["answers"] = {number: weights[int(number)] for number in each["answers"]}
    return list(found.values())


def rows_of(texts: list[Sampled]) -> int:
    """Estimate from the sample how many of the file's rows contain any of these texts."""
    return round(sum({k: v for each in texts for k, v in each["answers"].items()}.values()))
