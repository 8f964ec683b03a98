"""Estimating what more draws would gain in an audit that has begun."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from bureau.jobs.certification.evidence import Assessment, Stage
from bureau.jobs.certification.sequential import Claim
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results

# The weight of the forecast from the confidences, as a prior for an audit's findings.
_PRIOR_ERRORS, _PRIOR_DRAWS = 2, 20
_OPTIMISM = 0.6  # In standard errors.


@dataclass(frozen=True)
class Prospect:
    """An estimate of what it would take for one stage to pass."""

    stage: int
    draws: list[str]  # The texts that are still to be labelled for it.
    accepted: int
    surprise: list[float]  # For each claim, the expected error rate divided by the first estimate.


class Widening:
    def __init__(self, results: Results, store: Store, assessment: Assessment) -> None:
        self.assessment, self._audit = assessment, assessment.audit
        self._unlabelled, self._found = Counter(results.unlabelled(store)), results.found(store)
        self._unlabelled.update(store.only_confirmed() & results.first_rows.keys())

    def open_rows(self, stage: int) -> list[str]:
        """Return a stage's unlabelled texts, in the order of its draws."""
        return [x for x in dict.fromkeys(self._audit.order_of(stage)) if x in self._unlabelled]

    def _share_wrong(self, stage: Stage, claim: Claim) -> float:
        """Return the share of errors to expect in a stage, given the draws of all stages."""
        audit, errors = self._audit, stage.errors[claim]
        expected = audit.tests[stage.number][claim.label].expected
        sample = max(self.assessment.stages, key=lambda each: (len(each.draws), -each.number))
        theirs, seen = audit.tests[sample.number][claim.label].expected, sample.errors[claim]
        surprise = (sum(seen) + _PRIOR_ERRORS) / (theirs * len(seen) + _PRIOR_ERRORS)
        # Unexpected errors among the most confident rows are partly label noise, which does not
        # grow in the less confident rows. So only a part of the excess is carried over.
        share = expected + (surprise - 1) * min(expected, (expected * theirs) ** 0.5)
        # A few errors say little, and giving up too soon costs more than a few extra draws.
        share *= 1 - _OPTIMISM / (sum(seen) + _PRIOR_ERRORS) ** 0.5
        # If the confidences predicted almost no errors, no factor can explain the observed ones.
        return min(1, max(share, (sum(errors) - _PRIOR_ERRORS) / (len(errors) + _PRIOR_DRAWS)))

    def _prospect(self, stage: Stage, is_for_now: bool) -> Prospect:
        audit, left, surprise = self._audit, 1, []
        for claim, errors in stage.errors.items():
            test, share = audit.tests[stage.number][claim.label], self._share_wrong(stage, claim)
            surprise.append(share / max(test.expected, 1e-4))
            if is_for_now and claim.overall:
                test = replace(test, found=self._found[None] - len(errors))
            if stage.number != audit.stages[-1] and claim != test.claim:
                test = replace(test, risk=audit.simultaneous_risk)
            left = max(left, test.draws_left(share, sum(errors), len(errors), claim))
        if stage.is_shown if is_for_now else stage.is_secured:
            return Prospect(stage.number, [], stage.rows, surprise)
        needed = {*islice(audit.order_of(stage.number), len(stage.draws) + left)}
        open_rows = self.open_rows(stage.number)
        draws = open_rows[: max(1, len(needed & self._unlabelled.keys()))]
        rows = sum(min(self._unlabelled[each], audit.rows[each].rows) for each in draws)
        return Prospect(stage.number, draws, max(0, stage.rows - rows), surprise)

    def prospects(self, is_for_now: bool = False) -> list[Prospect]:
        """Return a prospect for each stage, except those narrower than a stage that has passed.

        A prospect `is_for_now` if its promise must hold before the other rows are labelled.
        """
        stages = self.assessment.stages
        done = (x.number for x in stages if (x.is_shown if is_for_now else x.is_secured))
        return [self._prospect(each, is_for_now) for each in stages[max(done, default=0) :]]

    @cached_property
    def best(self) -> Prospect:
        """Return the prospect that would leave the most rows accepted in the end."""
        return max(self.prospects(), key=lambda each: each.accepted)
