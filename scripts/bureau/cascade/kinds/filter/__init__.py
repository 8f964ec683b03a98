"""The kind `filter`: finding the records that meet all conditions. Each record is an item."""

from typing import Any, ClassVar

from bureau.cascade.kinds.base import Attempt, Case, Context, Kind, Question, Score, Subject
from bureau.cascade.kinds.filter import cleaning, conditions, listing, reading, verdict
from bureau.cascade.kinds.weighing import probabilities
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.types import Task
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.request import Reply

# Each module has VARIABLES, SETTINGS, `questions`, `read` and, if it can be calibrated, `margin`.
_WAYS: Record = {"list": listing, "yes_no": verdict, "read": reading, "conditions": conditions}
FEWEST_RECORDS = 100  # The number of labelled records that calibration needs.


def margin(case: Case, replies: dict[str, Reply]) -> float | None:
    """Return the logit of a match minus the logit of no match, before calibration."""
    found: float | None = _WAYS[case.method["ask"]].margin(case, replies)
    return found


class Filter(Kind):
    keys = ("conditions", "records")
    no_gold = (None, "")  # An empty list is an answer: nothing matches.
    settings: ClassVar = {
        "ask": {"enum": list(_WAYS)},
        **{key: rule for way in _WAYS.values() for key, rule in way.SETTINGS.items()},
    }

    def clean(self, task: Record) -> Record:
        return {
            "conditions": cleaning.conditions(task["conditions"]),
            "fields": cleaning.fields(task.get("fields") or {}),
            "records": cleaning.records(task["records"]),
        }

    def clean_gold(self, task: Record, gold: object) -> object:
        return cleaning.gold(gold, task["records"])

    def variables_for(self, method: Record) -> tuple[str, ...]:
        if "ask" not in method:
            raise BureauError(f"'ask' is missing; use one of: {', '.join(_WAYS)}")
        return tuple(_WAYS[method["ask"]].VARIABLES)

    def check_method(self, method: Record) -> None:
        ask = method["ask"]
        for key in sorted(method.keys() & self.settings.keys() - {"ask", *_WAYS[ask].SETTINGS}):
            raise BureauError(f"'{key}' does not go with ask: {ask}")
        if "note" in method:
            raise BureauError("a filter takes no note")
        if (ask == "list") != bool(method["prompt"].get("max_tokens")):
            raise BureauError(
                "ask: list needs a prompt with max_tokens, and the others one without"
            )
        if (unfit := "confidence" if ask == "list" else "blocks_agree") in method["checks"]:
            raise BureauError(f"the check '{unfit}' does not go with ask: {ask}")
        if "overlap" in method and method["overlap"] >= method.get("block", 0):
            raise BureauError("'overlap' must be less than 'block'")

    def items(self, task: Task) -> list[str]:
        return list(task["records"])

    def join(self, answers: Record) -> Any:
        return [identifier for identifier, matches in answers.items() if matches]

    def subjects(self, case: Case) -> dict[str, Subject]:
        is_one_text = case.method["ask"] == "conditions" and len(case.task["records"]) == 1
        return {each: Subject(each) for each in case.task["conditions"] if is_one_text}

    def questions(self, case: Case) -> dict[str, Question]:
        return dict(_WAYS[case.method["ask"]].questions(case))

    def read(self, case: Case, replies: dict[str, Reply], context: Context) -> Attempt:
        attempt: Attempt = _WAYS[case.method["ask"]].read(case, replies)
        if not context.calibration or (lead := margin(case, replies)) is None:
            return attempt
        yes, no = (round(each, 6) for each in probabilities([lead, 0], **context.calibration))
        facts = {"yes": yes, "confidence": max(yes, no), "calibration": context.calibration}
        return Attempt(yes > no, attempt.merit, attempt.facts | facts)

    def score(self, task: Task, answer: Any, gold: Any, sandbox: Sandbox) -> Score:
        exact = set(answer) == set(gold)
        return Score(exact, exact)


KIND = Filter()
