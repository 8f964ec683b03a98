"""Ranking the rows to label, and estimating what an audit of the others would cost and cover."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bureau.jobs.certification.audit import SEQUENTIAL_SHARE, risk_left
from bureau.jobs.certification.sequential import Claim, Sequential, claims_of, mixture_for
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results
from bureau.models.learners import Array

_SIZES = 20  # The audit's cost is worked out for about twice as many sets of rows.
# Confidences miss the errors that the learner makes confidently, such as mistakes in the labels. So
# each row's chance of error is raised by a constant, and by a share of the mean chance.
_FLOOR, _FLOOR_SHARE = 0.004, 0.04
RECALL_BIAS = 1.3  # Screening asks for the likeliest rows, which say little about the others.
_BIAS_A_FAILURE = 1.3  # A small factor is enough, as a failed audit's rows calibrate the next fit.
_LEAST_CHANCE = 0.01  # However confident a prediction is, a frequent text is worth a look.
# The odds of an error fall as (1 + _ROWS_A_LABEL * labels / labelled rows) ** _LEARNING.
_ROWS_A_LABEL, _LEARNING = 30, 1.0


def chance_of(results: Results, identifier: str, label: str) -> float:
    """Return the probability that a row has the label.

    The labels other than the predicted one share the probability that the confidence leaves.
    """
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
    return np.array([chance_of(results, each, claim.label) for each in ids], float)


def ranked(results: Results, ids: list[str], copies: Counter[str] | None = None) -> list[str]:
    """Return the texts with the most useful first. Several claims take turns.

    With `copies`, a text weighs as much as all the rows that have it.
    """
    claims = claims_of(results.job) or [Claim(1)]
    weights = np.array([copies[each] if copies else 1 for each in ids])
    worths = (weights * (_worth(results, ids, claim) + _LEAST_CHANCE) for claim in claims)
    ranks = [(-each).argsort(kind="stable").argsort() for each in worths]
    return [ids[index] for index in np.min(ranks, axis=0).argsort(kind="stable")]


def usual_bias(store: Store) -> float:
    """Return the factor by which the confidences probably understate the errors."""
    return float(_BIAS_A_FAILURE ** sum(x.outcome == "failed" for x in store.audits.values()))


@dataclass(frozen=True)
class Option:
    """An audit of the best `size` rows."""

    size: int
    draws: int
    others: int  # The texts that it leaves to be labelled.
    shares_wrong: list[float]  # For each claim.

    @property
    def accepted(self) -> int:
        return self.size - self.draws

    @property
    def labels(self) -> int:
        """Return how many labels it takes until no row is left for review."""
        return self.others + self.draws


class Forecast:
    """The options for a new audit of some unlabelled rows, estimated from their confidences."""

    def __init__(
        self, results: Results, store: Store, ids: list[str], kept: Collection[str] = ()
    ) -> None:
        """Rank the rows. The `kept` ones are already covered, so any new audit includes them."""
        self._results, self._found = results, results.found(store)
        self._labelled = max(1, len({each.id for each in store.labels()}))
        most_confident_first = ranked(results, ids)[::-1]
        self.rows = sorted(most_confident_first, key=lambda each: each not in kept)
        self.kept = sum(each in kept for each in ids)
        self._unlabelled = len(results.unlabelled(store))
        left = risk_left(store.audits.values(), results.plan["unrelated_audits"])
        self._risk, self._bias = SEQUENTIAL_SHARE * left, usual_bias(store)
        self._worths: dict[str | None, tuple[Array, Array]] = {}

    @cached_property
    def _texts_after(self) -> Array:
        is_last = np.zeros(len(self.rows) + 1, int)
        is_last[list({each: place for place, each in enumerate(self.rows)}.values())] = 1
        return np.cumsum(is_last[::-1])[::-1]

    def _chances(self, claim: Claim) -> tuple[Array, Array]:
        """Return each row's score for ranking, and its chance of being an error under the claim."""
        if claim.label not in self._worths:
            results, worth = self._results, _worth(self._results, self.rows, claim)
            labels_in = results.job.answer_type.labels_in
            answers = (results.prediction(each).answer for each in self.rows)
            is_safe = [claim.label in labels_in(x) for x in answers] if claim.label else False
            if claim.label is None and self.rows:
                worth = worth + (1 - worth) * (_FLOOR + _FLOOR_SHARE * worth.mean())
            chances = worth if claim.label is None else np.minimum(1, RECALL_BIAS * worth)
            self._worths[claim.label] = worth, np.where(is_safe, 0, chances)
        return self._worths[claim.label]

    def learning(self, more: int) -> float:
        """Return the expected factor on the odds of an error after `more` rows are labelled."""
        labelled = self._labelled
        scale = _ROWS_A_LABEL * max(2, len(self._results.plan["shared"]["options"]))
        return float(((1 + scale / (labelled + more)) / (1 + scale / labelled)) ** _LEARNING)

    def options(
        self,
        claims: list[Claim] | None = None,
        bias: list[float] | None = None,
        pessimism: float = 1,
        is_for_now: bool = False,
        learns: bool = False,
    ) -> list[Option]:
        """Return the options, from the narrowest to that of all rows.

        `bias` replaces the usual one for each claim. An option `is_for_now` if its promise must
        hold before the other rows are labelled. With `learns`, those rows improve the classifier.
        """
        claims, total = claims or claims_of(self._results.job), len(self.rows)
        span = total - self.kept
        left_out = np.r_[np.linspace(0, span, _SIZES), np.geomspace(1, max(1, span), _SIZES)]
        options = []
        for size in sorted({max(self.kept, total - round(each)) for each in left_out}):
            others, draws, shares = int(self._texts_after[size]), [], []
            gain = self.learning(others) if learns else 1
            for claim, factor in zip(claims, bias or [self._bias] * len(claims), strict=True):
                worth, chances = self._chances(claim)
                odds = factor * pessimism * gain * chances[:size]
                errors = odds / np.maximum(1e-9, odds + 1 - chances[:size])
                later = self._unlabelled - size if claim.label is None else worth[size:].sum()
                found = self._found[claim.label] + (0 if is_for_now else later)
                shares.append(float(errors.mean()) if size else 0.0)
                test = Sequential(
                    claim, size, found, self._risk / len(claims), shares[-1], mixture_for(claims)
                )
                draws.append(test.draws_left(shares[-1]))
            # Labelling a drawn text labels all of its rows.
            texts = int(self._texts_after[0]) - others
            options.append(Option(size, max(draws) if max(draws) < texts else size, others, shares))
        return options


def cheapest(options: list[Option]) -> Option:
    """Return the option that finishes with the fewest labels, and of those the widest."""
    return min(reversed(options), key=lambda each: each.labels)
