"""Check that the function passes all of its visible tests."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, _: bool) -> Verdict:
    results = attempt.facts["tests"]
    failed = [result for result in results if not result["passed"]]
    values = {"passed": len(results) - len(failed), "total": len(results)}
    reason = "{passed} of {total} tests pass".format(**values)
    if failed:
        reason += "; {input} should give {expected}, and gave: {actual}".format(**failed[0])
    return Verdict(not failed, reason, values)


CHECK = Check(("code",), run)
