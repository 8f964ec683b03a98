"""Novelty detection: how far a text lies from the rows that a learner was trained on.

A classifier's confidence only compares the labels, so it can be high on a text that fits none.
Three distances catch such a text. The limit of each comes from the leave-one-out distances of the
training rows, so that few ordinary rows exceed it, however varied or repetitive a file is.
"""

import re
from collections import Counter
from collections.abc import Container
from math import ceil

import numpy as np

from bureau.files.records import Record
from bureau.models.learners import Array, Instance

REASONS = (
    "its meaning is unlike that of the labelled rows",
    "it has many words that no labelled row has",
    "it is far longer than the labelled rows",
)
_KEY, _OWN = "novelty", "novelty_left_out"  # In a learner's state.
_LEAST_ROWS = 30  # Fewer cannot show how much ordinary rows vary.
_NEIGHBOURS = 3
_CHUNK_ROWS = 1000
# For each distance: the share of ordinary rows that lie within a quantile, the factor from that
# quantile to the limit, and the least limit. Without the last, the rows of a very repetitive file
# would be flagged for trifles.
_LIMITS = ((0.98, 1.0, 0.25), (0.99, 1.25, 0.1), (0.99, 2.0, 80.0))
# Numbers are left out, as ids and dates are new in every row. Five letters stand for all forms of a
# word, and one character for a word of Chinese or Japanese.
_LETTER = r"[^\W\d_\u2e80-\u9fff]"
_STEM = re.compile(rf"({_LETTER}{{1,5}}|[\u2e80-\u9fff]){_LETTER}*")
_PRIOR_WORDS = 3  # Counted as known, so that one new word in a very short text proves little.


def _stems(text: str) -> set[str]:
    return {*_STEM.findall(text.lower())}


def _cosine_distances(instances: list[Instance], vectors: Array, is_left_out: bool) -> Array:
    """Return each instance's mean distance from its nearest neighbours among these unit vectors."""
    distances = np.zeros(len(instances))
    for start in range(0, len(instances) if vectors.size else 0, _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        cosines = np.array([each.vector for each in instances[chunk]]) @ vectors.T
        rows = np.arange(len(cosines))
        if is_left_out:
            cosines[rows, start + rows] = -1
        for _ in range(_NEIGHBOURS):  # For so few, this is faster than a partition.
            nearest = cosines.argmax(1)
            distances[chunk] += (1 - cosines[rows, nearest]) / _NEIGHBOURS
            cosines[rows, nearest] = -1
    return distances


def _distances(
    instances: list[Instance], words: Container[str], vectors: Array, is_left_out: bool
) -> Array:
    stems = (_stems(each.text) for each in instances)
    new_words = [sum(s not in words for s in its) / (len(its) + _PRIOR_WORDS) for its in stems]
    lengths = [len(each.text) for each in instances]
    return np.column_stack([_cosine_distances(instances, vectors, is_left_out), new_words, lengths])


def fit(instances: list[Instance]) -> Record:
    """Return the keys to add to a learner's state, which are none if there are too few rows.

    A learner that has embeddings must keep them in its state, as "vectors".
    """
    are_rows = np.array([each.source == "person" for each in instances])
    if (count := int(are_rows.sum())) < _LEAST_ROWS:
        return {}
    rows_with = Counter(stem for each in instances for stem in _stems(each.text))
    shared = {stem for stem, rows in rows_with.items() if rows > 1}
    distances = _distances(instances, shared, np.array([i.vector for i in instances]), True)
    limits = [
        max(least, factor * float(np.sort(its)[min(count, ceil(share * (count + 1))) - 1]))
        for its, (share, factor, least) in zip(distances[are_rows].T, _LIMITS, strict=True)
    ]
    return {_KEY: {"words": sorted(rows_with), "limits": limits}, _OWN: distances / limits}


def measure(state: Record, instances: list[Instance] | None) -> Array | None:
    """Return each instance's distances as shares of their limits, in the order of `REASONS`.

    With no instances, return those of the training rows, each left out. Return None for a learner
    that had too few rows, or that an earlier release saved.
    """
    if _KEY not in state:
        return None
    if instances is None:
        return np.asarray(state[_OWN])
    fitted, vectors = state[_KEY], state.get("vectors", np.zeros(0))
    return np.asarray(_distances(instances, {*fitted["words"]}, vectors, False) / fitted["limits"])
