"""Spectral clustering of embeddings, and the choice of how many clusters there are.

Each text is linked with its nearest neighbours, and k-means runs on a diffusion map of that graph.
"""

import numpy as np

from bureau.models.learners import Array

_FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS = 6, 12
_STEPS = 8  # The steps of the random walk. More steps smooth out the graph's finer structure.
_COUNTS = (2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 56, 80)
_LEAST_ROWS_A_CLUSTER = 5
# Modularity peaks at a few broad clusters, and falls slowly as long as finer ones are distinct.
_NEARLY_AS_GOOD = 0.97


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6))


def centred(vectors: Array) -> Array:
    """Return centred unit vectors, which removes what all texts share, such as their subject."""
    return unit(vectors - vectors.mean(0))


class _Graph:
    def __init__(self, vectors: Array, neighbours: int, most_clusters: int) -> None:
        from scipy.linalg import eigh

        count, similarities = len(vectors), centred(vectors) @ centred(vectors).T
        np.fill_diagonal(similarities, -np.inf)
        nearest = np.argsort(-similarities, axis=1, kind="stable")[:, : min(neighbours, count - 1)]
        weights = np.maximum(np.take_along_axis(similarities, nearest, 1), 1e-3)
        links = np.zeros_like(similarities)
        np.put_along_axis(links, nearest, weights, 1)
        self._links = links + links.T
        scale, first = self._links.sum(1) ** -0.5, max(0, count - 2 * most_clusters)
        values, axes = eigh(
            self._links * scale * scale[:, None], subset_by_index=[first, count - 1]
        )
        self._map = (axes * np.maximum(values, 0.1) ** _STEPS)[:, ::-1]

    def clusters(self, count: int, seed: int, tries: int) -> Array:
        from sklearn.cluster import KMeans

        points = unit(self._map[:, : 2 * count])
        return np.asarray(KMeans(count, n_init=tries, random_state=seed).fit_predict(points))

    def modularity(self, clusters: Array) -> float:
        members = np.eye(clusters.max() + 1, dtype=np.float32)[clusters]
        between = members.T @ self._links @ members / self._links.sum()
        return float(np.trace(between) - np.square(between.sum(1)).sum())


def suggested_count(vectors: Array, seed: int) -> int:
    counts = [n for n in _COUNTS if n == 2 or n * _LEAST_ROWS_A_CLUSTER <= len(vectors)]
    graph = _Graph(vectors, min(10, max(2, len(vectors) // 5)), counts[-1])
    scores = [graph.modularity(graph.clusters(count, seed, tries=2)) for count in counts]
    least = min(max(scores), _NEARLY_AS_GOOD * max(scores))
    return max(count for count, score in zip(counts, scores, strict=True) if score >= least)


def cluster(vectors: Array, count: int, seed: int = 0) -> list[list[int]]:
    """Return each cluster's rows. There must be at least `count` rows in all."""
    if count == 1:
        return [list(range(len(vectors)))]
    neighbours = np.clip(len(vectors) // (2 * count), _FEWEST_NEIGHBOURS, _MOST_NEIGHBOURS)
    graph = _Graph(vectors, min(int(neighbours), max(2, len(vectors) // count)), count)
    found = graph.clusters(count, seed, tries=10)
    return [np.flatnonzero(found == each).tolist() for each in np.unique(found)]


def typical_first(vectors: Array, rows: list[int]) -> list[int]:
    """Sort these rows of unit vectors so that those nearest to their mean come first."""
    likeness = vectors[rows] @ vectors[rows].mean(0)
    return [rows[each] for each in np.argsort(-likeness.round(5), kind="stable")]
