"""Check that another model gave the same answer in an earlier step."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, _: bool) -> Verdict:
    answers = {each["model"]: each["answer"] for each in case.by_others}
    agreeing = [model for model, answer in answers.items() if answer == attempt.answer is not None]
    if agreeing:
        reason = f"the same answer came from {', '.join(agreeing)}"
    else:
        reason = "no other model has " + ("given this answer" if answers else "answered yet")
    return Verdict(bool(agreeing), reason, {"agreeing": agreeing, "earlier": answers})


CHECK = Check(("triage", "extract", "filter"), run)
