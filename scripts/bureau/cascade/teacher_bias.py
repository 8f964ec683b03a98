"""Detecting a teacher model that gives one default label to the rows that it is unsure of.

A learner would copy that habit and apply it to the whole file. Low agreement with the labels' names
is not evidence of it, because the names are often the weaker tier and a label may truly be common.
But a model that knows better is about as confident when it overrules the names as when it agrees
with them, while one that falls back on a default label is far less confident.
"""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from bureau.cascade.kinds.weighing import MANY_LABELS, Scores
from bureau.models.learners import Array

# With two labels, the rows on which the tiers disagree are the least confident ones, whichever tier
# is right, so the test would show nothing.
_FEWEST_LABELS = 3
# The share of rows by which the model's use of the label must exceed the names' use.
_LEAST_EXCESS = 0.2
# The model's median margin when it overrules the names, relative to when it agrees.
_MOST_LEAD = 0.5
_SIGNIFICANCE = 0.05  # The level of a rank test on those margins, so that a few rows cannot decide.
_SMALLEST = 1e-300


class Skew(TypedDict):
    """The label that a model overuses, with the number of rows that each tier gives it to."""

    label: str
    by_model: int
    by_names: int


def _are_far_smaller(overruling: Array, agreeing: Array) -> bool:
    from scipy.stats import mannwhitneyu

    if not len(agreeing) or np.median(overruling) >= _MOST_LEAD * np.median(agreeing):
        return False
    return bool(mannwhitneyu(overruling, agreeing, alternative="less").pvalue <= _SIGNIFICANCE)


def find_skew(
    options: list[str], said: Mapping[str, Scores], untaught: Mapping[str, Scores]
) -> Skew | None:
    """Return the model's skew, if it is too large to learn from.

    `said` holds the model's probabilities for random rows, and `untaught` the learner's from before
    any teaching. A model that chooses from shortlists is not tested, because they differ by row.
    """
    if not said or not _FEWEST_LABELS <= len(options) <= MANY_LABELS:
        return None
    model, names = (
        np.array([[tier[row][label] for label in options] for row in said])
        for tier in (said, untaught)
    )
    by_model, by_names = (np.bincount(x.argmax(1), minlength=len(options)) for x in (model, names))
    label = int((by_model - by_names).argmax())
    if by_model[label] - by_names[label] < _LEAST_EXCESS * len(said):
        return None
    logits = np.sort(np.log(np.maximum(model, _SMALLEST)), axis=1)
    leads = logits[:, -1] - logits[:, -2]
    is_given, is_expected = model.argmax(1) == label, names.argmax(1) == label
    if not _are_far_smaller(leads[is_given & ~is_expected], leads[is_given & is_expected]):
        return None
    return Skew(label=options[label], by_model=int(by_model[label]), by_names=int(by_names[label]))
