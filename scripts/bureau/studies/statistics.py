"""Confidence intervals for a proportion and for the difference between two proportions."""

from collections import Counter
from collections.abc import Sequence
from math import comb, sqrt
from statistics import NormalDist

from bureau.files.records import Record

_Z = NormalDist().inv_cdf(0.975)


def wilson(successes: int, total: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval."""
    centre = successes + _Z**2 / 2
    spread = _Z * sqrt(successes * (total - successes) / total + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (total + _Z**2) for sign in (-1, 1))
    return round(max(0.0, low), 4), round(min(1.0, high), 4)


def share(part: int, total: int) -> float | None:
    return round(part / total, 4) if total else None


def proportion(successes: int, total: int, prefix: str = "") -> Record:
    low, high = wilson(successes, total) if total else (None, None)
    return {
        f"{prefix}accuracy": share(successes, total),
        f"{prefix}ci_low": low,
        f"{prefix}ci_high": high,
    }


def paired(first: Sequence[bool], second: Sequence[bool]) -> Record:
    """Compare two methods on the same tasks.

    The 95% interval is Agresti and Min's, and the p-value is from McNemar's exact test.
    """
    pairs = Counter(zip(first, second, strict=True))
    wins, losses, total = pairs[True, False], pairs[False, True], len(first)
    tail = sum(comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    # Half a task is added to each of the four cells.
    centre = (wins - losses) / (total + 2)
    spread = _Z * sqrt(wins + losses + 1 - centre * (wins - losses)) / (total + 2)
    return {
        "only_first": wins,
        "only_second": losses,
        "total": total,
        "difference": share(wins - losses, total),
        "ci_low": round(max(-1.0, centre - spread), 4),
        "ci_high": round(min(1.0, centre + spread), 4),
        "p_value": float(f"{min(1.0, 2 * tail / 2 ** (wins + losses)):.3g}"),
    }
