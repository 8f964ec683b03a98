"""Kernel ridge regression on sentence embeddings and character n-grams.

Its leave-one-out predictions have a closed form. So the training rows also serve to choose the
hyperparameters, set the temperature and show where the tier is weak, with no validation set.
"""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import permutations, product
from typing import Any

import numpy as np

from bureau.models.learners import LABEL, LABELS, Array, Instance, Learner, Shares, ngrams, novelty

# The cost of a fit is cubic, so more rows are dealt into groups whose predictions are averaged.
GROUP_ROWS = 3000
_GAMMA = 1.0
_USUAL_CUT = 0.4  # In multi-label tasks, a label is predicted if its output exceeds this.
_FEW_LABELS = 12
_SPARSE = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Settings:
    """The hyperparameters. The defaults apply when too few rows are labelled to tune them."""

    ngram_share: float = 0.2
    ridge: float = 0.3
    sharpness: float = 20.0


_CHOICES = [Settings(*each) for each in product((0.2, 0.4, 0.7), (0.1, 1.0))]


def _usual(labels: int) -> Settings:
    """Return the default hyperparameters for this number of labels.

    With few labels, one often leads so far that its probabilities would all round to 1 and lose
    their order, so the sharpness is lower. A choice between two labels also tends to depend on a
    few words, which n-grams find sooner.
    """
    if labels > _FEW_LABELS:
        return Settings()
    return Settings(ngram_share=0.6, sharpness=12.0) if labels == 2 else Settings(sharpness=12.0)


def _rbf(first: Array, second: Array) -> Array:
    """Return the RBF kernel, using 64 bits so that every machine rounds it to the same result."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    exponents = (2 * _GAMMA * first) @ second.T
    exponents -= _GAMMA * np.square(first).sum(1)[:, None]
    exponents -= _GAMMA * np.square(second).sum(1)
    return np.asarray(np.exp(exponents.astype(np.float32)))


class KernelRidge(Learner):
    kinds = ("triage", "filter")

    @classmethod
    def fit(cls, instances: list[Instance], targets: list[Shares], scored: list[bool]) -> Learner:
        texts = [each.text for each in instances]
        fitted = cls({"ngrams": ngrams.vocabulary_of(texts)})
        features, fitted.state["idf"] = ngrams.tf_idf(texts, fitted._columns)
        fitted.state |= {part: getattr(features, part) for part in _SPARSE}
        fitted.state["vectors"] = np.array([each.vector for each in instances])
        fitted.state["groups"] = -(-len(instances) // GROUP_ROWS)
        [name] = targets[0]
        wanted = np.array([each[name] for each in targets])
        fitted.state |= {"cut": _USUAL_CUT} if name == LABELS else {}
        usual = _usual(wanted.shape[1]) if name == LABEL else Settings()
        settings = fitted._choose(wanted, np.array(scored)) if any(scored) else usual
        duals, left_out = np.zeros_like(wanted), np.zeros_like(wanted)
        for group in fitted._groups():
            kernels = fitted._kernels(*fitted._own(group), group)
            duals[group], left_out[group] = _solve(kernels, wanted[group], settings)
        fitted.state |= {"settings": asdict(settings), "duals": duals, "left_out": left_out}
        fitted.state |= novelty.fit(instances)
        return fitted

    @cached_property
    def _features(self) -> Any:
        from scipy.sparse import csr_matrix

        shape = (len(self.state["vectors"]), len(self.state["ngrams"]))
        return csr_matrix(tuple(self.state[part] for part in _SPARSE), shape)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {ngram: column for column, ngram in enumerate(self.state["ngrams"])}

    @cached_property
    def _all_weights(self) -> Any:
        return self._ngram_weights(slice(None))

    def _ngram_weights(self, group: slice) -> Any:
        """Return the n-grams' primal weights, which predict far faster than their kernel."""
        return self._features[group].T @ self.state["duals"][group]

    def _groups(self) -> list[slice]:
        return [slice(start, None, self.state["groups"]) for start in range(self.state["groups"])]

    def _own(self, group: slice) -> tuple[Any, Array]:
        return self._features[group], self.state["vectors"][group]

    def _kernels(self, features: Any, vectors: Array, group: slice) -> tuple[Array, Array]:
        own_features, own_vectors = self._own(group)
        return (features @ own_features.T).toarray(), _rbf(vectors, own_vectors)

    def _choose(self, targets: Array, scored: Array) -> Settings:
        """Return the settings with the least leave-one-out error on the first group.

        Only the `scored` rows count towards the error.
        """
        group = self._groups()[0]
        kernels = self._kernels(*self._own(group), group)
        targets, rows = targets[group], scored[group]
        left_out = {each: _solve(kernels, targets, each)[1][rows] for each in _CHOICES}
        best = min(_CHOICES, key=lambda each: np.square(left_out[each] - targets[rows]).sum())
        if "cut" not in self.state:
            return replace(best, sharpness=_sharpness(left_out[best], targets[rows]))
        sharpness, self.state["cut"] = _logistic(left_out[best], targets[rows])
        return replace(best, sharpness=sharpness)

    def _outputs(self, by_ngrams: Array, vectors: Array, groups: list[slice]) -> Array:
        """Return the sum of these groups' outputs."""
        own, duals = self.state["vectors"], self.state["duals"]
        by_meaning = np.sum([_rbf(vectors, own[g]) @ duals[g] for g in groups], 0)
        return _mixed((by_ngrams, by_meaning), Settings(**self.state["settings"]))

    def _shares(self, total: Array) -> list[Shares]:
        from scipy.special import expit, softmax

        if "cut" in self.state:
            leads = total / self.state["groups"] - self.state["cut"]
            return [{LABELS: row} for row in expit(self.state["settings"]["sharpness"] * leads)]
        outputs = self.state["settings"]["sharpness"] * total / self.state["groups"]
        return [{LABEL: row} for row in softmax(outputs, axis=1)]

    def outputs(self, instances: list[Instance]) -> Array:
        """Return the sum of all groups' outputs."""
        features = ngrams.tf_idf([x.text for x in instances], self._columns, self.state["idf"])[0]
        vectors = np.array([each.vector for each in instances])
        return self._outputs(features @ self._all_weights, vectors, self._groups())

    def predict(self, instances: list[Instance]) -> list[Shares]:
        return self._shares(self.outputs(instances))

    def out_of_fold(self, instances: list[Instance], targets: list[Shares]) -> list[Shares]:
        total = self.state["left_out"].copy()
        for own, other in permutations(self._groups(), 2):
            features, vectors = self._own(own)
            total[own] += self._outputs(features @ self._ngram_weights(other), vectors, [other])
        return self._shares(total)


def _mixed(kernels: tuple[Array, Array], settings: Settings) -> Array:
    by_ngrams, meaning = (kernel.astype(np.float64) for kernel in kernels)
    return settings.ngram_share * by_ngrams + (1 - settings.ngram_share) * meaning


def _solve(kernels: tuple[Array, Array], targets: Array, settings: Settings) -> tuple[Array, Array]:
    """Return the dual coefficients, and each row's leave-one-out outputs."""
    from scipy.linalg import cholesky, lapack

    lower = cholesky(_mixed(kernels, settings) + settings.ridge * np.eye(len(targets)), lower=True)
    root = lapack.dtrtri(lower, lower=True)[0]  # The inverse is root.T @ root.
    duals = root.T @ (root @ targets)
    return duals, targets - duals / np.square(root).sum(0)[:, None]


def _sharpness(outputs: Array, targets: Array) -> float:
    """Return the factor on the outputs that minimises the log loss of their softmax."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    # Label smoothing by half a row keeps a few easy rows from producing full confidence.
    doubt = 0.5 / len(targets)
    softened = (1 - doubt) * targets + doubt / targets.shape[1]
    best = minimize_scalar(
        lambda factor: -(softened * log_softmax(factor * outputs, axis=1)).sum(),
        bounds=(0.1, 100),
        method="bounded",
    )
    return round(float(best.x), 2)


def _logistic(outputs: Array, targets: Array) -> tuple[float, float]:
    """Return the sharpness and threshold that minimise the log loss of multi-label outputs."""
    from scipy.optimize import minimize

    doubt = 0.5 / targets.size
    softened = (1 - 2 * doubt) * targets + doubt

    def loss(point: Array) -> float:
        logits = np.exp(point[0]) * (outputs - point[1])
        return float((np.logaddexp(0, logits) - softened * logits).sum())

    start, bounds = (np.log(Settings.sharpness), _USUAL_CUT), [(0, np.log(100)), (0, 1)]
    best = minimize(loss, start, bounds=bounds).x
    return round(float(np.exp(best[0])), 2), round(float(best[1]), 3)


LEARNER = KernelRidge
