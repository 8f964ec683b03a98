"""From a model's logits, its label bias and what the learned tier said, to probabilities."""

import math

from bureau.cascade.kinds.base import Case
from bureau.files.records import Record

Scores = dict[str, float]
MANY_LABELS = 12  # With more, a language model sees a shortlist.
SHORTLIST = 5
LABEL_BIAS = "leaning"  # Its key in a stored tuning.
TEACHES = "teaches"  # In a tuning: the model has taught the learner, and no labels test either.
OPINIONS = "opinions"  # Among that learner's facts: the label that each tier behind it gives.
BY_THE_NAMES = "by the names"
DISAGREEMENT = "the tiers give different answers"
_LEAST = 1e-6  # Probabilities are stored rounded, and a logarithm needs more than none.


def probabilities(logits: list[float], bias: float = 0, temperature: float = 1) -> list[float]:
    """The softmax, after `bias` is taken from the first."""
    scaled = [(logit - (0 if index else bias)) / temperature for index, logit in enumerate(logits)]
    weights = [math.exp(each - max(scaled)) for each in scaled]
    return [weight / sum(weights) for weight in weights]


def log(probability: float) -> float:
    return math.log(max(probability, _LEAST))


def prior_of(case: Case) -> Scores:
    """The learned tier's probabilities, for all labels or for its shortlist."""
    return dict(case.best["facts"].get("prior", {})) if case.best else {}


def weigh(logits: Scores, prior: Scores, tuning: Record) -> Record:
    """The facts of an attempt. `tuning` may have the model's label bias, and its weight."""
    label_bias: Scores = tuning.get(LABEL_BIAS, {})
    weight: float = tuning.get("weight", 1.0)
    combined = [
        weight * (logit - label_bias.get(label, 0)) + log(prior.get(label, 1))
        for label, logit in logits.items()
    ]
    # What the learned tier gave to labels off its shortlist stays with them.
    share = min(1.0, sum(prior.values())) if prior else 1.0
    scores = {
        label: round(share * each, 6)
        for label, each in zip(logits, probabilities(combined), strict=True)
    }
    label = max(scores, key=scores.__getitem__)
    facts = {"logits": logits, "prior": prior, "scores": scores}
    return facts | {"label": label, "confidence": scores[label]}


def disagreement(case: Case, facts: Record) -> str:
    """The doubt, if a teaching model and the learned tier do not give one label.

    That tier has learned the model's leanings too, so the names alone must also give it.
    """
    if not (case.method.get(TEACHES) and case.learned):
        return ""
    own, learned = weigh(facts["logits"], {}, case.method)["label"], case.learned["facts"]
    labels = {own, facts["label"], learned["label"], learned[OPINIONS][BY_THE_NAMES]}
    return DISAGREEMENT if len(labels) > 1 else ""
