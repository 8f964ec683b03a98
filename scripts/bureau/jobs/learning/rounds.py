"""Labelling by a person: uncertain rows train the classifier, and then random ones audit it."""

import secrets
from dataclasses import dataclass, field

import numpy as np

from bureau.files.records import Record
from bureau.jobs.certification.audit import SEQUENTIAL_SHARE, Audit, risk_left
from bureau.jobs.certification.certificate import Assessment, assessments, record_outcomes
from bureau.jobs.certification.decide import Outcome, settle
from bureau.jobs.certification.opening import open_sequential
from bureau.jobs.certification.sequential import claims_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.forecast import Forecast, forecast, ranked
from bureau.jobs.learning.results import Results
from bureau.jobs.learning.selection import select

AUDIT, CONFLICT = "audit", "conflict"  # Ways of drawing a batch.
_ONE_IN, _REACH = 8, 0.6  # One row in so many is spread over this share of the ranking.
# By the number of labels. Confidences miss the errors of which the learner is sure, as uncertain
# rows do not show those. Early ones are calibrated on much weaker fits, which makes up for most.
_USUAL_BIAS = ((150, 1000), (1.1, 1.4))
_CAUTION = 1.3  # An audit is given up only for a way that looks so much cheaper.
_LEAST_BATCH = 10
_LEAST_TO_JUDGE = 30  # Draws, before an audit is given up.
_PRIOR_ERRORS = 2  # The weight of the confidences' own forecast against an audit's findings.
_MOST_DELETED = 0.02  # A deleted row cannot be labelled, so its draw counts as an error.


@dataclass(frozen=True)
class Batch:
    """The rows to label next. With none, and no need of a refit, the job is finished."""

    ids: list[str] = field(default_factory=list)
    drawn: str = ""  # random, doubt, audit, review or conflict.
    left: int | None = 0  # The rows probably still to label, with these. None if that is unknown.
    needs_refit: bool = False
    audit: str = ""
    in_rounds: bool = True  # No promise is in force.


def default_size(store: Store) -> int:
    """Return a batch's size. A job with few labels gains most from being fitted again."""
    return min(100, max(30, len(store.settled.labels) // 50 * 10))


def _risk_left(results: Results, store: Store) -> float:
    return risk_left(store.audits.values(), results.plan["unrelated_audits"])


def _error_bias(results: Results, store: Store) -> list[float]:
    """A failed audit's rows calibrate the next fit, so it calls for only a little more caution."""
    failures = sum(each.outcome == "failed" for each in store.audits.values())
    usual = float(np.interp(sum(not x.audit for x in store.labels()), *_USUAL_BIAS))
    return [usual * _CAUTION**failures] * len(claims_of(results.job))


def _forecast(results: Results, store: Store, bias: list[float] | None = None) -> Forecast:
    risk = SEQUENTIAL_SHARE * _risk_left(results, store)
    return forecast(results, store, risk, bias or _error_bias(results, store))


def _uncertain(results: Results, ids: list[str], size: int, spread_over: list[str]) -> list[str]:
    """Return the first rows. A few from further down show how fast the errors thin out."""
    steps = np.linspace(0, 1, size // _ONE_IN + 2)[1:-1] if spread_over else np.array([])
    further = {spread_over[n]: None for n in (steps**2 * _REACH * len(spread_over)).astype(int)}
    places = {each: n for n, each in reversed(list(enumerate(ids))) if each not in further}
    vectors = None if results.job.recall else results.vectors(places)
    return [*select(places, size - len(further), places, vectors=vectors), *further]


def _for_review(results: Results, store: Store, outcome: Outcome, size: int) -> Batch:
    wanted = ("review", "likely") if results.job.strictest else ("review",)
    ids = {each["id"] for each in outcome.verdicts if each["status"] in wanted}
    unlabelled = sorted({*results.unlabelled(store)})
    chosen = ranked(results, [each for each in unlabelled if each in ids])
    spread_over = [] if outcome.certificate else chosen + ranked(results, unlabelled)
    batch = _uncertain(results, chosen, min(size, len(chosen)), spread_over)
    return Batch(batch, "review", len(chosen), in_rounds=not outcome.certificate)


def _close(store: Store, audit: Audit) -> None:
    is_begun = any(each.audit == audit.id for each in store.history)
    store.add(
        {"event": "outcome", "audit": audit.id, "outcome": "failed" if is_begun else "dropped"}
    )


def _auditing(results: Results, store: Store, assessment: Assessment, size: int) -> Batch | None:
    """Return an audit's next draws, or None if more training and a new audit would be cheaper."""
    audit, drawn, left, bias = assessment.audit, len(assessment.draws), 1, []
    for finding, factor in zip(assessment.findings, _error_bias(results, store), strict=True):
        test, wrong = audit.tests[finding.claim.label], finding.errors
        surprise = (wrong + _PRIOR_ERRORS) / (test.expected * drawn + _PRIOR_ERRORS)
        # Where the confidences foresaw next to no errors, no factor on them explains those seen.
        now = max(test.expected * surprise, (wrong - 1) / max(drawn, 1))
        left = max(left, test.draws_left(now, wrong, drawn, finding.claim))
        bias.append(factor * now / max(test.expected, 1e-4))
    unlabelled = {*results.unlabelled(store)}
    open_ids = [each for each in dict.fromkeys(audit.order) if each in unlabelled]
    is_answered = unlabelled.isdisjoint(identifier for identifier, _ in assessment.draws)
    if not open_ids or (drawn >= _LEAST_TO_JUDGE and is_answered):
        again = _forecast(results, store, bias)
        if _CAUTION * (again.doubtful + again.audit) < left or left >= len(open_ids):
            _close(store, audit)
            return None
    ids = open_ids[: min(size, max(left, _LEAST_BATCH))]
    return Batch(ids, AUDIT, min(left, len(open_ids)), audit=audit.id)


def _training(results: Results, store: Store, outcome: Outcome, size: int) -> Batch:
    ids = sorted({*results.unlabelled(store)})
    is_fresh = results.plan["training_key"] == store.training_key()
    if not ids:
        return Batch(needs_refit=not is_fresh)
    if not results.plan["scale"] or results.plan["learned"] != "answers":
        return Batch(select(ids, size), "random", None)
    if not claims_of(results.job):
        batch = _for_review(results, store, outcome, size)
        return batch if batch.ids or is_fresh else Batch(needs_refit=True)
    doubted = [each for each in ids if not results.prediction(each).is_eligible]
    cost = _forecast(results, store)
    left = min(len(ids), len(doubted) + cost.doubtful + cost.audit)
    if doubted or cost.doubtful > _LEAST_BATCH or left == len(ids):
        wanted = left if left == len(ids) else len(doubted) + cost.doubtful
        order = [*doubted, *ranked(results, ids)]
        return Batch(
            _uncertain(results, order, min(size, max(wanted, _LEAST_BATCH)), order), "doubt", left
        )
    if not is_fresh:
        return Batch(left=left, needs_refit=True)
    open_sequential(results, store, cost.shares_wrong)
    return next_batch(results, store, size)


def review_audits(results: Results, store: Store, size: int = 1) -> Batch | None:
    """Record each audit's outcome, and return the next draws of one that is worth going on with."""
    record_outcomes(store, found := assessments(results, store), claims_of(results.job))
    if not found or found[0].certificate:
        return None
    audit = store.audits[found[0].audit.id]
    if audit.kind != "sequential" or audit.outcome not in ("", "passed"):
        return None
    if len(audit.rows.keys() - results.first_rows.keys()) <= _MOST_DELETED * len(audit.rows):
        return _auditing(results, store, found[0], size)
    if not audit.outcome:
        _close(store, audit)
    return None


def next_batch(results: Results, store: Store, size: int) -> Batch:
    """Return the rows to label next. Audits are opened and closed in the store as they are due."""
    outcome, conflicts = settle(results, store), store.settled.conflicts
    # A conflict that the person has skipped since is not asked about again.
    if undecided := [
        i for i in conflicts if i in results.first_rows and store.standing(i)[-1].label
    ]:
        return Batch(undecided[:size], CONFLICT, len(undecided), in_rounds=False)
    if certificate := outcome.certificate:
        record_outcomes(
            store, [outcome.assessment] if outcome.assessment else [], claims_of(results.job)
        )
        added = {*results.eligible(store)} - certificate.audit.rows.keys()
        # Rows that joined the file later get a new audit, unless it is cheaper to label them all.
        if not added or len(added) <= (cost := _forecast(results, store)).doubtful + cost.audit:
            return _for_review(results, store, outcome, size)
    return review_audits(results, store, size) or _training(results, store, outcome, size)


def hand_out(batch: Batch, store: Store) -> str:
    """Record that the batch was handed out, and return the name by which the store knows it."""
    conflicts = {
        i: [x.key for x in store.settled.conflicts[i]] for i in batch.ids if batch.drawn == CONFLICT
    }
    event: Record = {"event": "batch", "ids": batch.ids, "drawn": batch.drawn, "audit": batch.audit}
    event |= {"in_rounds": batch.in_rounds, "conflicts": conflicts}
    name, last = next(reversed(store.batches.items()), ("", {}))
    if batch.ids and any(last.get(key) != value for key, value in event.items()):
        # The letter keeps a spreadsheet from taking the name for a number.
        store.add(event | {"batch": (name := f"b{secrets.token_hex(5)}")})
    return name
