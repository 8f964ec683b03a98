"""Check that each value is confirmed by a measured rule, the field's name or another model."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case
from bureau.cascade.kinds.candidates import candidates_of
from bureau.cascade.types import Task
from bureau.cascade.values.cues import is_pointed_to


def _is_named(task: Task, field: str, start: int | None, least: float) -> bool:
    # A question or a description may ask for a different value than the name suggests.
    if task.get("question") or task.get("descriptions", {}).get(field):
        return False
    shares = candidates_of(task, field).shares
    spans = sorted(shares, key=lambda span: span.start)
    # A high probability is not enough, because a text's only amount has one under any name.
    return any(
        shares[span] >= least and is_pointed_to(task["text"], span, spans, field)
        for span in spans
        if span.start == start
    )


def _second_opinion(case: Case, attempt: Attempt, field: str, least: float) -> str:
    """Return what confirms the field's value, or an empty string if nothing does."""
    reading, value = attempt.facts["fields"][field], attempt.answer[field]
    if "by" in reading:  # A measured rule chose it, and no model was asked.
        return str(reading["by"])
    if _is_named(case.task, field, reading.get("start"), least):
        return "its name"
    others = (each for each in case.by_others if each["answer"])
    return next((each["model"] for each in others if each["answer"][field] == value), "")


def run(case: Case, attempt: Attempt, least: float) -> Verdict:
    opinions = {name: _second_opinion(case, attempt, name, least) for name in case.task["fields"]}
    if alone := [name for name, whose in opinions.items() if not whose]:
        return Verdict(False, f"nothing confirms the value of '{alone[0]}'", opinions)
    reason = "; ".join(f"'{name}' is confirmed by {whose}" for name, whose in opinions.items())
    return Verdict(True, reason, opinions)


CHECK = Check(("extract",), run, {"type": "number", "exclusiveMinimum": 0.5, "maximum": 1})
