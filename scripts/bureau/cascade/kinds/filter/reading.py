"""The model reads one field of one record at a time, and code compares it with the condition."""

import re
from dataclasses import dataclass

from bureau.cascade.kinds.base import Attempt, Case, Question
from bureau.cascade.kinds.weighing import probabilities
from bureau.cascade.kinds.yes_no import YES_OR_NO
from bureau.cascade.types import Task
from bureau.files.records import Record
from bureau.models.request import Reply

VARIABLES = ("fields", "record", "field", "condition")
SETTINGS = {
    "debias": {"type": "number", "minimum": 0, "maximum": 1},
    "calibrate": {"type": "boolean"},
}
# The model's logits for this empty record measure its label bias.
BLANK = "N/A"


@dataclass(frozen=True)
class Comparison:
    subject: str  # A field's name, or else the whole condition.
    values: list[str]
    wanted: list[str]
    is_field: bool


def comparison(condition: str, fields: dict[str, list[str]]) -> Comparison:
    """Parse `the FIELD is [not] VALUE [or VALUE]`, or else treat it as a yes-or-no question.

    The Portuguese `é`, `não é` and `ou`, and the signs `=` and `!=`, are understood too.
    """
    for name, values in fields.items():
        form = rf"(?:(?:the|its|[ao]) )?{re.escape(name)} (?:(is not|não é|!=)|is|é|==?) (.+)"
        if found := re.fullmatch(form, condition, re.IGNORECASE):
            known = {value.casefold(): value for value in values}
            stated = found[2].casefold()
            for words in ([stated], re.split(",? o[ru] |, ", stated.removesuffix("."))):
                if known.keys() >= {*words}:
                    wanted = [v for key, v in known.items() if (key in words) != bool(found[1])]
                    return Comparison(name, values, wanted, True)
    return Comparison(condition, YES_OR_NO, YES_OR_NO[:1], False)


def _comparisons(task: Task) -> list[Comparison]:
    return [comparison(condition, task["fields"]) for condition in task["conditions"]]


def _part(item: str, subject: str) -> str:
    return f"{item}: {subject}"


def questions(case: Case) -> dict[str, Question]:
    asked = {}
    for each in _comparisons(case.task):
        records = {case.item: case.task["records"][case.item]}
        if each.is_field and case.method.get("debias"):
            records["(blank)"] = BLANK
        variables = {"fields": case.task["fields"], "field": "", "condition": ""}
        variables["field" if each.is_field else "condition"] = each.subject
        for item, text in records.items():
            asked[_part(item, each.subject)] = Question(variables | {"record": text}, each.values)
    return asked


def _logits(case: Case, each: Comparison, replies: dict[str, Reply]) -> dict[str, float]:
    logits = {v: replies[_part(case.item, each.subject)]["logprobs"][v] for v in each.values}
    if each.is_field and (weight := case.method.get("debias")):
        label_bias = replies[_part("(blank)", each.subject)]["logprobs"]
        return {value: logit - weight * label_bias[value] for value, logit in logits.items()}
    return logits


def margin(case: Case, replies: dict[str, Reply]) -> float | None:
    """Return the smallest lead of a wanted value over the other values of its field.

    Return None if some condition compares no field. Such a task is not calibrated.
    """
    leads = []
    for each in _comparisons(case.task):
        logits = _logits(case, each, replies)
        wanted = [logits.pop(value) for value in each.wanted]
        if not (each.is_field and wanted and logits):
            return None
        leads.append(max(wanted) - max(logits.values()))
    return min(leads)


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    readings: list[Record] = []
    for each in _comparisons(case.task):
        logits = list(_logits(case, each, replies).values())
        probability, value = max(zip(probabilities(logits), each.values, strict=True))
        reading = {"subject": each.subject, "value": value, "probability": round(probability, 6)}
        readings.append(reading | {"met": value in each.wanted})
    failed = [reading["probability"] for reading in readings if not reading["met"]]
    # One confident failure rules a record out, but a match needs every reading to be confident.
    confidence = max(failed) if failed else min(reading["probability"] for reading in readings)
    return Attempt(not failed, 1.0, {"readings": readings, "confidence": confidence})
