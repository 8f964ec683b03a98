"""The model says yes or no to one record."""

from bureau.cascade.kinds.base import Attempt, Case, Question
from bureau.cascade.kinds.yes_no import YES_OR_NO, lead_of_yes, probability_of_yes
from bureau.files.records import Record
from bureau.models.request import Reply

VARIABLES = ("conditions", "fields", "record")
SETTINGS: Record = {"calibrate": {"type": "boolean"}}


def questions(case: Case) -> dict[str, Question]:
    variables = {key: case.task[key] for key in ("conditions", "fields")}
    return {case.item: Question(variables | {"record": case.task["records"][case.item]}, YES_OR_NO)}


def margin(case: Case, replies: dict[str, Reply]) -> float:
    return lead_of_yes(replies[case.item])


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    yes = probability_of_yes(replies[case.item])
    return Attempt(yes > 0.5, 1.0, {"yes": yes, "confidence": max(yes, round(1 - yes, 6))})
