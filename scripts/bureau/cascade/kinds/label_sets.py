"""Multi-label classification: a model says yes or no to each label, and code combines them."""

from collections.abc import Iterable
from itertools import accumulate
from math import prod, tanh

from bureau.cascade.comparing import label_key
from bureau.cascade.kinds.base import Attempt, Case, Question
from bureau.cascade.kinds.label_words import spoken
from bureau.cascade.kinds.sections import sections
from bureau.cascade.kinds.weighing import Scores, log, prior_of
from bureau.cascade.kinds.yes_no import YES_OR_NO, probability_of_yes
from bureau.cascade.values import lists
from bureau.files.records import Record
from bureau.models.request import Reply

VARIABLES = ("text", "question", "label", "description")
YES_BIAS = "yes_bias"  # The key of the model's bias towards yes in a stored tuning.
UNTESTED = "untested"  # A tuning's key: neither labelled rows nor a second tier check the model.
UNTESTED_DOUBT = "too few rows are labelled to show that a whole set of labels is right"
NO_LABEL = "-"
UNLISTED = "no_other_label"  # The probability that no label outside the shortlist applies.


def joined(labels: Iterable[str]) -> str:
    """Join labels in sorted order, so that equal sets give equal strings."""
    ordered = sorted({*labels}, key=lambda label: (label_key(label), label))
    return lists.joined(ordered) or NO_LABEL


def parted(text: str) -> list[str]:
    # A spreadsheet may put an apostrophe before a leading minus.
    return [part for part in lists.parted(text) if part.removeprefix("'") not in ("", NO_LABEL)]


def facts_of(chances: Scores, unlisted: float) -> Record:
    """Return the likeliest set of labels, with the probability that it is exactly right."""
    label = joined(each for each, chance in chances.items() if chance >= 0.5)
    confidence = round(unlisted * prod(max(each, 1 - each) for each in chances.values()), 6)
    return {UNLISTED: round(unlisted, 6), "label": label, "confidence": confidence}


def _logit(chance: float) -> float:
    return round(log(chance) - log(1 - chance), 6)


def weigh(facts: Record, tuning: Record) -> Record:
    """Turn the logits into probabilities, using any bias and weight in `tuning`."""
    bias, weight = tuning.get(YES_BIAS, 0), tuning.get("weight")
    scores = {}
    for label, logit in facts["logits"].items():
        lead = weight * (logit - bias) + _logit(facts["prior"][label]) if weight else logit - bias
        scores[label] = round((1 + tanh(lead / 2)) / 2, 6)
    return facts | {"scores": scores} | facts_of(scores, facts[UNLISTED])


def yes_bias(logits: list[float]) -> float:
    """Return the threshold that best splits a model's logits in two, by Otsu's method.

    A small model ranks labels well, but says yes to most of them. The threshold is never below 0,
    because that would find labels in a file that has none.
    """
    ranked, best = sorted(logits), (0.0, 0.0)
    total, count = sum(ranked), len(ranked)
    for low, below in enumerate(accumulate(ranked[:-1]), 1):
        gap = (total - below) / (count - low) - below / low
        best = max(best, (low * (count - low) * gap**2, (ranked[low - 1] + ranked[low]) / 2))
    return round(max(0, best[1]), 3)


def _shortlist(case: Case) -> list[str]:
    prior = prior_of(case)
    return [each for each in case.task["options"] if not prior or each in prior]


def _parts(case: Case, label: str) -> dict[str, str]:
    text, number = case.task["text"], case.task["options"].index(label) + 1
    return {f"from {start}: label {number}": text[start:end] for start, end in sections(text)}


def questions(case: Case) -> dict[str, Question]:
    question, descriptions = case.task["question"], case.task.get("descriptions", {})
    return {
        part: Question(about | {"text": text, "question": question}, YES_OR_NO)
        for label in _shortlist(case)
        for about in [{"label": spoken(label), "description": descriptions.get(label, "")}]
        for part, text in _parts(case, label).items()
    }


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    """Return the predicted set of labels, taking each label's logit from its best section."""
    logits = {
        label: _logit(max(probability_of_yes(replies[part]) for part in _parts(case, label)))
        for label in _shortlist(case)
    }
    earlier = case.best["facts"] if case.best else {}
    # A learner with too few labels may have left the right ones off its shortlist.
    doubt = case.best["doubt"] if case.best and len(logits) < len(case.task["options"]) else ""
    if case.method.get(UNTESTED):
        doubt = doubt or UNTESTED_DOUBT
    facts = {"logits": logits, "prior": prior_of(case), UNLISTED: earlier.get(UNLISTED, 1)}
    facts = weigh(facts, case.method)
    return Attempt(facts["label"], facts["confidence"], facts, doubt=doubt)
