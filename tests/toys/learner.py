"""A learner that counts each label's words."""

import numpy as np

from bureau.models.learners import LABEL, Learner


class WordCounts(Learner):
    kinds, needs_vectors = ("triage",), False

    @classmethod
    def fit(cls, instances, targets, scored):
        words = sorted({word for each in instances for word in each.text.split()})
        present = np.array([[word in each.text.split() for word in words] for each in instances])
        return cls({"words": words, "counts": present.T @ np.array([t[LABEL] for t in targets])})

    def predict(self, instances):
        logs = np.log(self.state["counts"] + 0.1)
        odds = [np.exp(np.isin(self.state["words"], i.text.split()) @ logs) for i in instances]
        return [{LABEL: each / each.sum()} for each in odds]


LEARNER = WordCounts
