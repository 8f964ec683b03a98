"""Check that the answer's probability reaches a threshold."""

from bureau.cascade.checks import Check, Verdict
from bureau.cascade.kinds.base import Attempt, Case


def run(case: Case, attempt: Attempt, threshold: float) -> Verdict:
    probability = attempt.facts["confidence"]
    passed = probability >= threshold
    kind = "calibrated" if attempt.facts.get("calibration") else "raw"
    reason = (
        f"{kind} probability {probability:.3f} is {'at least' if passed else 'below'} {threshold}"
    )
    return Verdict(passed, reason, {"probability": probability, "threshold": threshold})


CHECK = Check(
    ("triage", "extract", "filter"), run, {"type": "number", "exclusiveMinimum": 0, "maximum": 1}
)
