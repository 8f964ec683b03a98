"""Each row's final answer and status."""

import math
from collections import defaultdict
from dataclasses import asdict

import numpy as np

from bureau.cascade.calibration import scaled
from bureau.cascade.history import best_of, is_pending
from bureau.cascade.types import Decision
from bureau.files.records import Record
from bureau.jobs import guarantee
from bureau.jobs.answer_types import Gold
from bureau.jobs.brief import Brief
from bureau.jobs.job import Job
from bureau.jobs.roles import UNASKED

LIKELY = 0.9  # With labels and no target, a row is accepted at this confidence.
_SKIPPED = "it was drawn for the sample, and has no label"
_NO_ANSWER: Record = {"answer": None, "confidence": None, "model": "", "evidence": {}}


def conclude(job: Job, tuning: Brief, decisions: list[Decision]) -> dict[str, Record]:
    """Each task's final answer. `eligible` is whether any threshold could accept it."""
    by_task = defaultdict(list)
    for decision in decisions:
        by_task[decision["id"]].append(decision)
    answers = {identifier: _final_answer(job, its) for identifier, its in by_task.items()}
    rated = [answer for answer in answers.values() if answer["confidence"] is not None]
    confidences = np.array([answer["confidence"] for answer in rated], float)
    if tuning["scale"]:
        confidences = scaled(confidences, tuning["scale"])
    for answer, confidence in zip(rated, confidences, strict=True):
        answer["confidence"] = round(float(confidence), 4)
    return answers


def _final_answer(job: Job, decisions: list[Decision]) -> Record:
    if is_pending(decisions):
        return _NO_ANSWER | {"status": "pending", "eligible": False, "reason": ""}
    last = best_of(decisions)
    assert last, "a job's first step has no condition"
    if last["answer"] is None:
        return _NO_ANSWER | {"status": "review", "eligible": False, "reason": last["reason"]}
    return {
        "answer": job.answer_type.answer(last),
        "status": "accepted" if last["outcome"] == "accepted" else "review",
        "confidence": job.answer_type.confidence(last),
        "model": last["model"],
        "evidence": last["facts"].get("fields", {}),
        "eligible": not last["doubt"],
        "reason": last["doubt"],
    }


def choose_threshold(
    job: Job, tuning: Brief, rows: list[Record], answers: dict[str, Record], given: dict[int, Gold]
) -> Record:
    """The least confidence that is accepted, and its `basis`. None leaves it to the checks."""
    judged = [
        (number, row["role"], answers[row["id"]])
        for number, row in enumerate(rows)
        if row["id"] and row["role"] not in UNASKED and answers[row["id"]]["eligible"]
    ]
    if not job.target:
        return {"basis": "no target", "threshold": LIKELY if tuning["scale"] else None}
    if tuning["certifying"]:
        tested = [each for each in judged if each[1] not in ("added", "skipped")]
        return _certified(job, tuning, rows, tested, given)
    is_applied = not tuning["is_whole"] or not tuning["own_labels"]
    if is_applied and job.failed_test:
        return {"basis": "failed before", "threshold": None}
    if is_applied and tuning["scale"]:
        confidences = np.array([answer["confidence"] for *_, answer in judged])
        threshold = guarantee.estimated_threshold(confidences, job.target)
        return {"basis": "estimate", "threshold": None if math.isinf(threshold) else threshold}
    return {"basis": "too few labels", "threshold": None}


def _certified(
    job: Job,
    tuning: Brief,
    rows: list[Record],
    judged: list[tuple[int, str, Record]],
    given: dict[int, Gold],
) -> Record:
    confidences = np.array([answer["confidence"] for *_, answer in judged], float)
    is_sampled = np.array([role == "certifies" for _, role, _ in judged], bool)
    # A labeller skips the hard rows, so a drawn row with no label counts as wrong.
    is_wrong = np.array(
        [
            n not in given or not job.answer_type.is_right(each["answer"], given[n])
            for n, _, each in judged
        ],
        bool,
    )
    drawn_from = sum(bool(row["id"]) and row["role"] in ("", "certifies") for row in rows)
    order = guarantee.thresholds(confidences, tuning["certifying"] / drawn_from, job.target)
    tests = guarantee.certify(confidences, is_sampled, is_wrong, order, job.target)
    passed = guarantee.last_passed(tests)
    return {
        "basis": "certified" if passed else "not shown",
        "threshold": passed and passed.threshold,
        "tests": list(map(asdict, tests)),
    }


def _least_sure(fields: dict[str, Record]) -> str:
    name = min(fields, key=lambda each: fields[each]["confidence"], default="")
    return name and f"'{name}' has too low a confidence"


def row_verdicts(
    rows: list[Record],
    answers: dict[str, Record],
    given: dict[int, Gold],
    acceptance: Record,
    unreadable: dict[int, str],
) -> list[Record]:
    threshold, verdicts = acceptance["threshold"], []
    verdict: Record
    for number, row in enumerate(rows):
        if number in given:
            verdict = _NO_ANSWER | {"answer": given[number], "status": "given", "reason": ""}
        elif not row["id"]:
            reason = unreadable.get(number, "the text is empty")
            verdict = _NO_ANSWER | {"status": "review", "reason": reason}
        else:
            verdict = answers[row["id"]]
            if row["role"] in ("certifies", "skipped") and verdict["status"] != "pending":
                verdict = verdict | {"status": "review", "eligible": False, "reason": _SKIPPED}
            if verdict["eligible"] and (
                threshold is not None or acceptance["basis"] != "no target"
            ):
                is_sure = threshold is not None and verdict["confidence"] >= threshold
                verdict = verdict | {"status": "accepted" if is_sure else "review"}
            is_by_confidence = threshold is not None or acceptance["basis"] == "no target"
            if verdict["status"] == "review" and verdict["eligible"] and is_by_confidence:
                verdict = verdict | {"reason": _least_sure(verdict["evidence"])}
        verdicts.append({"row": number + 1, "id": row["id"], **verdict})
    return verdicts
