"""Labelling by a person: uncertain rows train the classifier, and random ones audit it.

The most confident rows are audited as soon as that is cheap. Further draws, or a later audit of a
better fit, then widen the promise for as long as that costs fewer labels than it saves. An audit is
abandoned when more rounds and a new audit are expected to take fewer labels.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from bureau.jobs.certification.certificate import assessments, leading, record_outcomes
from bureau.jobs.certification.decide import settle
from bureau.jobs.certification.evidence import Assessment, Stage
from bureau.jobs.certification.opening import open_sequential
from bureau.jobs.certification.sequential import claims_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.batches import AUDIT, CONFLICT, DROPPED, Batch
from bureau.jobs.learning.forecast import Forecast, Option, cheapest, ranked, usual_bias
from bureau.jobs.learning.recheck import RECHECK, affected
from bureau.jobs.learning.results import Results
from bureau.jobs.learning.selection import select
from bureau.jobs.learning.timing import early_audit, last_audit, stages_of
from bureau.jobs.learning.widening import Prospect, Widening

_ONE_IN, _REACH = 12, 0.6  # One row in _ONE_IN is taken from across the top _REACH of the ranking.
_FIRST_SAMPLE = 90  # Half of each batch is random until the random sample has this many rows.
_CAUTION = 1.3  # An audit is abandoned only if the alternative looks this much cheaper.
_QUICK_GAIN = 0.3  # A promise is widened at once while each draw gains this many rows.
_LEAST_BATCH = 10
# The fewest draws before an audit may be abandoned. The first number applies if their error rate
# exceeds what the claim allows, and the second otherwise.
_LEAST_TO_JUDGE = (30, 130)
_MOST_DELETED = 0.02  # A deleted row cannot be labelled, so its draw counts as an error.


@dataclass
class _Round:
    results: Results
    store: Store
    size: int
    annotator: str = ""

    @cached_property
    def _assessments(self) -> list[Assessment]:
        found = assessments(self.results, self.store)
        record_outcomes(self.store, found, claims_of(self.results.job))
        return found

    @cached_property
    def _out(self) -> set[str]:
        return self.store.rows_out(self.annotator)

    @cached_property
    def _copies(self) -> Counter[str]:
        return Counter(self.results.unlabelled(self.store))

    @cached_property
    def _has_promise(self) -> bool:
        return any(each.certificate for each in self._assessments)

    @cached_property
    def _secured(self) -> tuple[Assessment, Stage] | None:
        found = [(each, stage) for each in self._assessments if (stage := each.secured)]
        return max(found, key=lambda each: each[1].rows, default=None)

    @cached_property
    def _kept(self) -> list[str]:
        """Return the rows that an audit has secured, in its order. They need no labels."""
        if not self._secured:
            return []
        (found, stage), copies = self._secured, self._copies
        drawn = {identifier for each in found.stages for identifier, _ in each.draws}
        rows = (each for each in found.audit.order_of(stage.number) if each not in drawn)
        return [each for each in rows if 0 < copies[each] <= found.audit.rows[each].rows]

    def _batch(self, ids: list[str], drawn: str, left: int | None, audit: str = "") -> Batch:
        free = islice((each for each in dict.fromkeys(ids) if each not in self._out), self.size)
        return Batch(list(free), drawn, left, audit=audit, in_rounds=not self._has_promise)

    def _random_rows(self) -> list[str]:
        """Return the next rows of the file's random sample. A frequent text comes early in it."""
        rows = dict.fromkeys(self.results.random_order)
        return [each for each in rows if each in self._copies and each not in self._out]

    def _uncertain(self, ids: list[str], wanted: int, left: int) -> Batch:
        """Return the most useful texts to label, plus a few that show the others' error rate."""
        results, size = self.results, min(self.size, wanted)
        order = ranked(results, sorted({*ids} - self._out), self._copies)
        order.sort(key=lambda each: results.prediction(each).is_eligible)
        has_audit = self._kept or self._has_promise
        is_small = not has_audit and len(results.random_sample(self.store)) < _FIRST_SAMPLE
        if is_small or not (has_audit or results.job.strictest):
            one_in = 2 if is_small and not results.job.recall else _ONE_IN
            further = self._random_rows()[: size // one_in]
        else:
            steps = np.linspace(0, 1, size // _ONE_IN + 2)[1:-1] ** 2 * _REACH * len(order)
            further = list(dict.fromkeys(order[n] for n in steps.astype(int))) if order else []
        places = {each: n for n, each in enumerate(order) if each not in further}
        vectors = None if results.job.recall else results.vectors(places)
        chosen = [*select(places, size - len(further), places, vectors=vectors), *further]
        return self._batch(chosen, "review" if self._has_promise else "doubt", left)

    def _for_review(self) -> Batch:
        results, job = self.results, self.results.job
        wanted = ("review", "likely") if job.strictest else ("review",)
        found = {x["id"] for x in settle(results, self.store).verdicts if x["status"] in wanted}
        ids = [each for each in self._copies if each in found]
        return replace(self._uncertain(ids, len(ids), len(ids)), drawn="review")

    @cached_property
    def _widening(self) -> Widening | None:
        """Return the latest sequential audit that is open to more draws."""
        for found in self._assessments:
            audit = self.store.audits[found.audit.id]
            if audit.kind != "sequential" or audit.outcome in ("failed", "dropped"):
                continue
            deleted = len(audit.rows.keys() - self.results.first_rows.keys())
            if found.secured or deleted <= _MOST_DELETED * len(audit.rows):
                widening = Widening(self.results, self.store, found)
                if found.secured or not self._is_hopeless(widening):
                    return widening
            elif audit.outcome:
                continue
            is_begun = any(each.audit == audit.id for each in self.store.history)
            outcome = "failed" if is_begun else "dropped"
            self.store.add({"event": "outcome", "audit": audit.id, "outcome": outcome})
        return None

    def _is_hopeless(self, widening: Widening) -> bool:
        """Return whether more training and a new audit of the same rows would be much cheaper."""
        found = widening.assessment
        rows = [each for each in found.audit.order if each in self._copies]
        is_answered = self._copies.keys().isdisjoint(identifier for identifier, _ in found.draws)
        tests = found.audit.tests[found.stage]
        is_near = all(
            x.errors * test.rows <= x.drawn * x.claim.budget(test.rows, test.found)
            for x in found.findings
            for test in [tests[x.claim.label]]
        )
        if rows and (len(found.draws) < _LEAST_TO_JUDGE[is_near] or not is_answered):
            return False
        best = widening.best
        bias = [max(1, each) * usual_bias(self.store) for each in best.surprise]
        again = cheapest(Forecast(self.results, self.store, rows).options(bias=bias))
        return (
            best.accepted <= len(self._kept) or _CAUTION * again.labels < len(rows) - best.accepted
        )

    def _draws(self, widening: Widening, prospects: list[Prospect], goal: Prospect) -> Batch:
        """Return draws towards the goal, for narrow stages first so that those pass early."""
        on_the_way = (x for x in prospects if x.stage < goal.stage and len(x.draws) >= self.size)
        step = next(on_the_way, goal)
        rows = widening.open_rows(step.stage)[: max(len(goal.draws), _LEAST_BATCH)]
        left = len(self._copies) - widening.best.accepted
        return self._batch(rows, AUDIT, max(left, len(goal.draws)), widening.assessment.audit.id)

    def _urgent_draws(self) -> Batch | None:
        """Return an audit's next draws, if it has secured nothing yet or they would gain much."""
        if not (widening := self._widening):
            return None
        # With an overall accuracy, the narrow stages hold only once the other rows are labelled.
        is_for_now = not self.results.job.overall or len(widening.assessment.stages) == 1
        prospects = widening.prospects(is_for_now)
        best = leading(self._assessments)
        covered = best.certificate.covered.total() if best and best.certificate else 0
        covered = covered if is_for_now else len(self._kept)
        goal = max(prospects, key=lambda x: x.accepted - _QUICK_GAIN * len(x.draws))
        if goal.draws and goal.accepted - covered >= _QUICK_GAIN * len(goal.draws):
            return self._draws(widening, prospects, goal)
        if not widening.assessment.secured and widening.best.draws:
            return self._draws(widening, widening.prospects(), widening.best)
        return None

    def _open(self, forecast: Forecast, option: Option, thresholds: list[float]) -> Batch:
        if self.results.plan["training_key"] != self.store.training_key():
            return Batch(left=option.labels, needs_refit=True)
        if self._secured:
            # If a narrow stage was drawn further, the rest of the order is not random until the
            # gaps are filled.
            audit = self._secured[0].audit
            answered = (
                audit.places.get(x.id, 0) for x in self.store.labels() if x.audit == audit.id
            )
            end = max(answered, default=0)
            if gap := [each for each in self._kept if audit.places[each] < end]:
                return self._batch(gap, AUDIT, option.labels, audit.id)
        open_sequential(
            self.results,
            self.store,
            forecast.rows[: option.size],
            thresholds,
            option.shares_wrong,
            self._kept,
        )
        return _Round(self.results, self.store, self.size, self.annotator).next_batch()

    def _towards_a_promise(self) -> Batch:
        """Return the next batch of the cheaper plan: a new audit, or continuing the last one."""
        results, widening, kept = self.results, self._widening, {*self._kept}
        free = [i for i in results.eligible(self.store) if i in kept or i not in self._out]
        forecast = Forecast(results, self.store, free, kept)
        if not kept and not widening and (early := early_audit(results, self.store, forecast)):
            return self._open(forecast, *early)
        new = last_audit(results, forecast)
        others = [i for i in self._copies if i not in kept and i not in self._out]
        accepted = max(len(self._kept), widening.best.accepted if widening else 0)
        margin = (_CAUTION - 1) * new.draws + _LEAST_BATCH if kept else 0
        if new.accepted > accepted + margin:
            chosen = {*forecast.rows[: new.size]}
            outside = [each for each in others if each not in chosen]
            if len(outside) > _LEAST_BATCH or not all(
                results.prediction(i).is_eligible for i in outside
            ):
                return self._uncertain(
                    others, max(len(outside), _LEAST_BATCH), len(outside) + new.draws
                )
            return self._open(forecast, *stages_of(results, forecast))
        draws = widening.best.draws if widening else []
        if widening and draws and accepted > len(self._kept) + _QUICK_GAIN * len(draws):
            chosen = {*widening.open_rows(widening.best.stage)}
            left = len(others := [each for each in others if each not in chosen])
            if not others:
                return self._draws(widening, widening.prospects(), widening.best)
            return self._uncertain(others, left, left + len(draws))
        return self._uncertain(others, len(others), len(others))

    def _after_a_test_of_gold(self) -> Batch | None:
        """Return the rows for review, unless rows that joined the file later are worth an audit."""
        best = leading(self._assessments)
        if not best or not best.certificate or best.audit.kind == "sequential":
            return None
        eligible = self.results.eligible(self.store)
        if added := {*eligible} - best.audit.rows.keys():
            cost = cheapest(Forecast(self.results, self.store, eligible).options())
            if cost.labels < len(added):
                return None
        return self._for_review()

    def to_settle(self) -> Batch | None:
        """Return the rows whose labels conflict, were dropped, or may belong to a new label."""
        results, store = self.results, self.store
        # A conflict that the person has skipped since is not asked about again.
        conflicts = [i for i in store.settled.conflicts if store.standing(i)[-1].label]
        for drawn, ids in ((CONFLICT, conflicts), (DROPPED, list(store.orphans()))):
            if ids := [i for i in ids if i in results.first_rows and i not in self._out]:
                return replace(self._batch(ids, drawn, len(ids)), in_rounds=False)
        ids = [each for each in affected(results, store) if each not in self._out]
        return replace(self._batch(ids, RECHECK, len(ids)), in_rounds=False) if ids else None

    def next_batch(self) -> Batch:
        results = self.results
        is_fresh = results.plan["training_key"] == self.store.training_key()
        if batch := self._after_a_test_of_gold() or self._urgent_draws():
            return batch
        if not self._copies:
            return Batch(needs_refit=not is_fresh)
        if not self._kept and (not results.plan["scale"] or results.plan["learned"] != "answers"):
            return self._batch(self._random_rows(), "random", None)
        if claims_of(results.job):
            return self._towards_a_promise()
        batch = self._for_review()
        return batch if batch.ids or is_fresh else Batch(needs_refit=True)

    def review_audits(self) -> None:
        _ = self._widening


def review_audits(results: Results, store: Store) -> None:
    """Record each audit's outcome, and close one that is not worth continuing."""
    _Round(results, store, 1).review_audits()


def next_batch(results: Results, store: Store, size: int, annotator: str = "") -> Batch:
    """Return the rows to label next. Audits are opened and closed in the store as they are due."""
    this_round = _Round(results, store, size, annotator)
    return this_round.to_settle() or this_round.next_batch()


def batch_after_settling(results: Results, store: Store) -> Batch:
    """Return the batch that would follow the rows that need a decision. Nothing is stored."""
    return _Round(results, Store(results.job, store.events), 1).next_batch()
