"""Any number of labels for one text. A model says yes or no to each, and code joins them."""

from collections.abc import Iterable
from math import prod

from bureau.cascade.comparing import label_key
from bureau.cascade.kinds.base import Attempt, Case, Question
from bureau.cascade.kinds.label_words import spoken
from bureau.cascade.kinds.sections import sections
from bureau.cascade.kinds.weighing import Scores, prior_of
from bureau.cascade.kinds.yes_no import YES_OR_NO, probability_of_yes
from bureau.models.request import Reply

VARIABLES = ("text", "question", "label", "description")
SEPARATOR, NO_LABEL = ";", "-"
UNLISTED = "no_other_label"  # The probability that no label off the shortlist holds.


def joined(labels: Iterable[str]) -> str:
    """One spelling for each set, so that equal sets are equal texts."""
    ordered = sorted({*labels}, key=lambda label: (label_key(label), label))
    return f"{SEPARATOR} ".join(ordered) or NO_LABEL


def parted(text: str) -> list[str]:
    parts = map(str.strip, text.split(SEPARATOR))
    # A spreadsheet's cell has a quote before a leading minus.
    return [part for part in parts if part.removeprefix("'") not in ("", NO_LABEL)]


def attempt_from(chances: Scores, key: str, unlisted: float, doubt: str) -> Attempt:
    """Its confidence is that of the whole set. `key` names the `chances` among its facts."""
    label = joined(each for each, chance in chances.items() if chance >= 0.5)
    confidence = round(unlisted * prod(max(each, 1 - each) for each in chances.values()), 6)
    facts = {key: chances, UNLISTED: round(unlisted, 6), "label": label, "confidence": confidence}
    return Attempt(label, confidence, facts, doubt=doubt)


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
    """A label holds if it does in any section."""
    chances = {
        label: max(probability_of_yes(replies[part]) for part in _parts(case, label))
        for label in _shortlist(case)
    }
    earlier = case.best["facts"] if case.best else {}
    # A learner with too few labels may have left the right ones off its shortlist.
    doubt = case.best["doubt"] if case.best and len(chances) < len(case.task["options"]) else ""
    attempt = attempt_from(chances, "scores", earlier.get(UNLISTED, 1), doubt)
    attempt.facts["prior"] = prior_of(case)
    return attempt
