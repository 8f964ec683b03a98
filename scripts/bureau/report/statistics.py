"""Intervals for a proportion."""

from math import sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(successes: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval."""
    centre = successes + _Z**2 / 2
    spread = _Z * sqrt(successes * (total - successes) / total + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (total + _Z**2) for sign in (-1, 1))
    return round(max(0.0, low), 4), round(min(1.0, high), 4)


def share(part: int, total: int) -> float | None:
    return round(part / total, 4) if total else None
