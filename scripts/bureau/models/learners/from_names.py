"""A classifier for few or no labelled rows, which uses the label names and a model's answers.

It combines three scores, called views: the text's similarity to each label name; the same after
each name's embedding has moved towards the rows around it; and a kernel ridge regression on the
labelled rows. Those rows also set the weight of each view and the bias of each label. Finally, a
text's prediction is mixed with those of its neighbours in the file, so that one misleading word
counts for less.
"""

from functools import cached_property
from typing import Self

import numpy as np

from bureau.files.records import digest
from bureau.models.learners import LABEL, Array, Instance, Learner, Shares, neighbours
from bureau.models.learners.kernel_ridge import KernelRidge

BY_NAMES, BY_MODEL = "names", "model"  # The keys of each tier's separate prediction.
# In a prediction, this key holds each label's leave-one-out recall on the training rows.
RECALL = "recall"
FIT = "fit"  # In a prediction: 1, or at most a half if the text is like no label's name.
_FEWEST_FOR_RECALL = 5  # A label with fewer training rows gets a recall of 0.
# The weight of each view before any row is labelled, and how far the rows may move it.
_WEIGHTS, _SPREADS = np.array([8.0, 8.0, 3.0]), np.array([5.0, 5.0, 3.0])
_BIAS_SPREAD = 0.5
PERSON = 3.0  # The weight of a row that a person labelled, where a model's row has 1.
_GIVEN_LEAD = 10  # In logits: a copy of a text that a person has labelled gets that label.
# An option with no name, such as a filter's "no", has this similarity to every text.
_UNRELATED = 0.1
MOVES = 5  # How often the names' embeddings are moved, unless the job says otherwise.
_SHARPNESS, _PULL = 20, 2
_HALF_TRUSTED = 30  # A view that is based on this many rows gets half its weight.
_MOST_LINKED = 3000  # The most rows in the neighbour graph, whose cost is quadratic.
_ROWS_A_NEIGHBOUR = 4  # A row gets one neighbour for every so many rows of an average label.
# The weights of a text's own logits and of its neighbours'. They are fixed: fitted to a model's
# labels, the second comes out near 0, although it improves the answers.
_OWN, _AROUND = 0.4, 0.8
_NAME_AS_EXAMPLES, _BORROWED_ROWS = 2, 10
_FIT_SHARE, _FIT_GAP = 0.45, 0.25  # How far below the file's upper quartile a misfit lies.
_LEAST_SHARE = 0.01  # So that neighbours cannot rule a label out.


def _trust(rows: int) -> float:
    return rows / (rows + _HALF_TRUSTED)


def key_of(instance: Instance) -> str:
    return digest(instance.text)[:16]


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6))


def name_vectors(pairs: list[tuple[Instance, Array]]) -> Array:
    """Return the embedding of each label's name, moved towards its examples.

    `pairs` holds the instances with their targets.
    """
    names = np.zeros((len(pairs[0][1]), len(pairs[0][0].vector)))
    examples = np.zeros_like(names)
    for each, target in pairs:
        if not each.is_row:
            (names if each.source == "name" else examples)[target.argmax()] += each.vector
    if not examples.any():
        return names
    # A mean of texts is nearer to any text than a name is. So a label that the user has added takes
    # the rows that are nearest to its name, or it would get none.
    rows = np.reshape([each.vector for each, _ in pairs if each.is_row], (-1, names.shape[1]))
    likeness = rows @ names.T
    for label in np.flatnonzero(~examples.any(1)):
        own = np.flatnonzero(likeness.argmax(1) == label)
        examples[label] = rows[own[np.argsort(-likeness[own, label])[:_BORROWED_ROWS]]].sum(0)
    return unit(_NAME_AS_EXAMPLES * names + examples)


def _least_likeness(rows: Array, names: Array) -> float:
    """Return the cosine similarity to the nearest name below which a text fits no label.

    Where the names say little, as for sentiments, the result is below that of every text.
    """
    usual = float(np.quantile((rows @ names.T).max(1), 0.75)) if len(rows) else 0
    return round(min(_FIT_SHARE * usual, usual - _FIT_GAP), 4)


def _moved(rows: Array, names: Array, moves: int) -> Array:
    """Move each name's embedding towards the mean of the rows that are nearest to it."""
    from scipy.special import softmax

    moved = names
    for _ in range(moves):
        shares = softmax(_SHARPNESS * rows @ moved.T, axis=1)
        moved = unit(names + _PULL * unit(shares.T @ rows))
    return moved


def _fitted_weights(views: Array, targets: Array, counts: Array) -> Array:
    """Fit the views' weights and the labels' biases by logistic regression.

    The regression has a Gaussian prior around the default weights.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    labels, count = targets.shape[1], len(_WEIGHTS)
    usual = np.r_[_WEIGHTS, np.zeros(labels)]
    spreads = np.r_[_SPREADS, np.full(labels, _BIAS_SPREAD)]

    def loss(point: Array) -> tuple[float, Array]:
        logs = log_softmax(views @ point[:count] + point[count:], axis=1)
        errors, away = counts[:, None] * (np.exp(logs) - targets), (point - usual) / spreads
        slope = np.r_[np.einsum("nk,nkv->v", errors, views), errors.sum(0)] + away / spreads
        return float(away @ away / 2 - counts @ (targets * logs).sum(1)), slope

    bounds = [(0, None)] * count + [(None, None)] * labels
    best: Array = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best.round(3)


def _recall(logits: Array, targets: Array) -> Array:
    labels, count = targets.argmax(1), targets.shape[1]
    rows = np.bincount(labels, minlength=count)
    found = np.bincount(labels[logits.argmax(1) == labels], minlength=count)
    return np.where(rows >= _FEWEST_FOR_RECALL, found / np.maximum(rows, 1), 0).round(3)


class FromNames(Learner):
    kinds = ()  # A job chooses it, and no policy can.

    @classmethod
    def fit(
        cls,
        instances: list[Instance],
        targets: list[Shares],
        scored: list[bool],
        moves: int = MOVES,
    ) -> Self:
        pairs, labels = list(zip(instances, targets, strict=True)), len(targets[0][LABEL])
        rows = [each.vector for each in instances if each.is_row]
        mean = np.mean(rows, axis=0) if rows else 0 * instances[0].vector
        names = name_vectors([(each, target[LABEL]) for each, target in pairs])
        centred = unit(np.reshape(rows, (-1, len(mean))) - mean)
        moved = _moved(centred, unit(names - names.mean(0)), moves) * _trust(len(rows))
        fitted = cls({"names": names, "moved": moved, "mean": mean, "read": []})
        fitted.state["weights"] = np.r_[_WEIGHTS, np.zeros(labels)]
        if names.any(axis=1).all():  # A filter's "no" covers every text that is unlike its "yes".
            fitted.state["least_likeness"] = _least_likeness(
                np.reshape(rows, (-1, len(mean))), names
            )
        fitted.state["is_taught"] = any(each.source == "model" for each in instances)
        own = [(each, target) for each, target in pairs if each.source == "person"]
        fitted.state["given"] = {key_of(each): int(target[LABEL].argmax()) for each, target in own}
        if known := own + [pair for pair in pairs if pair[0].source == "model"]:
            fitted._learn(*map(list, zip(*known, strict=True)))
        return fitted

    def _learn(self, instances: list[Instance], targets: list[Shares]) -> None:
        wanted = np.array([each[LABEL] for each in targets])
        counts = np.array([PERSON if each.source == "person" else 1.0 for each in instances])
        # A smaller ridge would do little, as a text's own n-grams act as most of it.
        stressed = [{LABEL: each} for each in counts[:, None] * wanted]
        self.state |= KernelRidge.fit(instances, stressed, [False] * len(instances)).state
        self.state["read"] = list(map(key_of, instances))
        self.state["weights"] = _fitted_weights(views := self._views(instances), wanted, counts)
        self.state[RECALL] = _recall(self._logits(views), wanted)

    def _logits(self, views: Array) -> Array:
        weights, biases = np.split(self.state["weights"], [len(_WEIGHTS)])
        return np.asarray(views @ weights + biases)

    def link(self, instances: list[Instance], most: int) -> None:
        """Make later predictions use up to `most` nearest neighbours among these instances."""
        rows = [each for each in instances if each.is_row][:_MOST_LINKED]
        count = min(most, len(rows) // (_ROWS_A_NEIGHBOUR * len(self.state["names"])))
        if count < 2:
            return
        shares = np.array([each[LABEL] for each in self.predict(rows)])
        self.state["linked"] = np.array([each.vector for each in rows], np.float16)
        self.state["spread"] = neighbours.spread(self._linked, shares, count)
        self.state["neighbours"] = count

    @cached_property
    def _linked(self) -> Array:
        return self._centred(self.state["linked"])

    def _centred(self, vectors: Array) -> Array:
        return unit(vectors.astype(float) - self.state["mean"])

    @cached_property
    def _ridge(self) -> KernelRidge:
        return KernelRidge(self.state)

    @cached_property
    def _left_out(self) -> dict[str, Shares]:
        return dict(zip(self.state["read"], self._ridge.out_of_fold([], []), strict=True))

    def _by_labels(self, instances: list[Instance]) -> Array:
        """Return the ridge regression's view, using leave-one-out for the training rows."""
        if not self.state["read"]:
            return np.zeros((len(instances), len(self.state["names"])))
        predicted = zip(instances, self._ridge.predict(instances), strict=True)
        shares = [self._left_out.get(key_of(each), its)[LABEL] for each, its in predicted]
        outputs = np.log(shares) / self.state["settings"]["sharpness"]
        return np.asarray(outputs * _trust(len(self.state["read"])))

    def _views(self, instances: list[Instance]) -> Array:
        vectors = np.array([each.vector for each in instances], float)
        names = self.state["names"]
        by_names = np.where(names.any(axis=1), vectors @ names.T, _UNRELATED)
        by_moved = self._centred(vectors) @ self.state["moved"].T
        return np.stack([by_names, by_moved, self._by_labels(instances)], axis=2)

    def _by_neighbours(self, instances: list[Instance]) -> Array:
        vectors = self._centred(np.array([each.vector for each in instances]))
        count = self.state["neighbours"] + 1  # A linked row finds itself too.
        shares = neighbours.around(vectors, self._linked, self.state["spread"], count)
        return np.asarray(np.log(shares + _LEAST_SHARE))

    def predict(self, instances: list[Instance]) -> list[Shares]:
        from scipy.special import softmax

        views = self._views(instances)
        logits = {LABEL: self._logits(views), BY_NAMES: views[:, :, :2] @ _WEIGHTS[:2]}
        logits |= {BY_MODEL: views[:, :, 2]} if self.state["is_taught"] else {}
        if "spread" in self.state:
            logits[LABEL] = _OWN * logits[LABEL] + _AROUND * self._by_neighbours(instances)
        for its, each in zip(logits[LABEL], instances, strict=True):
            if (label := self.state["given"].get(key_of(each))) is not None:
                its[label] = its.max() + _GIVEN_LEAD
        shares = (softmax(each, axis=1) for each in logits.values())
        recall = {RECALL: self.state[RECALL]} if RECALL in self.state else {}
        return [
            dict(zip(logits, its, strict=True)) | recall | {FIT: fit}
            for *its, fit in zip(*shares, self._fits(views[:, :, 0].max(1)), strict=True)
        ]

    def _fits(self, likeness: Array) -> Array:
        if (least := self.state.get("least_likeness", 0)) <= 0:
            return np.ones(len(likeness))
        return np.where(likeness >= least, 1, np.maximum(likeness / least, _LEAST_SHARE) / 2)


LEARNER = FromNames
