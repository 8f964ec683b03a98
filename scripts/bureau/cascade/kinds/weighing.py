"""Combining a model's logits, its label bias and the learned tier's prior into probabilities."""

import math

from bureau.cascade.kinds.base import Case
from bureau.files.records import Record

Scores = dict[str, float]
MANY_LABELS = 12  # With more, a language model sees a shortlist.
SHORTLIST = 5
LABEL_BIAS = "leaning"  # The key of the model's label bias in a stored tuning.
TEACHES = "teaches"  # A tuning's key: the model taught the learner, and no labelled rows test them.
OPINIONS = "opinions"  # A taught learner's fact: the label that each of its sources predicts.
BY_THE_NAMES = "by the names"
DISAGREEMENT = "the tiers give different answers"
_LEAST = 1e-6  # Stored probabilities may be rounded to 0, which has no logarithm.


def probabilities(logits: list[float], bias: float = 0, temperature: float = 1) -> list[float]:
    """Return the softmax at this temperature, after subtracting `bias` from the first logit."""
    scaled = [(logit - (0 if index else bias)) / temperature for index, logit in enumerate(logits)]
    weights = [math.exp(each - max(scaled)) for each in scaled]
    return [weight / sum(weights) for weight in weights]


def log(probability: float) -> float:
    return math.log(max(probability, _LEAST))


def prior_of(case: Case) -> Scores:
    """Return the learned tier's probabilities, for all labels or for its shortlist."""
    return dict(case.best["facts"].get("prior", {})) if case.best else {}


def weigh(logits: Scores, prior: Scores, tuning: Record) -> Record:
    """Combine the logits with the prior, using any label bias and weight in `tuning`."""
    label_bias: Scores = tuning.get(LABEL_BIAS, {})
    weight: float = tuning.get("weight", 1.0)
    combined = [
        weight * (logit - label_bias.get(label, 0)) + log(prior.get(label, 1))
        for label, logit in logits.items()
    ]
    # The labels outside the shortlist keep the probability that the learned tier gave them.
    share = min(1.0, sum(prior.values())) if prior else 1.0
    scores = {
        label: round(share * each, 6)
        for label, each in zip(logits, probabilities(combined), strict=True)
    }
    label = max(scores, key=scores.__getitem__)
    facts = {"logits": logits, "prior": prior, "scores": scores}
    return facts | {"label": label, "confidence": scores[label]}


def disagreement(case: Case, facts: Record) -> str:
    """Return a doubt if the teacher and the learned tier predict different labels.

    The learned tier has also learned the teacher's biases, so the prediction from the labels' names
    alone must agree too.
    """
    if not (case.method.get(TEACHES) and case.learned):
        return ""
    own, learned = weigh(facts["logits"], {}, case.method)["label"], case.learned["facts"]
    labels = {own, facts["label"], learned["label"], learned[OPINIONS][BY_THE_NAMES]}
    return DISAGREEMENT if len(labels) > 1 else ""
