"""Tests of whether the labelled rows of a gold column look like a random sample of the file.

They compare lengths, embeddings, predictions and confidences. Position in the file is not tested,
as people shuffle a file and then label from the top. The tests can miss a small bias, such as a
tenth of the rows being spread over many kinds that were never labelled.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from bureau.files.records import digest
from bureau.models.learners import Array

Embed = Callable[[list[str]], Array | None]
_ALARM = 0.001  # The level of each of five tests, so about 1 random sample in 200 is rejected.
_LEAST_ROWS = 20
_LEAST_EXPECTED = 5
_MOST_LABELLED, _MOST_OTHERS_EACH, _MOST_ROWS = 1000, 8, 4000
_CHARACTERS = 1000
_SHUFFLES = 1999
_UNCOVERED = 0.01  # The share of rows that have no labelled neighbour, in a random sample.


def _differ(first: Sequence[float], second: Sequence[float]) -> bool:
    from scipy.stats import ks_2samp  # Imported here because it is slow to load.

    return bool(ks_2samp(first, second, method="asymp").pvalue < _ALARM)


def _some(texts: Sequence[str], most: int) -> list[str]:
    """Return a random subset of the rows, which does not depend on their order."""
    copies, ranked = Counter[str](), []
    for text in texts:
        copies[text] += 1
        ranked.append((digest([copies[text], len(texts), text]), text))
    return [text for _, text in sorted(ranked)[:most]]


def _unnumbered(text: str) -> str:
    """Mask the numbers in a text, since an id or a date only reveals the row's position."""
    return re.sub(r"\d+", "0", text)


def _similarity(texts: list[str], embed: Embed) -> Array:
    """Return the cosines of the texts' embeddings, or of their n-grams if the job has none."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    keys = list(map(_unnumbered, texts))
    stands_for = dict(zip(keys, texts, strict=True))
    if (vectors := embed([stands_for[each] for each in keys])) is not None:
        return np.asarray(vectors @ vectors.T)
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True)
    counts = vectorizer.fit_transform(each[:_CHARACTERS] for each in keys).astype(np.float32)
    return np.asarray((counts @ counts.T).toarray())


def _keep_apart(labelled: list[str], others: list[str], embed: Embed) -> bool:
    """Return whether a permutation test on nearest neighbours separates the two groups.

    One statistic detects a general shift, and the other a kind of text that was never labelled.
    """
    from scipy.sparse import csr_array

    # Ties between neighbours are broken by row order, which must not depend on the group.
    chance, texts = np.random.default_rng(0), labelled + others
    order = chance.permutation(count := len(texts))
    similarity, marks = _similarity([texts[n] for n in order], embed), order < len(labelled)
    np.fill_diagonal(similarity, -1)
    k = max(5, math.ceil(math.log(_UNCOVERED) / math.log(1 - marks.mean())))
    nearest = np.argpartition(-similarity, k, axis=1)[:, :k].ravel()
    graph = csr_array(
        (np.ones(count * k, np.int16), nearest, np.arange(count + 1) * k), similarity.shape
    )
    trials = np.column_stack([marks, *(chance.permutation(marks) for _ in range(_SHUFFLES))])
    around = graph @ trials.astype(np.int16)
    statistics = (around * trials).sum(0), ((around == 0) & ~trials).sum(0)
    return any((each >= each[0]).mean() <= _ALARM for each in statistics)


def texts_differ(
    labelled: Sequence[str], others: Sequence[str], embed: Embed = lambda _: None
) -> bool:
    if min(len(labelled), len(others)) < _LEAST_ROWS:
        return False
    ours = _some(labelled, _MOST_LABELLED)
    theirs = _some(others, min(_MOST_OTHERS_EACH * len(ours), _MOST_ROWS - len(ours)))
    lengths = ([len(_unnumbered(text)) for text in its] for its in (ours, theirs))
    return _differ(*lengths) or _keep_apart(ours, theirs, embed)


def predictions_differ(
    labelled: Sequence[tuple[str, float]], others: Sequence[tuple[str, float]]
) -> bool:
    """Compare the answers and confidences of two groups of rows that were not trained on."""
    from scipy.stats import chi2_contingency

    if (fewest := min(len(labelled), len(others))) < _LEAST_ROWS:
        return False
    totals = Counter(answer for answer, _ in (*labelled, *others))
    least = _LEAST_EXPECTED * totals.total() / fewest
    # The test needs a few rows in each cell, so rare answers are pooled.
    counts = [
        Counter(a if totals[a] >= least else None for a, _ in its) for its in (labelled, others)
    ]
    table = [[each[answer] for answer in counts[0] + counts[1]] for each in counts]
    answers_differ = len(table[0]) > 1 and chi2_contingency(table).pvalue < _ALARM
    return answers_differ or _differ([c for _, c in labelled], [c for _, c in others])
