"""Opening new audits. Each one that fails leaves less risk for the next."""

from collections import Counter
from collections.abc import Iterable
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
from bureau.jobs.certification.certificate import assess, assessments, record_outcomes
from bureau.jobs.certification.evidence import Assessment
from bureau.jobs.certification.sample_bias import predictions_differ
from bureau.jobs.certification.sequential import Claim, claims_of, mixture_for, reserve_of
from bureau.jobs.certification.split import draws_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results
from bureau.jobs.rows import mark_of

_MOST_SHARE = 0.995
_GROWTH = 0.05


def _marks(results: Results, ids: Iterable[str]) -> list[str]:
    return [mark_of(results.texts[results.first_rows[each]]) for each in sorted({*ids})[:MARKS]]


def _audit(results: Results, store: Store, ids: list[str], key: str) -> Audit:
    """Return an audit that freezes those of these rows that a promise could cover."""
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
        marks=_marks(results, ids),
    )


def open_sequential(
    results: Results,
    store: Store,
    ids: list[str],
    thresholds: list[float],
    shares_wrong: list[float],
    inherited: list[str],
) -> None:
    """Store a sequential audit that freezes these rows.

    `inherited` has the texts that an earlier audit covers, in that audit's order.
    """
    ids = sorted(ids)
    audit = _audit(results, store, ids, digest([ids, list(store.audits)]))
    found = results.found(store)
    found[None] += len(results.unlabelled(store)) - audit.size
    left, in_order = Counter(ids), []
    for each in inherited:
        left[each] -= 1
        in_order += [each] * (left[each] >= 0)
    audit = replace(
        audit,
        risk=SEQUENTIAL_SHARE * audit.risk,
        seed=audit.key[:16],
        found=[found[claim.label] for claim in audit.claims],
        thresholds=thresholds,
        shares_wrong=shares_wrong,
        mixture=mixture_for(audit.claims),
        reserve=reserve_of(audit.size),
        # The earlier order has no position for the rows that a text has gained since.
        inherited=[each for each in in_order if left[each] <= 0],
    )
    store.add(audit.to_event())


def _is_unlike(results: Results, held_out: list[int]) -> bool:
    def predicted(rows: list[int]) -> list[tuple[str, float]]:
        found = (results.prediction(results.rows[number]["id"]) for number in rows)
        has_options = results.job.answer_type.has_options
        return [
            (str(has_options and x.answer), x.confidence or 0) for x in found if not x.is_pending
        ]

    others = results.with_role("")
    differ = predictions_differ(predicted(held_out), predicted(others))
    return differ or results.is_unlike_gold(others) or results.has_new_kinds


def _deleted_errors(results: Results, found: list[Assessment]) -> dict[str, Frozen]:
    """Return the test rows that were wrong in an earlier test, and have since left the file.

    They stay in every later test, as deleting them takes no error out of the unlabelled rows.
    """
    is_right, unrelated = results.job.answer_type.is_right, results.plan["unrelated_audits"]
    return {
        identifier: frozen._replace(rows=1)
        for each in found
        if each.audit.draws and each.audit.id not in unrelated
        for identifier, label in each.draws
        if identifier not in results.first_rows and (frozen := each.audit.rows.get(identifier))
        if label is None or not is_right(frozen.answer, label)
    }


def _held_out_audit(results: Results, store: Store, found: list[Assessment]) -> Audit:
    job, ids = results.job, [row["id"] for row in results.rows]
    held_out, others, deleted = (
        results.with_role("certifies"),
        results.with_role(""),
        _deleted_errors(results, found),
    )
    named = draws_of(ids, results.gold, {*held_out} - results.gold.keys())
    present = sorted(named[number] for number in held_out)
    draws, claims = (
        [*present, *((each, 0) for each in deleted)],
        [each.to_record() for each in claims_of(job)],
    )
    # The key omits the test rows' labels, as changing one recomputes the existing audit.
    answers = [results.prediction(identifier).answer for identifier, _ in present]
    settings = [job.question_key, sorted(job.labels), claims, results.is_stopped]
    key = digest([results.plan["training_digest"], present, answers, settings])
    audit = _audit(results, store, [ids[number] or "" for number in held_out + others], key)
    audit = replace(audit, rows=audit.rows | deleted)
    # A small sample needs nearly all of the risk to show anything, even with no error.
    rows, share, left = len(held_out + others), job.strictest, audit.risk
    own = next((claim for claim in audit.claims if claim.label is None), None)
    labelled = results.found(store)[None]
    needed = (
        1.001 * p
        for p in (share ** len(draws), guarantee.p_value(rows, len(draws), 0, Claim(share)))
    )
    risk = max([HELD_OUT_SHARE * left, *(each for each in needed if each <= _MOST_SHARE * left)])
    risk = next((each.risk for each in store.audits.values() if each.key == key), round(risk, 12))
    confidences = np.array([x.confidence for x in audit.rows.values() for _ in range(x.rows)])
    order = own and guarantee.thresholds(
        confidences, len(draws) / rows, own, risk / len(claims), labelled
    )
    return replace(
        audit,
        kind="column" if job.gold else "sample",
        risk=risk,
        draws=draws,
        marks=_marks(results, (identifier for identifier, _ in present)),
        thresholds=order or [],
        found=[labelled] if job.overall else [],
        labelled=0 if results.is_stopped else len(store.labels("gold") + store.labels("example")),
    )


def _could_pass(audit: Audit) -> bool:
    """Return whether the first test would pass if no test row were wrong."""
    if not audit.thresholds:
        return bool(audit.rows) and all(each.label is not None for each in audit.claims)
    above = {i: x.rows for i, x in audit.rows.items() if x.confidence >= audit.thresholds[0]}
    sampled = sum(identifier in above for identifier, _ in audit.draws)
    p_value = guarantee.p_value(sum(above.values()), sampled, 0, audit.claims[0], *audit.found)
    return p_value <= audit.risk / len(audit.claims)


def _is_much_the_same(earlier: Audit, audit: Audit) -> bool:
    """Return whether a new test could gain too little over an earlier one to be worth its risk."""
    has_more_rows = len(audit.rows.keys() - earlier.rows.keys()) > _GROWTH * len(earlier.rows)
    has_more_labels = audit.labelled > (1 + _GROWTH) * earlier.labelled
    return earlier.makes(audit.claims) and not has_more_rows and not has_more_labels


def run_audits(results: Results, store: Store) -> bool:
    """Test the held-out rows, unless that was done before, and record each audit's outcome.

    Return whether the test was withheld because a gold column is not a random sample.
    """
    claims, held_out = claims_of(results.job), results.with_role("certifies")
    record_outcomes(store, found := assessments(results, store), claims)
    if not held_out:
        return False
    audit, is_certified = _held_out_audit(results, store, found), any(x.certificate for x in found)
    if any(each.key == audit.key and each.rows for each in store.audits.values()):
        return False
    if is_certified and any(_is_much_the_same(each.audit, audit) for each in found):
        return False
    if audit.kind == "column" and (not results.plan["is_random"] or _is_unlike(results, held_out)):
        return True
    if not _could_pass(audit):
        audit = replace(audit, outcome="dropped")
    store.add(audit.to_event())
    record_outcomes(store, [assess(results, store, audit)], claims)
    return False
