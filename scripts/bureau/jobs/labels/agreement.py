"""How well several annotators agree on the rows that they share."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations

from bureau.jobs.answer_types import Gold
from bureau.jobs.labels.store import Store

_LEAST_TO_WARN = 20  # Fewer shared rows than this give no warning.
_MOST_PAIRS = 6


@dataclass(frozen=True)
class Agreement:
    annotators: tuple[str, str]
    rows: int
    agreed: int
    kappa: float | None  # None where both gave every row the same label.


def _own_labels(store: Store) -> dict[str, dict[str, Gold]]:
    """Return each annotator's labels, except those given while another label was visible."""
    found: dict[str, dict[str, Gold]] = defaultdict(dict)
    for each in store.labels():
        if each.annotator and each.label is not None and not each.replaces:
            found[each.annotator][each.id] = each.label
    return found


def _cohens_kappa(pairs: list[tuple[str, str]]) -> float | None:
    first, second = (Counter(each) for each in zip(*pairs, strict=True))
    observed = sum(a == b for a, b in pairs) / len(pairs)
    by_chance = sum(first[label] * second[label] for label in first) / len(pairs) ** 2
    return (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None


def agreements(store: Store) -> list[Agreement]:
    """Return the agreement of each pair of annotators, those who share the most rows first."""
    labels, found = _own_labels(store), []
    for a, b in combinations(sorted(labels), 2):
        shared = [(label, labels[b][i]) for i, label in labels[a].items() if i in labels[b]]
        if pairs := [(str(x), str(x if store.agree(x, y) else y)) for x, y in shared]:
            agreed = sum(x == y for x, y in pairs)
            found.append(Agreement((a, b), len(pairs), agreed, _cohens_kappa(pairs)))
    return sorted(found, key=lambda each: -each.rows)


def agreement_lines(store: Store) -> list[str]:
    found, lines = agreements(store), []
    for each in found[:_MOST_PAIRS]:
        kappa = "undefined" if each.kappa is None else f"{each.kappa:.2f}"
        lines.append(
            f"Agreement: {' and '.join(each.annotators)} gave the same label to {each.agreed:,} of "
            f"{each.rows:,} shared rows ({each.agreed / each.rows:.0%}; Cohen's kappa {kappa})."
        )
    rows, agreed = sum(x.rows for x in found), sum(x.agreed for x in found)
    target = max(store.job.target, store.job.overall)
    if rows >= _LEAST_TO_WARN and agreed < target * rows:
        lines.append(
            f"Warning: the target of {100 * target:g}% is higher than the annotators' own "
            f"agreement of {agreed / rows:.0%}. Describe the labels more clearly, merge those that "
            "are confused, or lower the target."
        )
    return lines
