"""Labels that look like another one mistyped, as `cobranca` beside `cobrança`."""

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
