"""A multi-label classifier for a file with few or no labelled rows.

A label's score is the text's similarity to its name, plus a bonus if the text has one of its words.
A label is predicted when its score is high both for the file and for the text. Labelled rows then
correct the scores, through a kernel ridge regression on the residuals.
"""

import re
from collections import Counter, defaultdict
from functools import cached_property
from typing import Self

import numpy as np

from bureau.models.learners import LABELS, Array, Instance, Learner, Shares
from bureau.models.learners.from_names import BY_NAMES, PERSON, key_of, name_vectors, unit
from bureau.models.learners.kernel_ridge import KernelRidge

_WORD = re.compile(r"[^\W\d_]{3,}")
_STEM = 5
_BONUS, _DESCRIPTION_SHARE = 0.3, 0.5  # A word of the description earns half a name's bonus.
_MOST_COMMON = 0.25  # A word that occurs in a larger share of the texts is ignored.
_LEAST_ROWS = 20  # Fewer do not show which words are common, or what all texts share.
# The threshold is these shares of the text's own best score, and of the file's median best score.
_OF_OWN_BEST, _OF_USUAL_BEST = 0.2, 0.3
_LEAST_USUAL, _SHARPNESS, _CORRECTION = 0.1, 8, 1


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.lower())}


def _bonuses(
    names: list[tuple[Instance, Array]], rows: list[Instance]
) -> dict[str, list[list[float]]]:
    """Map each word stem to its labels and their bonuses, which shrink if labels share it."""
    in_rows = Counter(stem for each in rows for stem in _stems(each.text))
    in_names = Counter(stem for each, _ in names for stem in _stems(each.text))
    found = defaultdict(list)
    for instance, target in names:
        label = int(target.argmax())
        own = _stems(instance.choices[LABELS][label].value or "")
        for stem in sorted(_stems(instance.text)):
            if in_rows[stem] <= _MOST_COMMON * max(len(rows), _LEAST_ROWS):
                weight = _BONUS * (1 if stem in own else _DESCRIPTION_SHARE)
                found[stem].append([label, round(weight / in_names[stem] ** 0.5, 4)])
    return found


class SetsFromNames(Learner):
    kinds = ()  # A job chooses it, and no policy can.

    @classmethod
    def fit(cls, instances: list[Instance], targets: list[Shares], scored: list[bool]) -> Self:
        """Train the learner. A model's target is NaN for each label it was not asked about."""
        pairs = [(each, target[LABELS]) for each, target in zip(instances, targets, strict=True)]
        rows = [each for each in instances if each.is_row]
        names = name_vectors(pairs)
        # In a small file, the names stand in for the texts that it lacks.
        padding = [names.mean(0)] * max(0, _LEAST_ROWS - len(rows))
        fitted = cls({"mean": np.mean([*(each.vector for each in rows), *padding], axis=0)})
        fitted.state |= {"names": unit(names - names.mean(0)), "read": []}
        fitted.state["words"] = _bonuses([x for x in pairs if x[0].source == "name"], rows)
        usual = np.median(fitted._scores(rows).max(1)) if rows else 0
        fitted.state["usual"] = round(max(_LEAST_USUAL, float(usual)), 4)
        if known := [pair for pair in pairs if pair[0].source in ("person", "model")]:
            fitted._learn([each for each, _ in known], np.array([each for _, each in known]))
        return fitted

    def _learn(self, instances: list[Instance], wanted: Array) -> None:
        from scipy.special import expit

        counts = np.array([PERSON if each.source == "person" else 1.0 for each in instances])
        errors = np.nan_to_num(wanted - expit(self._logits(instances))) * counts[:, None] / PERSON
        targets = [{LABELS: each} for each in errors]
        self.state |= KernelRidge.fit(instances, targets, [False] * len(instances)).state
        self.state["read"] = list(map(key_of, instances))

    def _scores(self, instances: list[Instance]) -> Array:
        vectors = unit(np.array([each.vector for each in instances], float) - self.state["mean"])
        bonuses = np.zeros((len(instances), len(self.state["names"])))
        for its, instance in zip(bonuses, instances, strict=True):
            for stem in _stems(instance.text):
                for label, bonus in self.state["words"].get(stem, []):
                    its[label] = max(its[label], bonus)
        return np.asarray(vectors @ self.state["names"].T + bonuses)

    def _logits(self, instances: list[Instance]) -> Array:
        scores = self._scores(instances) / self.state["usual"]
        threshold = _OF_OWN_BEST * scores.max(1, keepdims=True) + _OF_USUAL_BEST
        return np.asarray(_SHARPNESS * (scores - threshold))

    @cached_property
    def _ridge(self) -> KernelRidge:
        return KernelRidge(self.state)

    def _corrections(self, instances: list[Instance]) -> Array:
        """Return the corrections to the logits, using leave-one-out for the training rows.

        A training row's own labels are applied in a later step.
        """
        left_out = dict(zip(self.state["read"], self.state["left_out"], strict=True))
        outputs = zip(instances, self._ridge.outputs(instances), strict=True)
        errors = [left_out.get(key_of(each), its) for each, its in outputs]
        return np.multiply(PERSON * _CORRECTION, errors)

    def predict(self, instances: list[Instance]) -> list[Shares]:
        from scipy.special import expit

        logits = self._logits(instances)
        corrected = logits + self._corrections(instances) if self.state["read"] else logits
        return [
            {LABELS: a, BY_NAMES: b} for a, b in zip(expit(corrected), expit(logits), strict=True)
        ]


LEARNER = SetsFromNames
