"""The top option's probability reaches a threshold."""

from bureau.checks import Check, Verdict
from bureau.files.records import Record
from bureau.kinds.base import Attempt


def run(task: Record, attempt: Attempt, threshold: float) -> Verdict:
    probability = attempt.facts["probabilities"]["given"][attempt.answer]
    passed = probability >= threshold
    kind = "calibrated" if attempt.facts["calibration"] else "raw"
    reason = (
        f"{kind} probability {probability:.3f} is {'at least' if passed else 'below'} {threshold}"
    )
    return Verdict(passed, reason, {"probability": probability, "threshold": threshold})


CHECK = Check(("triage",), run, {"type": "number", "exclusiveMinimum": 0, "maximum": 1})
