"""Which rows are best labelled first, and how many labels a promise will probably still take."""

from dataclasses import dataclass

import numpy as np

from bureau.jobs.certification.sequential import Claim, Sequential, claims_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results
from bureau.models.learners import Array

_STOPS = 40  # Numbers of doubtful rows for which the audit's cost is worked out.


@dataclass(frozen=True)
class Forecast:
    doubtful: int  # Texts to label before the audit.
    audit: int
    shares_wrong: list[float]  # For each claim, in the rows that an audit now would draw from.


def _chance_of(results: Results, identifier: str, label: str) -> float:
    """Return the chance that a row has the label. Other labels share what the confidence leaves."""
    prediction = results.prediction(identifier)
    if results.job.multi:
        return prediction.shares.get(label, 0)
    confidence = prediction.confidence or 0
    if prediction.answer == label:
        return confidence
    others = {k: v for k, v in prediction.shares.items() if k != prediction.answer}
    total = sum(others.values())
    return (1 - confidence) * (others.get(label, 0) / total if total else 1)


def _worth(results: Results, ids: list[str], claim: Claim) -> Array:
    """Return the chance of a wrong answer; for a recall, the chance that the row has the label."""
    if claim.label is None:
        return np.array([1 - (results.prediction(each).confidence or 0) for each in ids], float)
    return np.array([_chance_of(results, each, claim.label) for each in ids], float)


def ranked(results: Results, ids: list[str]) -> list[str]:
    """Return the rows with the most useful first. Several claims take turns."""
    claims = claims_of(results.job) or [Claim(1)]
    ranks = [(-_worth(results, ids, c)).argsort(kind="stable").argsort() for c in claims]
    return [ids[index] for index in np.min(ranks, axis=0).argsort(kind="stable")]


def forecast(results: Results, store: Store, risk: float, bias: list[float]) -> Forecast:
    """Return the cheapest split of the work. It counts what labels remove, and not what they teach.

    `bias` is, for each claim, how many times the confidences understate its errors.
    """
    ids, claims = ranked(results, results.eligible(store)), claims_of(results.job)
    stops = np.unique(np.r_[0, np.geomspace(1, max(1, len(ids)), _STOPS)].round().astype(int))
    found = results.job.answer_type.label_counts(results.given(store).values())
    audits, shares, labels_in = list[list[int]](), [], results.job.answer_type.labels_in
    for claim, factor in zip(claims, bias, strict=True):
        worth = _worth(results, ids, claim)
        answers = (labels_in(results.prediction(each).answer) for each in ids)
        is_safe = np.array([claim.label in each for each in answers], bool)
        errors = np.where(is_safe, 0, np.minimum(1, factor * worth))
        shares.append(float(errors.mean()) if ids else 0.0)
        audits.append([])
        for n in stops:
            have, share = (
                found[claim.label or ""] + worth[:n].sum(),
                errors[n:].sum() / max(1, len(ids) - n),
            )
            test = Sequential(claim, len(ids) - n, have, risk / len(claims), share)
            audits[-1].append(test.draws_left(share))
    texts = [len({*ids[:n]}) for n in stops]
    best = int((np.max(audits, axis=0) + texts).argmin())
    return Forecast(texts[best], int(np.max(audits, axis=0)[best]), shares)
