"""Labels that look like slips: mistyped, as `cobranca` beside `cobrança`, or several in one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from bureau.files.sheets.sheet import folded

_ALIKE = 0.85
_RARE = 0.1  # A label that is only near another is a slip if it is this much rarer.
_MOST_NAMED = 5


def letters_of(label: str) -> str:
    """Without case, accents, and what parts its words."""
    return re.sub(r"[\s_-]+", "", folded(label)).removesuffix(".")


def near_label(label: str, others: Iterable[str]) -> str | None:
    """Labels that differ in a number, as tier1 and tier2 do, are meant to."""
    numbers = re.findall(r"\d+", label)
    known = {letters_of(each): each for each in others if re.findall(r"\d+", each) == numbers}
    return next((known[k] for k in get_close_matches(letters_of(label), known, 1, _ALIKE)), None)


def slip_warnings(labels: Iterable[object], named: Collection[str]) -> list[str]:
    counts, slips = Counter(map(str, labels)), []
    ranked = [label for label, _ in counts.most_common()]
    for place, label in enumerate(ranked):
        other = None if label in named else near_label(label, ranked[:place])
        if other and (
            letters_of(other) == letters_of(label) or counts[label] <= _RARE * counts[other]
        ):
            slips.append(f"{label!r} ({counts[label]:,}) beside {other!r} ({counts[other]:,})")
    more = f"; and {len(slips) - _MOST_NAMED} more" * (len(slips) > _MOST_NAMED)
    warning = (
        f"Warning: are these labels slips? {'; '.join(slips[:_MOST_NAMED])}{more}. "
        "Each counts as a label of its own."
    )
    return [warning] if slips else []


def looks_joined(label: str, known: Collection[str]) -> bool:
    """A comma is common in one label's name, so it counts only between known labels."""
    parts = [letters_of(each) for each in re.split(r"[,/+]", label)]
    is_list = re.search(r"\S ?[;|] ?\S|^\[['\"].*\]$", label)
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
