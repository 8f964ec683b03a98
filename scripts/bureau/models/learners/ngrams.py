"""TF-IDF features of the character n-grams inside words.

They equal scikit-learn's, with `char_wb` and a sublinear term frequency. Importing that library
takes a second, which a labeller would wait for at every batch.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np

from bureau.models.learners import Array

_SIZES = range(2, 6)


def _ngrams_of(word: str) -> Iterator[str]:
    padded = f" {word} "
    return (padded[n : n + size] for size in _SIZES for n in range(len(padded) - size + 1))


def _counts(rows: Iterable[list[int]], width: int) -> Any:
    from scipy.sparse import csr_matrix

    ends = np.cumsum([0, *map(len, rows := list(rows))])
    columns = np.array([each for row in rows for each in row], np.int32)
    return csr_matrix((np.ones(len(columns), np.float32), columns, ends), (len(rows), width))


def vocabulary_of(texts: Iterable[str]) -> list[str]:
    words = {word for text in texts for word in text.lower().split()}
    return sorted({ngram for word in words for ngram in _ngrams_of(word)})


def tf_idf(
    texts: Iterable[str], columns: Mapping[str, int], idf: Array | None = None
) -> tuple[Any, Array]:
    """Return the texts' features as sparse unit rows, and the `idf`, fitted unless given."""
    # No n-gram spans two words, so each distinct word is taken apart once.
    words = defaultdict[str, int](count().__next__)
    by_word = [[words[word] for word in text.lower().split()] for text in texts]
    by_ngram = ([columns[x] for x in _ngrams_of(word) if x in columns] for word in words)
    features = (_counts(by_word, len(words)) @ _counts(by_ngram, len(columns))).sorted_indices()
    if idf is None:
        rows_with = np.bincount(features.indices, minlength=len(columns))
        idf = (np.log((1 + len(by_word)) / (1 + rows_with)) + 1).astype(np.float32)
    features.data = (np.log(features.data) + 1) * idf[features.indices]
    lengths = np.sqrt(np.asarray(features.power(2, np.float64).sum(1)).ravel())
    features.data /= np.repeat(lengths, np.diff(features.indptr))
    return features, idf
