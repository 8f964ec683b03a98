"""A sequential test of how many errors some rows contain, which is valid whenever it is stopped.

Rows are drawn without replacement. After each draw, the test asks for each count E whether the rows
contain fewer than E errors. Its evidence is the likelihood of the draws under a mixture of low
error counts, fixed beforehand, divided by their likelihood under E. If E is the true count, this
ratio is a supermartingale, so by Ville's inequality the probability that it ever reaches 1 / risk
is at most the risk. This is a confidence sequence for sampling without replacement, of the kind
that Waudby-Smith and Ramdas describe.

A promise holds once the bound, less the known errors, is within what the claim allows for the
remaining rows. For a recall, an error is a row that has the label and was predicted otherwise.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from bureau.files.records import Record
from bureau.jobs.spec import Job

# Most of a mixture's error counts are near the expected one, capped at a share of the allowed
# count. The rest are spread out, in case the expectation is far off. A narrow mixture passes
# sooner, unless the truth is close to the claim.
_MIXTURES = {
    "wide": (np.linspace(0.3, 1.7, 15), 0.85, np.linspace(0, 0.7, 5)),
    "narrow": (np.linspace(0.6, 1.3, 15), 0.65, np.linspace(0.3, 0.6, 5)),
}
_FORECAST_POINTS = 120
_RESERVE = 20


@dataclass(frozen=True)
class Claim:
    """What is promised: an accuracy or, with a `label`, the recall of that label.

    An accuracy has a `share` for the accepted rows, an `overall` share for those and the labelled
    rows together, or both. A share of 0 promises nothing.
    """

    share: float
    label: str | None = None
    overall: float = 0

    def budget(self, rows: Any, found: Any) -> Any:
        """Return how many errors the claim allows among so many accepted rows.

        `found` counts the labelled rows: all of them for an accuracy, and those with the label for
        a recall.
        """
        if self.label is not None:
            return (1 - self.share) * found / self.share
        return np.minimum((1 - self.share) * rows, (1 - self.overall) * (rows + found))

    def allowed(self, rows: Any, found: Any) -> Any:
        return np.floor(self.budget(rows, found) + 1e-9)

    def to_record(self) -> Record:
        overall = {"overall": self.overall} if self.overall else {}
        return {"share": self.share, "label": self.label} | overall


def reserve_of(rows: int) -> int:
    """Return how many accepted rows a person can confirm before a new promise may lapse.

    Confirming a right answer leaves the same errors among fewer rows, so a promise needs a margin.
    """
    return min(_RESERVE, rows // 10)


def mixture_for(claims: list[Claim]) -> str:
    """Return a new audit's mixture, which is wide for a recall, as misses are hard to predict."""
    return "wide" if any(each.label is not None for each in claims) else "narrow"


def claims_of(job: Job) -> list[Claim]:
    recalls = [Claim(share, label) for label, share in sorted(job.recall.items())]
    if not job.target and not job.overall:
        return recalls
    return [Claim(job.target, overall=job.overall), *recalls]


def _log_likelihood(rows: int, errors: Any, wrong: Any, right: Any) -> Any:
    """Return the log-likelihood of a sequence of draws, up to a term independent of `errors`."""
    total, is_possible = 0, True
    for held, drawn in ((errors, wrong), (rows - errors, right)):
        is_possible = is_possible & (held - drawn > -1)
        total = (
            total + gammaln(np.maximum(held, 0) + 1) - gammaln(np.maximum(held - drawn, -0.9) + 1)
        )
    return np.where(is_possible, total, -np.inf)


@dataclass(frozen=True)
class Sequential:
    """A sequential test, with all the parameters that are fixed before the first draw."""

    claim: Claim
    rows: int
    found: float
    risk: float
    expected: float  # The expected error rate. A bad guess costs draws, but not validity.
    mixture: str = "wide"

    def rules_out(self, errors: Any, wrong: Any, drawn: Any) -> Any:
        """Return whether `wrong` errors in `drawn` draws show fewer than `errors` in all."""
        allowed = min(self.rows, self.claim.allowed(self.rows, self.found))
        of_expected, most, of_allowed = _MIXTURES[self.mixture]
        near = np.minimum(of_expected * self.expected * self.rows, most * allowed)
        counts = np.r_[near, of_allowed * allowed].round()[:, None]
        each = _log_likelihood(self.rows, counts, wrong, drawn - wrong)
        mixed = np.logaddexp.reduce(each, axis=0) - math.log(len(counts))
        null = _log_likelihood(self.rows, errors, wrong, drawn - wrong)
        # Past the likeliest count the likelihood falls, so every higher count is ruled out too.
        is_above = errors * drawn >= wrong * (self.rows + 1)
        return is_above & (null + math.log(1 / self.risk) <= mixed)

    def shows_fewer(self, count: float, errors: Sequence[bool]) -> bool:
        """Return whether the rows hold fewer errors than `count`, given which draws were errors."""
        if count > self.rows:
            return True
        return bool(self.rules_out(count, np.cumsum(errors), np.arange(1, len(errors) + 1)).any())

    def upper_bound(self, errors: Sequence[bool]) -> int:
        """Return the upper bound on the rows' errors, given which draws were errors."""
        return bisect_left(range(1, self.rows + 1), True, key=lambda n: self.shows_fewer(n, errors))

    def draws_left(
        self, share_wrong: float, wrong: int = 0, drawn: int = 0, claim: Claim | None = None
    ) -> int:
        """Return how many more draws the test needs, if this share of them are errors."""
        if drawn >= self.rows:
            return 0
        more = np.unique(np.geomspace(1, self.rows - drawn, _FORECAST_POINTS).round())
        seen, claim = wrong + share_wrong * more, claim or self.claim
        rest = np.maximum(0, self.rows - drawn - more - reserve_of(self.rows))
        found = self.found + (drawn + more if claim.label is None else seen)
        passes = self.rules_out(seen + claim.allowed(rest, found) + 1, seen, drawn + more)
        return int(more[passes.argmax()] if passes.any() else more[-1])
