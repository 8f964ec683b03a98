"""Assessing a sequential audit, by finding the widest stage whose draws support every claim.

The stages are tested in a fixed sequence, from the narrowest, so they need no correction for their
number. The theorem covers a stage's rows together with its draws, and each stage's test is also
exact for the undrawn rows alone.

The fixed sequence holds only for the bounds that the audit set out to show. A tighter bound, as is
needed after many corrections or for a higher target, must pass a stricter test that holds in all
stages at once. For that test, the stages share a tenth of the audit's risk. The module `sequential`
explains the test within one stage.
"""

from collections import Counter
from dataclasses import replace

from bureau.jobs.certification.evidence import (
    Assessment,
    Certificate,
    Evidence,
    Failure,
    Finding,
    Stage,
)
from bureau.jobs.certification.sequential import Claim, reserve_of


class _Stages:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._audit = evidence, evidence.audit
        audit, store, settled = evidence.audit, evidence.store, evidence.store.settled
        answered = {each.id for each in store.labels() if each.audit == audit.id}
        closed = {*evidence.labels, *settled.labels, *settled.skipped, *settled.conflicts}
        closed, out = closed - evidence.only_confirmed, store.rows_out()
        self._ids = [audit.drawn(stage, answered, closed, out) for stage in audit.stages]
        drawn = Counter({i: audit.rows[i].rows for ids in self._ids for i in ids})
        unlabelled = evidence.results.unlabelled(store)
        self._unlabelled, self._covered = len(unlabelled), audit.covered(unlabelled, drawn)
        self._rows = audit.totals(self._covered)
        self._known = {c: evidence.known_errors(c, self._covered) for c in evidence.claims}
        self._known_totals = {claim: audit.totals(each) for claim, each in self._known.items()}
        self._reached = 0  # The number of stages that have passed their planned test.

    def _stage(self, number: int) -> Stage:
        evidence = self._evidence
        draws = [(each, evidence.label_of(each)) for each in self._ids[number]]
        errors = {c: [evidence.is_error(c, *each) for each in draws] for c in evidence.claims}
        return Stage(number, draws, errors, int(self._rows[number]))

    def _passes_its_own_test(self, stage: Stage) -> bool:
        tests = self._audit.tests[stage.number]
        return all(
            test.shows_fewer(test.claim.allowed(test.rows, test.found) + 1, errors)
            for claim, errors in stage.errors.items()
            for test in [tests[claim.label]]
        )

    def _shows(self, stage: Stage, claim: Claim, found: float) -> bool:
        """Return whether a stage's unlabelled rows meet the claim, given `found` labelled rows."""
        audit, test = self._audit, self._audit.tests[stage.number][claim.label]
        ids, errors = {*self._ids[stage.number]}, stage.errors[claim]
        drawn = sum(audit.rows[each].rows for each in ids)
        # Covered rows that were labelled or deleted without being drawn use up the reserve.
        rest = max(0, test.rows - drawn - min(audit.reserve, reserve_of(test.rows)))
        rows = min(stage.rows, rest)
        allowed = claim.allowed(rows, found + (stage.rows - rows) * (claim.label is None))
        if stage.rows <= allowed:
            return stage.rows > 0
        most = self._known_totals[claim][stage.number] + allowed
        if not test.shows_fewer(most + 1, errors):
            return False
        if stage.number == audit.stages[-1]:
            is_in_sequence = stage.number <= self._reached
        else:
            planned = sum(map(self._known[claim].__getitem__, ids))
            planned += test.claim.allowed(rest, test.found + drawn)
            is_in_sequence = stage.number < self._reached and most >= planned
        return is_in_sequence or replace(test, risk=audit.simultaneous_risk).shows_fewer(
            most + 1, errors
        )

    def _judged(self, stage: Stage) -> Stage:
        found, others = self._evidence.found, self._unlabelled - stage.rows
        shown = {claim: self._shows(stage, claim, found[claim.label]) for claim in stage.errors}
        is_secured = all(
            is_shown or (claim.overall and self._shows(stage, claim, found[None] + others))
            for claim, is_shown in shown.items()
        )
        return replace(stage, is_shown=all(shown.values()), is_secured=is_secured)

    def _is_refuted(self, stage: Stage) -> bool:
        tests = self._audit.tests[stage.number]
        return any(
            tests[claim.label].shows_fewer(self._known_totals[claim][stage.number], errors)
            for claim, errors in stage.errors.items()
        )

    def _finding(self, stage: Stage, claim: Claim) -> Finding:
        errors, found = stage.errors[claim], self._evidence.found[claim.label]
        bound = self._audit.tests[stage.number][claim.label].upper_bound(errors)
        most = min(bound - self._known_totals[claim][stage.number], stage.rows)
        if claim.label is None:
            whole = stage.rows if claim.share else stage.rows + found
        else:
            whole = found + int(most)
        return Finding(claim, len(errors), sum(errors), 1 - most / max(1, whole))

    def assessment(self) -> Assessment:
        audit = self._audit
        stages = list(map(self._stage, audit.stages))
        while self._reached < len(stages) and self._passes_its_own_test(stages[self._reached]):
            self._reached += 1
        is_refuted = any(map(self._is_refuted, stages[: max(1, self._reached)]))
        stages = stages if is_refuted else list(map(self._judged, stages))
        chosen = max(stages, key=lambda x: (x.is_shown, x.is_secured, x.is_secured * x.number))
        findings = [self._finding(chosen, claim) for claim in chosen.errors]
        found = Assessment(audit, chosen.draws, findings, stages=stages, stage=chosen.number)
        if not chosen.is_shown:
            has_passed = audit.outcome in ("passed", "partly") and audit.makes([*chosen.errors])
            failure: Failure = "lapsed" if has_passed else "not shown"
            return replace(found, failure="refuted" if is_refuted else failure)
        covered = {i: n for i, n in self._covered.items() if audit.stage_of[i] <= chosen.number}
        threshold = audit.thresholds[chosen.number] if chosen is not stages[-1] else 0
        return replace(found, certificate=Certificate(audit, Counter(covered), threshold))


def assess_stages(evidence: Evidence) -> Assessment:
    return _Stages(evidence).assessment()
