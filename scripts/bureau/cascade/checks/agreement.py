"""A share of the step's models give the winning answer."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, least: float) -> Verdict:
    answers = [vote["answer"] for vote in attempt.votes] or [attempt.answer]
    agreeing = 0 if attempt.answer is None else answers.count(attempt.answer)
    values = {"agreeing": agreeing, "models": len(answers), "threshold": least}
    reason = f"{agreeing} of {len(answers)} models give this answer"
    return Verdict(agreeing / len(answers) >= least, reason, values)


CHECK = Check(
    ("triage", "extract", "filter"), run, {"type": "number", "exclusiveMinimum": 0, "maximum": 1}
)
