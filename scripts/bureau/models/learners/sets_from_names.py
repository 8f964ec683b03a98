"""A learner of any number of labels a text, for a file with few labelled rows or none.

A label's score is the text's likeness to its name, plus a bonus if the text has one of its words.
It holds where that is high for the file and for the text. Labelled rows then correct the scores,
through a kernel ridge regression on what those got wrong.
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
_BONUS, _DESCRIPTION_SHARE = 0.3, 0.5  # For a word of the name, and of that for a description's.
_MOST_COMMON = 0.25  # A word that more of the texts have says nothing.
_LEAST_ROWS = 20  # Fewer do not show which words are common, or what all texts share.
# The threshold is these shares of the text's own best score, and of the file's median best score.
_OF_OWN_BEST, _OF_USUAL_BEST = 0.2, 0.3
_LEAST_USUAL, _SHARPNESS, _CORRECTION = 0.1, 8, 1


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.lower())}


def _bonuses(
    names: list[tuple[Instance, Array]], rows: list[Instance]
) -> dict[str, list[list[float]]]:
    """Return for each word the labels that have it, with their bonus. Labels share a word's."""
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
        """A model's target is NaN for each label that it was not asked about."""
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
        """A text that was read is corrected without its own labels, which count in a later step."""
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
