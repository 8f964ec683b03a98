"""Learn-then-Test: the lowest confidence at which a random sample shows the target to be met.

docs/guarantee.md has the argument. Nothing here but `certify` sees a certifying label.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, betaincinv

from bureau.jobs.roles import RISK

_STEPS = 40  # Thresholds, evenly spread over the rows.
Numbers = NDArray[Any]


@dataclass(frozen=True)
class Test:
    threshold: float
    rows: int  # At or above it, with those of the sample.
    sampled: int
    errors: int
    p_value: float


def p_value(rows: int, sampled: int, errors: int, target: float) -> float:
    """The chance of so few errors in the sample, if the other rows had one too many."""
    from scipy.stats import hypergeom  # Late: slow to import.

    allowed = math.floor((1 - target) * (rows - sampled) + 1e-9)
    if not sampled or errors > (1 - target) * sampled + 1e-9:
        return 1.0
    return float(hypergeom.cdf(errors, rows, min(rows, errors + allowed + 1), sampled))


def _chance_of_passing(
    rows: Numbers, sampled: Numbers, rates: Numbers, target: float, risk: float
) -> Numbers:
    """Roughly, with a binomial for the test's distribution: it only chooses where to start."""
    errors = np.arange(int((1 - target) * sampled.max()) + 1)[:, None]
    too_many = errors + ((1 - target) * (rows - sampled) + 1e-9).astype(int) + 1
    allowed = (bdtr(errors, too_many, sampled / rows) <= risk).sum(0) - 1
    return np.where(allowed < 0, 0, bdtr(np.clip(allowed, 0, sampled), sampled, rates))


def thresholds(
    confidences: Numbers, share_sampled: float, target: float, risk: float = RISK
) -> list[float]:
    """The order of the tests, from the confidences alone.

    A strict threshold leaves too few sampled rows to pass, and the first failure ends the tests.
    So they start where a pass is likeliest.
    """
    if not len(confidences):
        return []
    falling = np.sort(confidences)[::-1]
    ends = np.ceil(np.arange(1, _STEPS + 1) * len(falling) / _STEPS).astype(int)
    levels = np.unique(falling[ends - 1])[::-1]
    rows = np.searchsorted(-falling, -levels, side="right")
    # Even the surest rows have some errors, if only in their labels.
    rates = np.minimum((1 - target) / 4 + np.cumsum(1 - falling)[rows - 1] / rows, 0.999)
    expected = rows * share_sampled
    spread = np.sqrt(expected * (1 - share_sampled) * (1 - rows / len(falling)))
    chance = sum(
        _chance_of_passing(
            rows, np.clip(np.round(sampled), 0, rows).astype(int), rates, target, risk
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
    target: float,
    risk: float = RISK,
) -> list[Test]:
    """The tests that were made, in order. All but perhaps the last have passed."""
    tests = []
    for threshold in order:
        above = confidences >= threshold
        counts = [int(x.sum()) for x in (above, above & is_sampled, above & is_sampled & is_wrong)]
        rows, sampled, errors = counts
        tests.append(Test(threshold, rows, sampled, errors, p_value(rows, sampled, errors, target)))
        if tests[-1].p_value > risk:
            break
    return tests


def last_passed(tests: list[Test], risk: float = RISK) -> Test | None:
    return next((test for test in reversed(tests) if test.p_value <= risk), None)


def recall_threshold(missed: Numbers, held_out: int, recall: float, risk: float) -> float:
    """The lowest confidence at which few enough rows of a label would be accepted without it.

    Of the `held_out` rows that have the label, `missed` are the confidences of those answered
    otherwise. The threshold is infinite if the rows are too few to show the recall.
    """
    allowed = int((bdtr(np.arange(held_out), held_out, 1 - recall) <= risk).sum()) - 1
    if allowed < 0:
        return math.inf
    # Confidences have four decimals.
    return round(float(np.sort(missed)[-allowed - 1]) + 1e-4, 4) if allowed < len(missed) else 0.0


def lower_bound(right: int, sampled: int, risk: float) -> float:
    """Clopper and Pearson's, on the share that is right."""
    return float(betaincinv(right, sampled - right + 1, risk)) if right else 0.0


def estimated_threshold(confidences: Numbers, target: float) -> float:
    """The lowest at which the mean confidence reaches the target. It promises nothing."""
    levels, counts = (each[::-1] for each in np.unique(confidences, return_counts=True))
    reaching = levels[np.cumsum(levels * counts) >= target * np.cumsum(counts)]
    return float(reaching[-1]) if len(reaching) else math.inf
