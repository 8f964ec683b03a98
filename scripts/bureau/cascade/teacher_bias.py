"""Detect a teaching model whose labels on a file are mostly its own label bias.

Low agreement with the labels' names is no evidence, as the names are often the weaker of the two.
But where the names are at fault, no constant shift of the model's logits brings the two together.
Where a shift does, they rank the rows alike, and the model gives one label to whatever it is
unsure of. A learner would copy that habit and apply it to the whole file.
"""

from collections import Counter
from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from bureau.cascade.kinds.weighing import MANY_LABELS, Scores
from bureau.models.learners import Array

# With two labels a shift only moves the threshold, and nothing shows whose threshold is right.
_FEWEST_LABELS = 3
_LEAST_GAIN = 0.15  # The share of the rows on which the shift must add agreement.
_SIGNIFICANCE = 0.05  # Of a sign test, which keeps a few rows from deciding.
_PENALTY = 0.004  # Keeps the shift of a label that neither tier gives finite.
_SMALLEST = 1e-300


class Skew(TypedDict):
    """The label that a model overuses, with the number of rows that each tier gives it to."""

    label: str
    by_model: int
    by_names: int


def _best_shift(logits: Array, targets: Array) -> Array:
    """Return the constant for each label that brings the logits' softmax nearest the targets."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss(shift: Array) -> tuple[float, Array]:
        logs = log_softmax(logits + shift, axis=1)
        slope = (np.exp(logs) - targets).sum(0) + 2 * _PENALTY * shift
        return float(_PENALTY * shift @ shift - (targets * logs).sum()), slope

    return np.asarray(minimize(loss, np.zeros(logits.shape[1]), jac=True, method="L-BFGS-B").x)


def find_skew(
    options: list[str], said: Mapping[str, Scores], untaught: Mapping[str, Scores]
) -> Skew | None:
    """Return the model's skew, if it is too large to learn from.

    `said` has the model's probabilities for random rows, and `untaught` the learner's from before
    any teaching. A model that chooses from shortlists is not tested, as each row has other labels.
    """
    from scipy.special import bdtr

    if not said or not _FEWEST_LABELS <= len(options) <= MANY_LABELS:
        return None
    model, names = (
        np.array([[tier[row][label] for label in options] for row in sorted(said)])
        for tier in (said, untaught)
    )
    logits = np.log(np.maximum(model, _SMALLEST))
    given, expected = logits.argmax(1), names.argmax(1)
    agreed, agrees = given == expected, (logits + _best_shift(logits, names)).argmax(1) == expected
    gained, lost = int((agrees & ~agreed).sum()), int((agreed & ~agrees).sum())
    if gained - lost < _LEAST_GAIN * len(said) or bdtr(lost, gained + lost, 0.5) > _SIGNIFICANCE:
        return None
    by_model, by_names = Counter(given.tolist()), Counter(expected.tolist())
    index = max(range(len(options)), key=lambda each: by_model[each] - by_names[each])
    return {"label": options[index], "by_model": by_model[index], "by_names": by_names[index]}
