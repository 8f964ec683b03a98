"""A test of how many errors some rows hold, which stays valid however long rows are drawn.

Its evidence is the likelihood of the draws under a mixture of low error counts, over that under
the count to be ruled out. If that count is the true one, the ratio is a supermartingale, and so
ever reaches 1 / risk with a chance of at most the risk. docs/labelling.md has the argument.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from bureau.jobs.spec import Job

# The mixture's error counts: most near the count expected, and some in case that is far off.
_OF_EXPECTED, _OF_ALLOWED = np.linspace(0.3, 1.7, 15), np.linspace(0, 0.7, 5)
_MOST_OF_ALLOWED = 0.85
_FORECAST_POINTS = 120
_RESERVE = 20


@dataclass(frozen=True)
class Claim:
    """That `share` of the accepted rows are right, or of the rows with `label` are not missed."""

    share: float
    label: str | None = None

    def allowed(self, rows: Any, found: Any) -> Any:
        """The most errors in `rows` accepted ones, beside `found` labelled with the label."""
        base = rows if self.label is None else found / self.share
        return np.floor((1 - self.share) * base + 1e-9)


def reserve_of(rows: int) -> int:
    """Return how many accepted rows a person can confirm before a new promise may lapse.

    Confirming a right answer leaves the same errors among fewer rows, so a promise needs room.
    """
    return min(_RESERVE, rows // 10)


def claims_of(job: Job) -> list[Claim]:
    recalls = [Claim(share, label) for label, share in sorted(job.recall.items())]
    return [Claim(job.target)] * bool(job.target) + recalls


def _log_likelihood(rows: int, errors: Any, wrong: Any, right: Any) -> Any:
    """Of one sequence of draws, but for a factor that does not depend on `errors`."""
    total, is_possible = 0, True
    for held, drawn in ((errors, wrong), (rows - errors, right)):
        is_possible = is_possible & (held - drawn > -1)
        total = (
            total + gammaln(np.maximum(held, 0) + 1) - gammaln(np.maximum(held - drawn, -0.9) + 1)
        )
    return np.where(is_possible, total, -np.inf)


@dataclass(frozen=True)
class Sequential:
    """All that is fixed before the first draw."""

    claim: Claim
    rows: int
    found: float
    risk: float
    expected: float  # The share of errors. A bad guess costs draws, and no validity.

    def rules_out(self, errors: Any, wrong: Any, drawn: Any) -> Any:
        """Whether `wrong` of `drawn` show that the rows hold fewer than `errors`."""
        allowed = min(self.rows, self.claim.allowed(self.rows, self.found))
        near = np.minimum(_OF_EXPECTED * self.expected * self.rows, _MOST_OF_ALLOWED * allowed)
        counts = np.r_[near, _OF_ALLOWED * allowed].round()[:, None]
        each = _log_likelihood(self.rows, counts, wrong, drawn - wrong)
        mixed = np.logaddexp.reduce(each, axis=0) - math.log(len(counts))
        null = _log_likelihood(self.rows, errors, wrong, drawn - wrong)
        # Past the likeliest count the likelihood falls, so every higher count is ruled out too.
        is_above = errors * drawn >= wrong * (self.rows + 1)
        return is_above & (null + math.log(1 / self.risk) <= mixed)

    def upper_bound(self, errors: list[bool]) -> int:
        """Return the most errors that all of the rows can hold, given whether each draw was one."""
        wrong, drawn = np.cumsum(errors), np.arange(1, len(errors) + 1)
        counts = range(1, self.rows + 1)
        return bisect_left(counts, True, key=lambda n: bool(self.rules_out(n, wrong, drawn).any()))

    def draws_left(
        self, share_wrong: float, wrong: int = 0, drawn: int = 0, claim: Claim | None = None
    ) -> int:
        """Return the draws until the test passes, if this share of them are errors."""
        if drawn >= self.rows:
            return 0
        more = np.unique(np.geomspace(1, self.rows - drawn, _FORECAST_POINTS).round())
        seen = wrong + share_wrong * more
        rest = np.maximum(0, self.rows - drawn - more - reserve_of(self.rows))
        allowed = (claim or self.claim).allowed(rest, self.found + seen)
        passes = self.rules_out(seen + allowed + 1, seen, drawn + more)
        return int(more[passes.argmax()] if passes.any() else more[-1])
