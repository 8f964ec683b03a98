"""Labelling in rounds: doubtful rows train the job, and then random ones audit it."""

from bisect import bisect
from dataclasses import dataclass, field, replace

import numpy as np

from bureau.files.records import digest
from bureau.jobs.audit import Audit, answers_key, population_of
from bureau.jobs.forecast import forecast, ranked
from bureau.jobs.ledger import AUDIT, Ledger, question_of
from bureau.jobs.results import Results
from bureau.jobs.sequential import claims_of
from bureau.jobs.verdicts import settle
from bureau.models.vectors import as_matrix

AUDIT_SHARE = 0.6  # Of the risk that is left, so that a later audit has some.
_NEAR = 0.9  # The cosine above which two texts of a batch would teach the same.
_CANDIDATES = 4  # Rows looked at for each one chosen.
_ONE_IN, _REACH = 8, 0.6  # Of a batch, rows spread over this share of the ranking.
# By the number of labels. Confidences miss the errors of which the learner is sure, as doubtful
# rows do not show those. Early ones are calibrated on much weaker fits, which makes up for most.
_USUAL_BIAS = ((150, 1000), (1.1, 1.4))
_CAUTION = 1.3  # An audit is given up only for a way that looks so much cheaper.
_LEAST_BATCH = 10
_LEAST_TO_JUDGE = 30  # Draws, before an audit is given up.
_PRIOR_ERRORS = 2  # The weight of the confidences' own forecast against an audit's findings.
# From here on, the held-out rows of --gold fit too.
_RELEASE = {"event": "close", "cause": "rounds", "risk": 0}


@dataclass(frozen=True)
class Batch:
    """With no rows and no need of a refit, the job is finished."""

    ids: list[str] = field(default_factory=list)
    drawn: str = ""  # random, doubt, audit or review.
    left: int | None = 0  # Rows probably still to label, with these. None if it cannot be told.
    needs_refit: bool = False


def begin(results: Results, ledger: Ledger) -> None:
    if not ledger.has_begun:
        job = results.job
        ledger.add({"event": "begin", "question": question_of(job), "labels": list(job.labels)})


def audit_risk(ledger: Ledger) -> float:
    return AUDIT_SHARE * ledger.risk_left()


def error_bias(results: Results, ledger: Ledger) -> list[float]:
    """A failed audit's rows calibrate the next fit, so they need only a little more caution."""
    usual = float(np.interp(len(ledger.fitting()), *_USUAL_BIAS))
    return [usual * _CAUTION ** len(ledger.failures)] * len(claims_of(results.job))


def _varied(results: Results, ids: list[str], size: int) -> list[str]:
    """The first, but for those that are much like an earlier one."""
    ids = list(dict.fromkeys(ids))[: _CANDIDATES * size]
    if results.job.recall or not ids or not all(each in results.vectors for each in ids):
        return ids[:size]
    vectors, chosen = as_matrix([results.vectors[each] for each in ids]), list[int]()
    for index, vector in enumerate(vectors):
        if len(chosen) < size and not np.any(vectors[chosen] @ vector > _NEAR):
            chosen.append(index)
    return list(dict.fromkeys([*(ids[index] for index in chosen), *ids]))[:size]


def _spread(results: Results, ids: list[str], size: int) -> list[str]:
    """Mostly the first. A few from further down show how fast the errors thin out."""
    places = (np.linspace(0, 1, size // _ONE_IN + 2)[1:-1] ** 2 * _REACH * len(ids)).astype(int)
    further = [ids[place] for place in places]
    first = _varied(results, [each for each in ids if each not in further], size - len({*further}))
    return list(dict.fromkeys([*first, *further]))


def _for_review(results: Results, ledger: Ledger, size: int) -> Batch:
    verdicts = settle(results, ledger, {})[1]
    ids = [v["id"] for v in verdicts if v["status"] == "review" and v["id"]]
    ids = ranked(results, sorted({*ids} - ledger.labels.keys()))
    return Batch(_varied(results, ids, size), "review", len(ids))


def _auditing(results: Results, ledger: Ledger, size: int) -> Batch:
    audit = Audit(results, ledger)
    if not audit.is_current:
        is_spent = bool(ledger.audited) and not ledger.has_passed
        ledger.add({"event": "close", "cause": "changed", "risk": ledger.audit["risk"] * is_spent})
        return Batch(needs_refit=True)
    if audit.has_passed():
        if not ledger.has_passed:
            ledger.add({"event": "pass"})
        return _for_review(results, ledger, size)
    drawn, left, bias = len(audit.drawn), 1, []
    for test, factor in zip(audit.tests, error_bias(results, ledger), strict=True):
        share, wrong = test.expected, sum(audit.errors(test.claim))
        surprise = (wrong + _PRIOR_ERRORS) / (share * drawn + _PRIOR_ERRORS)
        # Where the confidences foresaw next to no errors, no factor on them explains those seen.
        now = max(share * surprise, (wrong - 1) / max(drawn, 1))
        left = max(left, test.draws_left(now, wrong, drawn))
        bias.append(factor * now / max(share, 1e-4))
    open_ids = [each for each in dict.fromkeys(audit.order) if each not in ledger.labels]
    if drawn >= _LEAST_TO_JUDGE and all(each in ledger.labels for each in audit.drawn):
        risk = AUDIT_SHARE * (ledger.risk_left() - ledger.audit["risk"])
        again = forecast(results, ledger.labels, risk, bias)
        if _CAUTION * (again.doubtful + again.audit) < left or left >= len(open_ids):
            ledger.add({"event": "close", "cause": "failed", "risk": ledger.audit["risk"]})
            return _training(results, ledger, size)
    return Batch(open_ids[: min(size, max(left, _LEAST_BATCH))], AUDIT, min(left, len(open_ids)))


def _training(results: Results, ledger: Ledger, size: int) -> Batch:
    ids = sorted({*results.unlabelled()} - ledger.labels.keys())
    is_fresh = results.tuning["fit_key"] == ledger.fit_key()
    if not ids:
        return Batch(needs_refit=not is_fresh)
    if not results.tuning["scale"] or results.tuning["learned"] != "answers":
        start = bisect(ids, results.tuning["file"])  # An id is a hash, and so is that.
        return Batch((ids[start:] + ids[:start])[:size], "random", None)
    if not claims_of(results.job):
        batch = _for_review(results, ledger, size)
        if batch.ids:
            batch = replace(
                batch, ids=_spread(results, batch.ids + ranked(results, ids), len(batch.ids))
            )
        return batch if batch.ids or is_fresh else Batch(needs_refit=True)
    unacceptable = [each for each in ids if not results.answers[each]["eligible"]]
    cost = forecast(results, ledger.labels, audit_risk(ledger), error_bias(results, ledger))
    left = min(len(ids), len(unacceptable) + cost.doubtful + cost.audit)
    if unacceptable or cost.doubtful > _LEAST_BATCH or left == len(ids):
        wanted = left if left == len(ids) else len(unacceptable) + cost.doubtful
        size = min(size, max(wanted, _LEAST_BATCH))
        return Batch(_spread(results, [*unacceptable, *ranked(results, ids)], size), "doubt", left)
    if not ledger.is_in_rounds():
        ledger.add(_RELEASE)
    if results.tuning["fit_key"] != ledger.fit_key():
        return Batch(left=left, needs_refit=True)
    key = answers_key(results, population_of(results, ledger.labels))
    opening = {"event": AUDIT, "answers": key, "seed": digest([key, len(ledger.failures)])[:16]}
    risks = {"risk": audit_risk(ledger), "risk_spent": sum(f["risk"] for f in ledger.failures)}
    ledger.add(opening | risks | {"shares_wrong": cost.shares_wrong})
    return _auditing(results, ledger, size)


def next_batch(results: Results, ledger: Ledger, size: int) -> Batch:
    """It opens and closes audits in the ledger, as their time comes."""
    begin(results, ledger)
    if ledger.audit:
        return _auditing(results, ledger, size)
    if ledger.frozen is not None:
        basis = settle(results, ledger, {})[0]["basis"]
        if basis == "certified" and not results.tuning["added"]:
            return _for_review(results, ledger, size)
        ledger.add(_RELEASE)
    return _training(results, ledger, size)


def hand_out(batch: Batch, ledger: Ledger) -> None:
    event = {"event": "batch", "drawn": batch.drawn, "ids": batch.ids}
    if any(ledger.drawn.get(each) != batch.drawn for each in batch.ids) or (
        batch.ids and batch.ids != ledger.batch["ids"]
    ):
        ledger.add(event)
