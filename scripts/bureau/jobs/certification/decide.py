"""Each row's final answer and status. `decide` is the only code that sets a status."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal, TypedDict

import numpy as np

from bureau.cascade.forms.readings import IN_DOUBT
from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification import guarantee
from bureau.jobs.certification.certificate import assessments, leading
from bureau.jobs.certification.evidence import Assessment, Certificate
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Prediction, Results

Status = Literal["accepted", "likely", "review", "given", "pending"]
STATUSES: tuple[Status, ...] = ("accepted", "likely", "review", "given", "pending")
LIKELY = 0.9  # The confidence that `likely` needs, with enough labelled rows and no target.
EMPTY = "the text is empty"
_CONFLICT = "its labels conflict"
_BLANK = "it was drawn at random, and has no label"
_SKIPPED = "you skipped it"


class Verdict(TypedDict):
    """One line of `answers.jsonl`."""

    row: int
    id: str | None
    answer: Gold | None
    status: Status
    confidence: float | None
    model: str
    evidence: Record
    eligible: bool
    reason: str


@dataclass(frozen=True)
class Outcome:
    verdicts: list[Verdict]
    assessment: Assessment | None  # The one in force, or else the latest.
    basis: str  # Why there is a promise, or why there is none.
    least_likely: float | None

    @property
    def certificate(self) -> Certificate | None:
        return self.assessment.certificate if self.assessment else None


def decide(
    prediction: Prediction, label: Gold | None, is_covered: bool, least_likely: float | None
) -> Status:
    """Return a row's status. With no `least_likely` confidence, the step's own checks count."""
    if label is not None:
        return "given"
    if is_covered:
        return "accepted"
    if prediction.is_pending:
        return "pending"
    if not prediction.is_eligible or prediction.caveat:
        return "review"
    if least_likely is None:
        return "likely" if prediction.has_passed else "review"
    return "likely" if (prediction.confidence or 0) >= least_likely else "review"


def _reason(prediction: Prediction, least_likely: float | None) -> str:
    """Return why a row is for review, with every field that is in doubt."""
    fields = prediction.evidence
    if not fields:
        return prediction.doubt or prediction.caveat
    causes = list(filter(None, (prediction.doubt, prediction.caveat)))
    if least_likely != math.inf:
        ranked = sorted(fields, key=lambda name: fields[name]["confidence"])
        low = [x for x in ranked if fields[x]["confidence"] < IN_DOUBT and not fields[x]["doubt"]]
        causes += [
            f"'{name}' has too low a confidence" for name in low or ([] if causes else ranked[:1])
        ]
    return "; ".join(causes)


def verdict_of(
    number: int,
    identifier: str | None,
    prediction: Prediction,
    label: Gold | None = None,
    is_covered: bool = False,
    least_likely: float | None = None,
) -> Verdict:
    status, reason = decide(prediction, label, is_covered, least_likely), ""
    if label is not None:
        prediction = Prediction(label)
    elif status == "review":
        reason = _reason(prediction, least_likely)
    return {
        "row": number + 1,
        "id": identifier,
        "answer": prediction.answer,
        "status": status,
        "confidence": prediction.confidence,
        "model": prediction.model,
        "evidence": prediction.evidence,
        "eligible": prediction.is_eligible,
        "reason": reason,
    }


def _basis(
    results: Results, store: Store, assessment: Assessment | None
) -> tuple[str, float | None]:
    """Return why there is or is not a promise, and the confidence that a likely row needs.

    A person who asked for a promise and did not get it is told to review every row.
    """
    job, plan = results.job, results.plan
    if not job.strictest:
        return "no target", LIKELY if plan["scale"] else None
    is_sequential = assessment is not None and assessment.audit.kind == "sequential"
    if assessment and (certificate := assessment.certificate):
        # A partial audit leaves out the rows that it could not trust, so none of them is likely.
        is_measured = plan["scale"] and not job.recall and not certificate.audit.is_partial
        least = max(LIKELY, job.strictest, certificate.threshold) if is_measured else math.inf
        return "audited" if is_sequential else "certified", least
    if is_sequential or (plan["in_rounds"] and plan["is_whole"]):
        return "not audited", math.inf
    if assessment or plan["certifying"]:
        return "not shown", math.inf
    is_applied = not plan["is_whole"] or not plan["own_labels"]
    has_failed = [x.outcome for x in store.audits.values()][-1:] == ["failed"]
    if is_applied and (job.failed_test or has_failed):
        return "failed before", math.inf
    if is_applied and plan["scale"] and not job.recall:
        confidences = [results.predictions[each].confidence for each in results.eligible(store)]
        return "estimate", guarantee.estimated_threshold(np.array(confidences), job.strictest)
    return "too few labels", math.inf


def settle(results: Results, store: Store, unreadable: dict[int, str] | None = None) -> Outcome:
    """Return every row's verdict. `unreadable` says why a row that is not empty has no text."""
    assessment = leading(assessments(results, store))
    basis, least_likely = _basis(results, store, assessment)
    certificate = assessment.certificate if assessment else None
    covered, given = (
        certificate.covered.copy() if certificate else Counter[str](),
        results.given(store),
    )
    is_sequential = assessment and assessment.audit.kind == "sequential"
    doubts = {i: _BLANK for i, _ in assessment.draws} if assessment and is_sequential else {}
    doubts |= dict.fromkeys(store.settled.skipped, _SKIPPED)
    doubts |= {i: f"its label {name!r} was dropped" for i, name in store.orphans().items()}
    doubts |= dict.fromkeys(store.settled.conflicts, _CONFLICT)
    verdicts = []
    for number, row in enumerate(results.rows):
        identifier, label = row["id"] or "", given.get(number)
        prediction, is_covered = results.prediction(identifier), False
        is_blank = row["role"] in ("certifies", "skipped")
        if not identifier:
            prediction = Prediction(doubt=(unreadable or {}).get(number, EMPTY))
        elif identifier in doubts or is_blank:
            prediction = replace(prediction, doubt=doubts.get(identifier, _BLANK))
        elif certificate and label is None and covered[identifier]:
            # The promise is about the frozen answer, whatever a later fit would say.
            prediction, is_covered = Prediction(*certificate.audit.rows[identifier][1:]), True
            covered[identifier] -= 1
        verdicts.append(verdict_of(number, row["id"], prediction, label, is_covered, least_likely))
    return Outcome(verdicts, assessment, basis, least_likely)
