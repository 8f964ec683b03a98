"""Kernel ridge regression on sentence embeddings and character n-grams.

Its leave-one-out predictions have a closed form. So every fitting row also tests the settings,
sets the temperature and shows where the tier is weak, at no cost in rows.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

Matrix = NDArray[Any]
# The cost of a fit is cubic, so more rows are dealt into groups whose predictions are averaged.
GROUP_ROWS = 3000
_CHUNK_ROWS = 2000
_GAMMA = 1.0


@dataclass(frozen=True)
class Settings:
    """The defaults serve where there are too few labels to choose any."""

    ngram_share: float = 0.2
    ridge: float = 0.3
    sharpness: float = 20.0


_CHOICES = [Settings(*each) for each in product((0.2, 0.4, 0.7), (0.1, 1.0))]


class Classifier:
    def __init__(self, texts: list[str], vectors: Matrix, targets: Matrix) -> None:
        """`targets` has a row for each distinct text: each class's share of its labels."""
        self._ngrams = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, dtype=np.float32
        )
        self._features = self._ngrams.fit_transform(texts)
        self._vectors, self._targets = vectors, targets
        count = -(-len(texts) // GROUP_ROWS)
        self._groups = [slice(start, None, count) for start in range(count)]
        self._settings = Settings()
        self._duals: list[Matrix] = []
        self._own: list[Matrix] = []

    def _kernels(self, features: Any, vectors: Matrix, group: slice) -> tuple[Matrix, Matrix]:
        return (
            linear_kernel(features, self._features[group]),
            rbf_kernel(vectors, self._vectors[group], gamma=_GAMMA),
        )

    def _own_kernels(self, group: slice) -> tuple[Matrix, Matrix]:
        return self._kernels(self._features[group], self._vectors[group], group)

    def choose(self, scored: Matrix) -> Settings:
        """The settings that best predict the `scored` rows of the first group, each left out."""
        group = self._groups[0]
        kernels, targets, rows = self._own_kernels(group), self._targets[group], scored[group]
        left_out = {each: _solve(kernels, targets, each)[1][rows] for each in _CHOICES}
        best = min(_CHOICES, key=lambda each: np.square(left_out[each] - targets[rows]).sum())
        return replace(best, sharpness=_sharpness(left_out[best], targets[rows]))

    def fit(self, settings: Settings) -> None:
        solved = [_solve(self._own_kernels(g), self._targets[g], settings) for g in self._groups]
        self._settings = settings
        self._duals, self._own = ([each[part] for each in solved] for part in (0, 1))

    def _outputs(self, features: Any, vectors: Matrix, index: int) -> Matrix:
        kernel = _mixed(self._kernels(features, vectors, self._groups[index]), self._settings)
        outputs: Matrix = kernel @ self._duals[index]
        return outputs

    def left_out(self) -> Matrix:
        """The probabilities for each fitting text, had it been no part of the fit."""
        total = np.zeros_like(self._targets)
        for (own, group), other in product(enumerate(self._groups), range(len(self._groups))):
            total[group] += (
                self._own[own]
                if own == other
                else self._outputs(self._features[group], self._vectors[group], other)
            )
        return self._probabilities(total)

    def predict(self, texts: list[str], vectors: Matrix) -> Matrix:
        total = np.zeros((len(texts), self._targets.shape[1]))
        for start in range(0, len(texts), _CHUNK_ROWS):
            chunk = slice(start, start + _CHUNK_ROWS)
            features = self._ngrams.transform(texts[chunk])
            for index in range(len(self._groups)):
                total[chunk] += self._outputs(features, vectors[chunk], index)
        return self._probabilities(total)

    def _probabilities(self, total: Matrix) -> Matrix:
        found: Matrix = softmax(self._settings.sharpness * total / len(self._groups), axis=1)
        return found


def _mixed(kernels: tuple[Matrix, Matrix], settings: Settings) -> Matrix:
    ngrams, meaning = (kernel.astype(np.float64) for kernel in kernels)
    return settings.ngram_share * ngrams + (1 - settings.ngram_share) * meaning


def _solve(
    kernels: tuple[Matrix, Matrix], targets: Matrix, settings: Settings
) -> tuple[Matrix, Matrix]:
    """The dual coefficients, and the outputs for each row with that row left out."""
    inverse = np.linalg.inv(_mixed(kernels, settings) + settings.ridge * np.eye(len(targets)))
    duals = inverse @ targets
    return duals, targets - duals / inverse.diagonal()[:, None]


def _sharpness(outputs: Matrix, targets: Matrix) -> float:
    """The factor on the outputs that gives their softmax the least log loss."""
    # Half a wrong row, spread over all, keeps a few easy rows from claiming certainty.
    doubt = 0.5 / len(targets)
    softened = (1 - doubt) * targets + doubt / targets.shape[1]
    best = minimize_scalar(
        lambda factor: -(softened * log_softmax(factor * outputs, axis=1)).sum(),
        bounds=(0.1, 100),
        method="bounded",
    )
    return round(float(best.x), 2)
