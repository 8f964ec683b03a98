"""Warnings about labels that look like typos, or like several labels joined into one."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches

from bureau.cascade.comparing import label_key
from bureau.files.sheets.sheet import folded
from bureau.jobs.answer_types import Gold
from bureau.jobs.spec import Job

_ALIKE = 0.85
_RARE = 0.1  # A label that resembles another is taken for a typo if it is this much rarer.
_MOST_NAMED = 5


def some(items: list[str], most: int = _MOST_NAMED) -> str:
    """Return the first items of a list for a message, and how many more there are."""
    more = f"; and {len(items) - most:,} more" if len(items) > most else ""
    return "; ".join(items[:most]) + more


def speller(job: Job, preferred: Iterable[str]) -> Callable[[Gold], Gold]:
    """Return a function that gives each label the first of the `preferred` spellings."""
    kind, named = job.answer_type, job.labels
    if not kind.has_named_labels:
        return lambda gold: gold
    spelt = {label_key(label): label for label in reversed([*named, *preferred])}
    return lambda gold: kind.holding(
        [x if x in named else spelt.get(label_key(x), x) for x in kind.labels_in(gold)]
    )


def letters_of(label: str) -> str:
    """Return the label without case, accents, and the separators of its words."""
    return re.sub(r"[\s_-]+", "", folded(label)).removesuffix(".")


def near_label(label: str, others: Iterable[str]) -> str | None:
    """Return a label that this one may be a typo for, or None.

    Labels with different numbers, such as tier1 and tier2, are taken to differ on purpose.
    """
    numbers = re.findall(r"\d+", label)
    known = {letters_of(each): each for each in others if re.findall(r"\d+", each) == numbers}
    return next((known[k] for k in get_close_matches(letters_of(label), known, 1, _ALIKE)), None)


def typo_warnings(labels: Iterable[object], named: Collection[str]) -> list[str]:
    counts, typos = Counter(map(str, labels)), []
    ranked = [label for label, _ in counts.most_common()]
    for place, label in enumerate(ranked):
        other = None if label in named else near_label(label, ranked[:place])
        if other and (
            letters_of(other) == letters_of(label) or counts[label] <= _RARE * counts[other]
        ):
            typos.append(f"{label!r} ({counts[label]:,}) beside {other!r} ({counts[other]:,})")
    warning = f"Warning: are these labels typos? {some(typos)}. Each counts as a label of its own."
    return [warning] if typos else []


def looks_joined(label: str, known: Collection[str]) -> bool:
    """Return whether a label looks like several joined into one.

    Commas are common within a name, so a comma counts only between known labels.
    """
    parts = [letters_of(each) for each in re.split(r"[,/+]", label)]
    is_list = re.search(r"\S ?[;|] ?\S|\w#\w|^\[['\"].*\]$", label)
    return bool(is_list) or (len(parts) > 1 and all(each in known for each in parts))


def joined_warnings(labels: Collection[str], named: Collection[str], is_multi: bool) -> list[str]:
    known = set(map(letters_of, {*labels}))
    found = sorted(each for each in {*labels} - {*named} if looks_joined(each, known))
    remedy = "Join a row's labels with ';'" + " and give --multi" * (not is_multi)
    return [
        f"Warning: {len(found):,} labels look like several in one, such as {first[:60]!r}. Each "
        f"counts as a label of its own. {remedy}."
        for first in found[:1]
    ]
