"""Learn-then-Test: finding the lowest confidence at which a random sample meets the target.

The training rows alone fix every prediction and confidence. The thresholds are put in falling order
before any test row's label is read, and only `certify` sees those labels. A fixed sequence of tests
that ends at the first failure needs no correction for their number.

Of N rows above a threshold, let n be test rows, with k errors. The p-value is the hypergeometric
probability of at most k errors, if the other N - n rows had one error more than the target allows.
The unit is the row, so a duplicate counts as often as it occurs.

The theorem covers the N rows together. The test is stricter than that requires, so that each
threshold's test is also exact for the N - n rows that are accepted. The simulation counts failures
on those alone.

A recall is tested with a binomial test, and its promise lapses if any row is deleted. Several
claims share the risk equally.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, betaincinv

from bureau.jobs.certification.audit import RISK
from bureau.jobs.certification.sequential import Claim, reserve_of

_STEPS = 40  # The number of thresholds, which are spread evenly over the rows.
Numbers = NDArray[Any]


@dataclass(frozen=True)
class Test:
    threshold: float
    rows: int  # The rows at or above the threshold, including the test rows.
    sampled: int
    errors: int
    bound: int | None  # The upper bound on their errors, or None if the test failed.


def _chance(rows: int, sampled: int, errors: int, total: int) -> float:
    """Return the chance of so few errors in the sample, if all rows held `total` of them."""
    from scipy.stats import hypergeom  # Imported here because it is slow to load.

    return float(hypergeom.cdf(errors, rows, total, sampled)) if total <= rows else 0.0


def p_value(rows: int, sampled: int, errors: int, claim: Claim, found: int = 0) -> float:
    """Return the chance of so few errors in the sample, if the other rows had one too many.

    Here and below, `found` counts all labelled rows, which an overall accuracy takes as right.
    """
    if not sampled or errors > claim.budget(rows, found) / rows * sampled + 1e-9:
        return 1.0
    return _chance(rows, sampled, errors, errors + int(claim.allowed(rows - sampled, found)) + 1)


def _upper_bound(rows: int, sampled: int, errors: int, risk: float) -> int:
    totals = range(1, rows + 2)
    return bisect_left(totals, True, key=lambda n: _chance(rows, sampled, errors, n) <= risk)


def _chance_of_passing(
    rows: Numbers, sampled: Numbers, rates: Numbers, claim: Claim, risk: float, found: int
) -> Numbers:
    """Estimate each threshold's chance of passing.

    A binomial approximation is enough, because this only chooses where the tests start.
    """
    errors = np.arange(int((claim.budget(rows, found) / rows * sampled).max()) + 1)[:, None]
    too_many = errors + claim.allowed(rows - sampled, found).astype(int) + 1
    allowed = (bdtr(errors, too_many, sampled / rows) <= risk).sum(0) - 1
    return np.where(allowed < 0, 0, bdtr(np.clip(allowed, 0, sampled), sampled, rates))


def thresholds(
    confidences: Numbers, share_sampled: float, claim: Claim, risk: float = RISK, found: int = 0
) -> list[float]:
    """Return the order of the tests, from the confidences alone.

    A strict threshold leaves too few sampled rows to pass, and the first failure ends the tests.
    So they start where a pass is likeliest.
    """
    if not len(confidences):
        return []
    falling = np.sort(confidences)[::-1]
    ends = np.ceil(np.arange(1, _STEPS + 1) * len(falling) / _STEPS).astype(int)
    levels = np.unique(falling[ends - 1])[::-1]
    rows = np.searchsorted(-falling, -levels, side="right")
    # Even the most confident rows have some errors, if only in their labels.
    rates = np.minimum(
        (1 - max(claim.share, claim.overall)) / 4 + np.cumsum(1 - falling)[rows - 1] / rows, 0.999
    )
    expected = rows * share_sampled
    spread = np.sqrt(expected * (1 - share_sampled) * (1 - rows / len(falling)))
    chance = sum(
        _chance_of_passing(
            rows, np.clip(np.round(sampled), 0, rows).astype(int), rates, claim, risk, found
        )
        for sampled in (expected - spread, expected, expected + spread)
    )
    start = np.flatnonzero(chance >= 0.99 * np.max(chance))[-1]
    return list(map(float, levels[start:]))


def certify(
    confidences: Numbers,
    is_sampled: Numbers,
    is_wrong: Numbers,
    order: list[float],
    claim: Claim,
    risk: float = RISK,
    found: int = 0,
) -> list[Test]:
    """Return the tests that were made, in order. The bounds of all that passed hold together.

    The next threshold is tested only if this one passed with room for corrections, so that a
    promise can later fall back on an earlier threshold. The last test gets the tightest bound.
    """
    tests = []
    for threshold in order:
        above = confidences >= threshold
        counts = [int(x.sum()) for x in (above, above & is_sampled, above & is_sampled & is_wrong)]
        rows, sampled, errors = counts
        if p_value(rows, sampled, errors, claim, found) > risk:
            tests.append(Test(threshold, rows, sampled, errors, None))
            break
        rest = rows - sampled
        bound = errors + int(claim.allowed(rest - reserve_of(rest), found))
        is_last = threshold == order[-1] or _chance(rows, sampled, errors, bound + 1) > risk
        if is_last:
            bound = _upper_bound(rows, sampled, errors, risk)
        tests.append(Test(threshold, rows, sampled, errors, bound))
        if is_last:
            break
    return tests


def recall_threshold(missed: Numbers, held_out: int, recall: float, risk: float) -> float:
    """Return the lowest confidence at which few enough rows of a label are accepted without it.

    `held_out` test rows have the label, and `missed` has the confidences of those that were
    predicted otherwise. The threshold is infinite if the rows are too few to show the recall.
    """
    allowed = int((bdtr(np.arange(held_out), held_out, 1 - recall) <= risk).sum()) - 1
    if allowed < 0:
        return math.inf
    # Confidences have four decimals.
    return round(float(np.sort(missed)[-allowed - 1]) + 1e-4, 4) if allowed < len(missed) else 0.0


def lower_bound(right: int, sampled: int, risk: float) -> float:
    """Return Clopper and Pearson's lower bound on the share that is right."""
    return float(betaincinv(right, sampled - right + 1, risk)) if right else 0.0


def estimated_threshold(confidences: Numbers, target: float) -> float:
    """Return the lowest threshold at which the mean confidence reaches the target."""
    levels, counts = (each[::-1] for each in np.unique(confidences, return_counts=True))
    reaching = levels[np.cumsum(levels * counts) >= target * np.cumsum(counts)]
    return float(reaching[-1]) if len(reaching) else math.inf
