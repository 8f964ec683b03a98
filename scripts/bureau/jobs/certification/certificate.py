"""The certificate, which is a pure function of the store and the current rows.

An audit bounds the errors among its frozen rows. A later label takes its row out of the covered
ones, and a known error out of the bound, so nothing is assumed about which rows people correct.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from bureau.jobs.certification import guarantee
from bureau.jobs.certification.audit import RISK, Audit
from bureau.jobs.certification.evidence import (
    Assessment,
    Certificate,
    Draw,
    Evidence,
    Failure,
    Finding,
)
from bureau.jobs.certification.sequential import Claim, claims_of
from bureau.jobs.certification.stages import assess_stages
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results


class _HeldOut(Evidence):
    """The assessment of an audit whose draws are the test rows of --gold."""

    def _recall(self, claim: Claim, draws: list[Draw]) -> tuple[float, Finding]:
        """Return the lowest confidence at which few enough rows of the label are missed."""
        rows = self.audit.rows
        missed = [rows[i].confidence for i, g in draws if i in rows and self.is_error(claim, i, g)]
        blank = sum(g is None and i in rows and self.is_error(claim, i, g) for i, g in draws)
        count = blank + sum(claim.label in self.kind.labels_in(label) for _, label in draws)
        risk = self.audit.risk / len(self.audit.claims)
        least = guarantee.recall_threshold(np.array(missed), count, claim.share, risk)
        return least, Finding(claim, count, sum(each >= least for each in missed))

    def _accuracy_tests(
        self, claim: Claim, drawn: Counter[str], wrong: Counter[str]
    ) -> list[guarantee.Test]:
        rows = [(i, copy) for i, each in self.audit.rows.items() for copy in range(each.rows)]
        return guarantee.certify(
            np.array([self.audit.rows[i].confidence for i, _ in rows]),
            np.array([copy < drawn[i] for i, copy in rows], bool),
            np.array([copy < wrong[i] for i, copy in rows], bool),
            self.audit.thresholds,
            claim,
            self.audit.risk / len(self.audit.claims),
            self.audit.found[0] if self.audit.found else 0,
        )

    def _at_least(self, threshold: float, counts: Counter[str]) -> Counter[str]:
        rows = self.audit.rows
        return Counter({i: n for i, n in counts.items() if rows[i].confidence >= threshold})

    def assessment(self) -> Assessment:
        audit = self.audit
        wanted = next((claim for claim in self.claims if claim.label is None), None)
        draws = [(identifier, self.label_of(identifier, copy)) for identifier, copy in audit.draws]
        drawn = Counter(identifier for identifier, _ in draws)
        covered = audit.covered(self.results.unlabelled(self.store), drawn)
        recalls = [self._recall(claim, draws) for claim in audit.claims if claim.label is not None]
        least, findings = max((each for each, _ in recalls), default=0), [f for _, f in recalls]
        failure: Failure = "" if np.isfinite(least) else "not shown"
        if wanted and not failure:
            own = next(claim for claim in audit.claims if claim.label is None)
            wrong = Counter(i for i, g in draws if i in audit.rows and self.is_error(own, i, g))
            known = self.known_errors(own, covered) | wrong
            tests = self._accuracy_tests(own, drawn, wrong)
            failure, chosen = "not shown", tests[0] if tests else guarantee.Test(0, 0, 0, 0, None)
            for test in tests:
                if test.bound is None or test.threshold < least:
                    break
                rows = self._at_least(test.threshold, covered).total()
                most = min(rows, test.bound - self._at_least(test.threshold, known).total())
                if most < 0:
                    failure = "refuted"
                    break
                if most <= wanted.allowed(rows, self.found[None]):
                    failure, chosen = "", test
                elif failure and wanted.share <= own.share and wanted.overall <= own.overall:
                    failure = "lapsed"
            least = max(least, chosen.threshold)
            shown = guarantee.lower_bound(chosen.sampled - chosen.errors, chosen.sampled, RISK)
            findings.insert(0, Finding(wanted, chosen.sampled, chosen.errors, shown))
        failure = failure or self._later_failure(least, covered)
        certificate = None if failure else Certificate(audit, self._at_least(least, covered), least)
        return Assessment(audit, draws, findings, failure, certificate)

    def _later_failure(self, threshold: float, covered: Counter[str]) -> Failure:
        """Return why a recall, or a gold column's promise, has failed since its test, if so."""
        rows = self.audit.rows
        for claim in (each for each in self.claims if each.label is not None):
            # The recall is a share of the label's rows, and deleted rows may have been those found.
            if rows.keys() - self.results.first_rows.keys() - dict(self.audit.draws).keys():
                return "lapsed"
            has_it = (i for i in covered if claim.label in self.kind.labels_in(rows[i].answer))
            found = self.found[claim.label] + sum(map(covered.__getitem__, has_it))
            missed = self._at_least(threshold, self.known_errors(claim, covered)).total()
            if missed > claim.allowed(0, found):
                return "refuted"
        return "new kinds" if self.audit.kind == "column" and self.results.has_new_kinds else ""


def applies(audit: Audit, results: Results, store: Store) -> bool:
    """Return whether the audit is about this job's rows, question, labels and types of claim."""
    job, made = results.job, {claim.label: claim.share for claim in audit.claims}
    kind, options = job.answer_type, results.plan["shared"]["options"]
    # A label that was added during the audit was available when its draws were labelled.
    added = kind.label_counts(each.label for each in store.history if each.audit)
    if job.labels:
        is_relabelled = not {*audit.named} <= {*job.labels} <= {*audit.options, *added}
    else:
        is_relabelled = not {*audit.options} <= {
            *options,
            *kind.label_counts(results.gold.values()),
        }
    is_sequential = audit.kind == "sequential"
    return (
        audit.question == job.question_key
        and not is_relabelled
        and store.renaming.dropped.keys().isdisjoint(audit.options)
        and not (is_sequential and audit.outcome == "dropped")
        and not audit.rows.keys().isdisjoint(results.first_rows)
        and all(
            claim.label in made
            and (is_sequential or not claim.label or claim.share <= made[claim.label])
            for claim in claims_of(job)
        )
    )


def assess(results: Results, store: Store, audit: Audit) -> Assessment:
    if audit.kind == "sequential":
        found = assess_stages(Evidence(results, store, audit))
    else:
        found = _HeldOut(results, store, audit).assessment()
    # A promise that covers no row is true, but useless.
    if found.certificate and not found.certificate.covered:
        return replace(found, failure="lapsed", certificate=None)
    return found


def assessments(results: Results, store: Store) -> list[Assessment]:
    """Return the assessment of each audit that applies, the latest first."""
    if not claims_of(results.job) or not results.plan["is_whole"]:
        return []
    audits = [each for each in store.audits.values() if applies(each, results, store)]
    return [assess(results, store, each) for each in reversed(audits)]


def leading(found: list[Assessment]) -> Assessment | None:
    """Return the assessment with the widest certificate, or else the latest one.

    Any of them may be chosen, because they share one risk and so all hold together.
    """
    return max(
        found, key=lambda x: x.certificate.covered.total() if x.certificate else -1, default=None
    )


def record_outcomes(store: Store, found: list[Assessment], claims: list[Claim]) -> None:
    """Record which audits have passed and failed, since that determines the remaining risk."""
    for each in found:
        audit, outcome = each.audit, each.audit.outcome
        is_tested = audit.kind != "sequential" and audit.makes(claims)
        if each.failure == "refuted" or (each.failure == "not shown" and is_tested):
            outcome = outcome if outcome == "dropped" else "failed"
        elif each.certificate and audit.makes(claims):
            is_whole = all(x.confidence >= each.certificate.threshold for x in audit.rows.values())
            outcome = "passed" if is_whole or (outcome == "passed" and each.stages) else "partly"
        if outcome != audit.outcome:
            store.add({"event": "outcome", "audit": audit.id, "outcome": outcome})
