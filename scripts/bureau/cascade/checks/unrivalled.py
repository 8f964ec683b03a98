"""Check that no other model of the step wrote a different function that passes as many tests."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, _: bool) -> Verdict:
    rivals = [
        vote["model"]
        for vote in attempt.votes
        if vote["merit"] == attempt.merit > 0 and vote["answer"] != attempt.answer
    ]
    reason = f"rivalled by {', '.join(rivals)}" if rivals else "no other function does as well"
    return Verdict(not rivals, reason, {"rivals": rivals})


CHECK = Check(("code",), run)
