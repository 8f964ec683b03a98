"""Selecting the rows that an annotator labels next, whether that is a model or a person."""

from collections.abc import Iterable, Mapping

import numpy as np

from bureau.models.vectors import as_matrix

TRIAL_ROWS = 48  # The most rows on which a language model is tried.
_NEAR = 0.9  # Two texts with a higher cosine are near-duplicates.
_CANDIDATES = 4  # The number of rows considered for each one that is selected.


def without_near_duplicates(
    ids: list[str], vectors: Mapping[str, str], near: float = _NEAR
) -> list[str]:
    """Return the same rows, with the near-duplicates of earlier ones moved to the end."""
    matrix, kept = as_matrix([vectors[each] for each in ids]), list[int]()
    for index, vector in enumerate(matrix):
        if not np.any(matrix[kept] @ vector > near):
            kept.append(index)
    return list(dict.fromkeys([*(ids[index] for index in kept), *ids]))


def select(
    ids: Iterable[str],
    budget: float,
    certainty: Mapping[str, float] | None = None,
    costs: Mapping[str, float] | None = None,
    vectors: Mapping[str, str] | None = None,
) -> list[str]:
    """Return the least certain rows that the budget pays for. A row costs 1 by default.

    With no `certainty` the rows are random, as an id is a hash. With `vectors`, near-duplicates
    are skipped.
    """
    ranked = sorted({*ids}, key=lambda each: ((certainty or {}).get(each, 0), each))
    candidates = ranked[: _CANDIDATES * int(budget)]
    if vectors and candidates and all(each in vectors for each in candidates):
        ranked = without_near_duplicates(candidates, vectors)
    spent = np.cumsum([costs[each] if costs else 1 for each in ranked])
    return ranked[: int((spent <= budget).sum())]
