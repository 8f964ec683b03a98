"""Check that the reply's quotation occurs literally in the text."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, shortest: int) -> Verdict:
    span = attempt.facts["evidence"].strip()
    if len(span) < shortest:
        return Verdict(
            False, f"the quotation is shorter than {shortest} characters", {"span": span}
        )
    start = case.task["text"].find(span)
    if start < 0:
        return Verdict(False, "the quotation is not in the text", {"span": span})
    values = {"span": span, "start": start, "end": start + len(span)}
    return Verdict(True, "the quotation is in the text", values)


CHECK = Check(("extract",), run, {"type": "integer", "minimum": 1})
