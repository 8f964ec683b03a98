"""Each row's final answer and status."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from bureau.cascade.calibration import scaled
from bureau.cascade.history import best_of, is_pending
from bureau.cascade.types import CAVEAT, Decision
from bureau.files.records import Record, read_records
from bureau.jobs import guarantee
from bureau.jobs.answer_types import Gold
from bureau.jobs.audit import Audit
from bureau.jobs.brief import Brief
from bureau.jobs.holdout import certify
from bureau.jobs.job import Job
from bureau.jobs.ledger import Ledger
from bureau.jobs.results import Results
from bureau.jobs.roles import UNASKED

LIKELY = 0.9  # With labels and no target, a row is accepted at this confidence.
_SKIPPED = "it was drawn for the sample, and has no label"
_PASSED_OVER = "you skipped it"
_NO_TIER = "there are no labels yet, and no language model"
_NO_ANSWER: Record = {"answer": None, "confidence": None, "model": "", "evidence": {}}


def _final_answers(job: Job, decisions: list[Decision]) -> dict[str, Record]:
    by_task = defaultdict(list)
    for decision in decisions:
        by_task[decision["id"]].append(decision)
    return {identifier: _final_answer(job, its) for identifier, its in by_task.items()}


def _calibrate(answers: dict[str, Record], tuning: Brief) -> None:
    rated = [answer for answer in answers.values() if answer["confidence"] is not None]
    confidences = np.array([answer["confidence"] for answer in rated], float)
    if tuning["scale"]:
        confidences = scaled(confidences, tuning["scale"])
    for answer, confidence in zip(rated, confidences, strict=True):
        answer["confidence"] = round(float(confidence), 4)


def conclude(job: Job, tuning: Brief, decisions: list[Decision]) -> dict[str, Record]:
    """Each task's final answer. `eligible` is whether any threshold could accept it."""
    _calibrate(answers := _final_answers(job, decisions), tuning)
    return answers


def read_shards(files: list[Path]) -> Iterator[list[Decision]]:
    """The decisions of all steps, by their shard's folder."""
    for shard in dict.fromkeys(path.parent.name for path in files):
        yield read_records(*(path for path in files if path.parent.name == shard))


def results_of(
    job: Job,
    tuning: Brief,
    rows: list[Record],
    shards: Iterable[list[Decision]],
    given: list[Record],
) -> Results:
    """Only one shard's decisions need be in memory at a time."""
    unasked = _NO_ANSWER | {"status": "review", "eligible": False, "reason": _NO_TIER}
    answers = {row["id"]: unasked for row in rows if row["id"] and row["role"] not in UNASKED}
    labels = {record["row"]: record["gold"] for record in given}
    shares: Record = {}
    for decisions in shards:
        shares |= {
            d["id"]: s
            for d in decisions
            if (s := d["facts"].get("scores", d["facts"].get("prior")))
        }
        answers |= _final_answers(job, decisions)
    merits: Record = {
        i: each["confidence"] for i, each in answers.items() if each["confidence"] is not None
    }
    _calibrate(answers, tuning)
    return Results(job, tuning, rows, answers, labels, shares, merits)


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
        CAVEAT: last["facts"].get(CAVEAT, ""),
    }


def choose_threshold(results: Results, ledger: Ledger | None) -> Record:
    """The least confidence that is accepted, and its `basis`. None leaves it to the checks."""
    job, tuning = results.job, results.tuning
    if not job.strictest:
        return {"basis": "no target", "threshold": LIKELY if tuning["scale"] else None}
    if ledger and tuning["in_rounds"] and tuning["is_whole"]:
        if not ledger.audit or not (audit := Audit(results, ledger)).is_current:
            return {"basis": "not audited", "threshold": None, "is_changed": bool(ledger.audit)}
        findings = audit.findings()
        passed = all(each["passed"] for each in findings)
        found = {"findings": findings, "risk": ledger.audit["risk"]}
        basis = "audited" if passed else "not audited"
        return {"basis": basis, "threshold": 0.0 if passed else None} | found
    if tuning["certifying"]:
        return certify(results, ledger)
    is_applied = not tuning["is_whole"] or not tuning["own_labels"]
    if is_applied and job.failed_test:
        return {"basis": "failed before", "threshold": None}
    if is_applied and tuning["scale"] and not job.recall:
        answers = (results.answers[each] for each in results.unlabelled())
        confidences = np.array([each["confidence"] for each in answers if each["eligible"]])
        threshold = guarantee.estimated_threshold(confidences, job.target)
        return {"basis": "estimate", "threshold": None if math.isinf(threshold) else threshold}
    return {"basis": "too few labels", "threshold": None}


def settle(
    results: Results, ledger: Ledger | None, unreadable: dict[int, str]
) -> tuple[Record, list[Record]]:
    """The acceptance, and each row's verdict."""
    acceptance, labels = choose_threshold(results, ledger), ledger.labels if ledger else {}
    unanswered = {i: _PASSED_OVER for i, label in labels.items() if label is None}
    if ledger and "findings" in acceptance:
        unanswered |= {i: _SKIPPED for i in Audit(results, ledger).drawn if i not in labels}
    answers = results.answers | {
        identifier: answer | {"status": "review", "eligible": False, "reason": reason}
        for identifier, reason in unanswered.items()
        if (answer := results.answers.get(identifier))
    }
    given = results.with_labels(labels)
    return acceptance, row_verdicts(results.rows, answers, given, acceptance, unreadable)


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
        if verdict["status"] == "accepted" and acceptance["basis"] not in ("certified", "audited"):
            caveat = verdict[CAVEAT]
            verdict = verdict | {"status": "review" if caveat else "likely", "reason": caveat}
        verdicts.append({"row": number + 1, "id": row["id"], **verdict})
    return verdicts
