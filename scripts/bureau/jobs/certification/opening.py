"""Opening an audit. One that fails leaves less risk for the next."""

from collections import Counter
from dataclasses import replace

import numpy as np

from bureau.files.records import digest
from bureau.jobs.certification import guarantee
from bureau.jobs.certification.audit import (
    HELD_OUT_SHARE,
    MARKS,
    SEQUENTIAL_SHARE,
    Audit,
    Frozen,
    risk_left,
)
from bureau.jobs.certification.certificate import assessments, record_outcomes
from bureau.jobs.certification.sample_bias import predictions_differ
from bureau.jobs.certification.sequential import claims_of, reserve_of
from bureau.jobs.certification.split import draws_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results

_MOST_SHARE = 0.995


def _audit(results: Results, store: Store, ids: list[str], key: str) -> Audit:
    """Return an audit that freezes these rows, as far as a promise could cover them."""
    job, rows = results.job, {}
    for identifier, count in sorted(Counter(ids).items()):
        if (its := results.prediction(identifier)).is_eligible:
            rows[identifier] = Frozen(
                count, its.answer, its.confidence or 0, its.model, its.evidence
            )
    return Audit(
        digest([key, list(store.audits)])[:12],
        "sequential",
        job.question_key,
        risk_left(store.audits.values(), results.plan["unrelated_audits"]),
        claims_of(job),
        key,
        rows=rows,
        named=list(job.labels),
        options=results.plan["shared"]["options"],
        columns=job.texts,
        marks=sorted({*ids})[:MARKS],
    )


def open_sequential(results: Results, store: Store, shares_wrong: list[float]) -> None:
    ids = results.eligible(store)
    audit = _audit(results, store, ids, digest([ids, list(store.audits)]))
    found = results.job.answer_type.label_counts(results.given(store).values())
    audit = replace(
        audit,
        risk=SEQUENTIAL_SHARE * audit.risk,
        seed=audit.key[:16],
        found=[found[claim.label or ""] for claim in audit.claims],
        shares_wrong=shares_wrong,
        reserve=reserve_of(audit.size),
    )
    store.add(audit.to_event())


def _is_unlike(results: Results, held_out: list[int], others: list[int]) -> bool:
    def predicted(rows: list[int]) -> list[tuple[str, float]]:
        found = (results.prediction(results.rows[number]["id"]) for number in rows)
        has_options = results.job.answer_type.has_options
        return [
            (str(has_options and x.answer), x.confidence or 0) for x in found if not x.is_pending
        ]

    differ = predictions_differ(predicted(held_out), predicted(others))
    return differ or results.is_unlike_gold(others) or results.has_new_kinds


def _held_out_audit(
    results: Results, store: Store, held_out: list[int], others: list[int]
) -> Audit:
    job, ids = results.job, [row["id"] for row in results.rows]
    named = draws_of(ids, results.gold, {*held_out} - results.gold.keys())
    draws = sorted(named[number] for number in held_out)
    claims = list(map(vars, claims_of(job)))
    labels_key = digest([results.plan["training_digest"], draws, claims, results.is_stopped])
    # The test rows' labels are left out, as a change to those recomputes the audit that exists.
    answers = [results.prediction(identifier).answer for identifier, _ in draws]
    key = digest([labels_key, job.question_key, sorted(job.labels), answers])
    audit = _audit(results, store, [ids[number] or "" for number in held_out + others], key)
    # A small sample needs nearly all of the risk to show anything, even with no error.
    rows, share, left = len(held_out + others), job.strictest, audit.risk
    needed = (
        1.001 * p for p in (share ** len(draws), guarantee.p_value(rows, len(draws), 0, share))
    )
    risk = max([HELD_OUT_SHARE * left, *(each for each in needed if each <= _MOST_SHARE * left)])
    risk = next((each.risk for each in store.audits.values() if each.key == key), round(risk, 12))
    confidences = np.array([x.confidence for x in audit.rows.values() for _ in range(x.rows)])
    order = guarantee.thresholds(
        confidences, len(draws) / rows, job.target or share, risk / len(claims)
    )
    return replace(
        audit,
        kind="column" if job.gold else "sample",
        risk=risk,
        draws=draws,
        marks=sorted({identifier for identifier, _ in draws})[:MARKS],
        thresholds=order if job.target else [],
        labels_key=labels_key,
    )


def _could_pass(audit: Audit, target: float) -> bool:
    """Return whether the first test would pass if no test row were wrong."""
    if not target or not audit.thresholds:
        return bool(audit.rows) and not target
    above = {i: x.rows for i, x in audit.rows.items() if x.confidence >= audit.thresholds[0]}
    sampled = sum(identifier in above for identifier, _ in audit.draws)
    p_value = guarantee.p_value(sum(above.values()), sampled, 0, target)
    return p_value <= audit.risk / len(audit.claims)


def run_audits(results: Results, store: Store) -> bool:
    """Test the held-out rows, unless that was done before, and record each audit's outcome.

    Return whether the test was withheld, because a gold column is no random sample.
    """
    claims, held_out = claims_of(results.job), results.with_role("certifies")
    record_outcomes(store, found := assessments(results, store), claims)
    if not held_out:
        return False
    others = results.with_role("")
    audit = _held_out_audit(results, store, held_out, others)
    made = [each for each in store.audits.values() if each.rows]
    is_certified = any(each.certificate for each in found)
    if any(x.key == audit.key or (is_certified and x.labels_key == audit.labels_key) for x in made):
        return False
    if audit.kind == "column" and (
        results.plan["is_selective"] or _is_unlike(results, held_out, others)
    ):
        return True
    store.add(
        replace(
            audit, outcome="" if _could_pass(audit, results.job.target) else "dropped"
        ).to_event()
    )
    record_outcomes(store, assessments(results, store), claims)
    return False
