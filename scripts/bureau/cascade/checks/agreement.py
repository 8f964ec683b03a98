"""Check that enough of the step's models give the winning answer without any doubt."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, least: float) -> Verdict:
    answers = [vote["answer"] for vote in attempt.votes] or [attempt.answer]
    doubted = [vote["answer"] for vote in attempt.votes if vote.get("doubt")]
    agreeing = answers.count(attempt.answer) - doubted.count(attempt.answer)
    agreeing = 0 if attempt.answer is None else agreeing
    values = {"agreeing": agreeing, "models": len(answers), "threshold": least}
    reason = f"{agreeing} of {len(answers)} models give this answer"
    return Verdict(agreeing / len(answers) >= least, reason, values)


CHECK = Check(
    ("triage", "extract", "filter"), run, {"type": "number", "exclusiveMinimum": 0, "maximum": 1}
)
