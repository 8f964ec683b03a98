"""Certifying a job on its held-out rows, in one test. A try that fails leaves less risk."""

import math
from dataclasses import asdict

import numpy as np

from bureau.files.records import Record, digest
from bureau.jobs import guarantee
from bureau.jobs.ledger import Ledger
from bureau.jobs.results import Results
from bureau.jobs.roles import RISK, UNASKED
from bureau.jobs.sequential import claims_of

_SHARE = 0.8  # Of the risk that is left.
_MOST_SHARE = 0.995


def _key(results: Results) -> str:
    """The same try again spends nothing."""
    rows = [(n, row["id"]) for n, row in enumerate(results.rows) if row["role"] == "certifies"]
    marks = [(i, results.given.get(n), results.answers[i]["answer"]) for n, i in rows]
    fitted = [gold for n, gold in results.given.items() if results.rows[n]["role"] in UNASKED]
    claims = list(map(vars, claims_of(results.job)))
    return digest([sorted(map(digest, each)) for each in (marks, fitted, claims)])


def _risk(results: Results, ledger: Ledger, key: str) -> float:
    for failure in ledger.failures:
        if failure.get("key") == key:
            return float(failure["risk"])
    # A small sample needs nearly all of the risk to show anything, even with no error.
    share, sampled, left = results.job.strictest, results.tuning["certifying"], ledger.risk_left()
    rows = sum(bool(row["id"]) and row["role"] in ("", "certifies") for row in results.rows)
    needed = (1.001 * p for p in (share**sampled, guarantee.p_value(rows, sampled, 0, share)))
    return round(max([_SHARE * left, *(each for each in needed if each <= _MOST_SHARE * left)]), 12)


def certify(results: Results, ledger: Ledger | None) -> Record:
    """With no ledger, as in the receipts of earlier releases, the test takes all of the risk."""
    job, answers, given = results.job, results.answers, results.given
    key = _key(results) if ledger else ""
    whole = _risk(results, ledger, key) if ledger else RISK
    risk = whole / len(claims_of(job))
    rows = {n: row for n, row in enumerate(results.rows) if row["role"] in ("", "certifies")}
    rows = {n: row for n, row in rows.items() if row["id"]}
    held_out = [n for n, row in rows.items() if row["role"] == "certifies"]
    judged = {n: answers[row["id"]] for n, row in rows.items() if answers[row["id"]]["eligible"]}
    least, recalls, could_pass, labels_in = 0.0, [], True, job.answer_type.labels_in
    # A labeller skips the hard rows, so a drawn row with no label counts against each claim.
    for label, share in sorted(job.recall.items()):
        own = [n for n in held_out if label in labels_in(given.get(n))]
        blank = [n for n in held_out if n not in given]
        missed = [
            n for n in own + blank if n in judged and label not in labels_in(judged[n]["answer"])
        ]
        levels = np.array([judged[n]["confidence"] for n in missed])
        count = len({*own, *missed})
        least = max(least, threshold := guarantee.recall_threshold(levels, count, share, risk))
        errors = int((levels >= threshold).sum())
        recalls.append({"label": label, "share": share, "drawn": count, "errors": errors})
    tests, passed = list[guarantee.Test](), least if math.isfinite(least) else None
    if job.target and passed is not None:
        confidences = np.array([each["confidence"] for each in judged.values()], float)
        is_sampled = np.array([rows[n]["role"] == "certifies" for n in judged], bool)
        is_right = job.answer_type.is_right
        is_wrong = np.array(
            [n not in given or not is_right(a["answer"], given[n]) for n, a in judged.items()], bool
        )
        sampled = results.tuning["certifying"] / len(rows)
        order = guarantee.thresholds(confidences, sampled, job.target, risk)
        tests = guarantee.certify(confidences, is_sampled, is_wrong, order, job.target, risk)
        test = guarantee.last_passed([each for each in tests if each.threshold >= least], risk)
        passed = test.threshold if test else None
        could_pass = any(guarantee.p_value(t.rows, t.sampled, 0, job.target) <= risk for t in tests)
    found: Record = {"basis": "not shown" if passed is None else "certified", "threshold": passed}
    found["tests"] = list(map(asdict, tests))
    if ledger:
        is_try = could_pass and math.isfinite(least)
        found |= {"recalls": recalls, "risk": whole, "key": key, "is_try": is_try}
        found["is_repeat"] = any(each.get("key") == key for each in ledger.failures)
    return found


def record_test(results: Results, acceptance: Record, ledger: Ledger) -> None:
    """A run that was stopped is no try, and nor is one whose rows could not have passed."""
    is_stopped = any(each["status"] == "pending" for each in results.answers.values())
    if "key" not in acceptance or is_stopped:
        return
    passed = acceptance["basis"] == "certified"
    is_known = any(each.get("key") == acceptance["key"] for each in ledger.failures)
    is_spent = acceptance["is_try"] and not is_known
    event = {"event": "test", "key": acceptance["key"], "passed": passed}
    if passed and ledger.frozen is None:
        ledger.add(event | {"risk": acceptance["risk"]})
    elif not passed and (is_spent or ledger.frozen is not None):
        fitted = [number for number, row in enumerate(results.rows) if row["role"] == "fits"]
        roles = {"order": results.tuning["order"], "fitted": fitted}
        ledger.add(event | {"risk": acceptance["risk"] * is_spent} | roles)
