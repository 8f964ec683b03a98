"""Rows that joined a file after its column of labels was filled, so that no label speaks for them.

The work folder remembers the rows from which the labelled ones could have been drawn.
"""

from collections import Counter
from collections.abc import Collection

_IMPLAUSIBLE = 0.01


def added_rows(ids: list[str | None], labelled: Collection[int], before: Counter[str]) -> set[int]:
    """None, if the labels cover the added rows as a new random sample would."""
    left, added = before.copy(), set()
    for row, identifier in enumerate(ids):
        if identifier:
            left[identifier] -= 1
            if left[identifier] < 0:
                added.add(row)
    covered = len(added & {*labelled})
    if not covered:
        return added
    from scipy.stats import hypergeom  # Late: every job imports this module, and SciPy is slow.

    chance = hypergeom.cdf(covered, len(ids), len(added), len(labelled))
    return added if chance < _IMPLAUSIBLE else set()
