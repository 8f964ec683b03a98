"""Logistic regression on the features of each field's candidates."""

import warnings
from collections.abc import Sequence

import numpy as np

from bureau.files.records import Record
from bureau.models.learners import Array, Instance, Learner, Option, Shares, novelty


def _is_single(options: Sequence[Option]) -> bool:
    return any(option.value is None for option in options)


def _fit_field(texts: list[Sequence[Option]], targets: list[Array]) -> Record:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    marks, weights = np.concatenate(targets) >= 0.5, {}
    intercept = np.log((marks.sum() + 0.5) / ((~marks).sum() + 0.5))
    if marks.any() and not marks.all():
        features = (columns := DictVectorizer()).fit_transform(
            option.features for options in texts for option in options
        )
        # scikit-learn 1.10 deprecates `C`, and earlier releases have nothing in its place.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            model = LogisticRegression(C=3, max_iter=300).fit(features, marks)
        weights = dict(zip(columns.feature_names_, model.coef_[0].tolist(), strict=True))
        intercept = model.intercept_[0]
    if not any(map(_is_single, texts)):
        return {"weights": weights, "intercept": float(intercept)}
    # With no candidate, only the labels of such texts can show that the field is absent.
    bare = [float(its[0]) for its in targets if len(its) == 1]
    return {"weights": weights, "absent_when_bare": sum(bare) / (len(bare) + 1)}


def _shares(fitted: Record, options: Sequence[Option]) -> Array:
    """Return each candidate's probability. A repeated value scores only at its likeliest place."""
    if len(options) == 1 and _is_single(options):
        return np.array([fitted["absent_when_bare"]])
    weights = fitted["weights"]
    odds = np.array([sum(weights.get(k, 0) * x for k, x in o.features.items()) for o in options])
    ranked = np.argsort(-odds, kind="stable")
    best = list({options[index].value: index for index in ranked[::-1]}.values())
    shares = np.zeros(len(options))
    if _is_single(options):
        shares[best] = np.exp(odds[best] - np.logaddexp.reduce(odds[best]))
    else:
        shares[best] = (1 + np.tanh((odds[best] + fitted["intercept"]) / 2)) / 2
    return shares


class SpanRanker(Learner):
    kinds, needs_vectors = ("extract",), False

    @classmethod
    def fit(cls, instances: list[Instance], targets: list[Shares], scored: list[bool]) -> Learner:
        fields = {
            name: _fit_field([i.choices[name] for i in instances], [t[name] for t in targets])
            for name in targets[0]
        }
        return cls({"fields": fields} | novelty.fit(instances))

    def predict(self, instances: list[Instance]) -> list[Shares]:
        fields = self.state["fields"].items()
        return [{name: _shares(its, i.choices[name]) for name, its in fields} for i in instances]


LEARNER = SpanRanker
