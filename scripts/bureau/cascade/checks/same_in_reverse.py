"""Check that the same option wins when the options are listed in reverse order."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, _: bool) -> Verdict:
    reverse = attempt.facts["probabilities"]["reversed"]
    winner = max(reverse, key=reverse.get)
    passed = winner == attempt.answer
    reason = f"{winner} wins in reverse order" + (" too" if passed else f", not {attempt.answer}")
    return Verdict(passed, reason, {"given": attempt.answer, "reversed": winner})


CHECK = Check(("triage",), run)
