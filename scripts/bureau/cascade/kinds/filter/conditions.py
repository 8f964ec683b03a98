"""The model reads a record once, in sections if need be, and judges each condition."""

from math import prod
from statistics import fmean

from bureau.cascade.kinds import by_letter
from bureau.cascade.kinds.base import Attempt, Case, Question
from bureau.cascade.kinds.sections import excerpt, readings
from bureau.cascade.kinds.weighing import disagreement, log, prior_of, weigh
from bureau.cascade.kinds.yes_no import NO, YES, YES_OR_NO, probability_of_lead
from bureau.files.records import Record
from bureau.models.request import Reply

VARIABLES = ("record", "condition", "is_reversed")
SETTINGS: Record = {}
# A condition may hold in an unread section, so the confidence of a no is scaled by this. Without
# labelled rows, such a no then fails the check.
_UNREAD = 0.9


def _parts(case: Case, number: int) -> dict[str, str]:
    text, condition = case.task["records"][case.item], case.task["conditions"][number - 1]
    return {
        f"{case.item} from {places[0][0]}: condition {number}": excerpt(text, places)
        for places in readings(case, condition, text)
    }


def _orders(case: Case, part: str) -> dict[str, dict[str, str]]:
    """Return the strings that are scored for yes and for no, keyed by request name."""
    if by_letter.is_offered(case):
        return by_letter.both_orders(part, [YES, NO])
    return {part: dict(zip([YES, NO], YES_OR_NO, strict=True))}


def questions(case: Case) -> dict[str, Question]:
    return {
        name: Question(
            {"record": text, "condition": condition, "is_reversed": name != part},
            [*scored.values()],
            message=by_letter.BY_LETTER * by_letter.is_offered(case),
        )
        for number, condition in enumerate(case.task["conditions"], 1)
        for part, text in _parts(case, number).items()
        for name, scored in _orders(case, part).items()
    }


def _chance(case: Case, part: str, replies: dict[str, Reply]) -> float:
    said = [(replies[name]["logprobs"], scored) for name, scored in _orders(case, part).items()]
    return probability_of_lead(fmean(its[scored[YES]] - its[scored[NO]] for its, scored in said))


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    """Multiply the conditions' probabilities, taking each from its best section."""
    met = {
        condition: max(_chance(case, part, replies) for part in _parts(case, number))
        for number, condition in enumerate(case.task["conditions"], 1)
    }
    yes = prod(met.values())
    logits = {YES: round(log(yes), 6), NO: round(log(1 - yes), 6)}
    facts: Record = weigh(logits, prior_of(case), case.method) | {"conditions": met}
    if case.sections and facts["label"] == NO:
        facts["confidence"] = round(_UNREAD * facts["confidence"], 6)
    doubt = disagreement(case, facts)
    return Attempt(facts["label"] == YES, facts["confidence"], facts, doubt=doubt)
