"""The model reads a record once, in sections if need be, and judges each condition."""

from math import prod

from bureau.cascade.kinds.base import Attempt, Case, Question
from bureau.cascade.kinds.sections import excerpt, readings
from bureau.cascade.kinds.weighing import disagreement, log, prior_of, weigh
from bureau.cascade.kinds.yes_no import NO, YES, YES_OR_NO, probability_of_yes
from bureau.files.records import Record
from bureau.models.request import Reply

VARIABLES = ("record", "condition")
SETTINGS: Record = {}
# A condition may hold in a section that was not read, so such a no does not pass with no labels.
_UNREAD = 0.9


def _parts(case: Case, number: int) -> dict[str, str]:
    text, condition = case.task["records"][case.item], case.task["conditions"][number - 1]
    return {
        f"{case.item} from {places[0][0]}: condition {number}": excerpt(text, places)
        for places in readings(case, condition, text)
    }


def questions(case: Case) -> dict[str, Question]:
    return {
        part: Question({"record": text, "condition": condition}, YES_OR_NO)
        for number, condition in enumerate(case.task["conditions"], 1)
        for part, text in _parts(case, number).items()
    }


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    """A condition holds if it does in any section."""
    met = {
        condition: max(probability_of_yes(replies[part]) for part in _parts(case, number))
        for number, condition in enumerate(case.task["conditions"], 1)
    }
    yes = prod(met.values())
    logits = {YES: round(log(yes), 6), NO: round(log(1 - yes), 6)}
    facts: Record = weigh(logits, prior_of(case), case.method) | {"conditions": met}
    if case.sections and facts["label"] == NO:
        facts["confidence"] = round(_UNREAD * facts["confidence"], 6)
    doubt = disagreement(case, facts)
    return Attempt(facts["label"] == YES, facts["confidence"], facts, doubt=doubt)
