"""Check that a second function passes the visible tests and agrees on new inputs."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case
from bureau.cascade.kinds.new_inputs import agreements, conflicts


def run(case: Case, attempt: Attempt, _: bool) -> Verdict:
    passing, calls = attempt.facts["passing"], attempt.facts["new_calls"]
    values = {"passing": len(passing), "new_calls": len(calls)}
    if len(passing) < 2:
        return Verdict(False, "no second attempt passes the tests", values)
    if not calls:
        flag = "the tests show no input to vary, so the attempts were not compared"
        return Verdict(True, "a second attempt passes the tests", values, [flag])
    own, *others = (each["marks"] for each in passing)
    if any(agreements(own, other) and not conflicts(own, other) for other in others):
        return Verdict(True, f"a second attempt agrees on {len(calls)} new inputs", values)
    differing = [calls[index] for index in conflicts(own, others[0])] or calls
    return Verdict(False, f"the attempts that pass disagree on {differing[0]}", values)


CHECK = Check(("code",), run)
