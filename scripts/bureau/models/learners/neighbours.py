"""Label spreading, which mixes each row's probabilities with those of its nearest neighbours."""

from typing import Any

import numpy as np

from bureau.models.learners import Array

_FROM_NEIGHBOURS, _STEPS = 0.75, 15
_LEAST_WEIGHT, _TIE = 1e-3, 1e-12


def _nearest(similarities: Array, count: int) -> Any:
    """Return a sparse matrix with a weight for each of a row's `count` nearest columns."""
    from scipy.sparse import csr_matrix

    # Processors order ties differently, so the earlier of two equal rows is made the nearer.
    distances = _TIE * np.arange(similarities.shape[1]) - similarities
    columns = np.argpartition(distances, count - 1, axis=1)[:, :count]
    weights = np.maximum(np.take_along_axis(similarities, columns, 1), _LEAST_WEIGHT) ** 2
    starts = np.arange(len(columns) + 1) * count
    return csr_matrix((weights.ravel(), columns.ravel(), starts), similarities.shape)


def _weighted_means(weights: Any, shares: Array) -> Array:
    return np.asarray(weights @ shares / weights.sum(1))


def spread(rows: Array, shares: Array, count: int) -> Array:
    """Spread the probabilities over a graph that links each row to its `count` nearest.

    `rows` must be unit vectors.
    """
    similarities = rows @ rows.T
    np.fill_diagonal(similarities, -np.inf)
    links = _nearest(similarities, count)
    links, mixed = links + links.T, shares
    for _ in range(_STEPS):
        mixed = shares + _FROM_NEIGHBOURS * (_weighted_means(links, mixed) - shares)
    return mixed


def around(vectors: Array, rows: Array, shares: Array, count: int) -> Array:
    """Return, for each vector, the weighted mean probabilities of its `count` nearest rows."""
    return _weighted_means(_nearest(vectors @ rows.T, count), shares)
