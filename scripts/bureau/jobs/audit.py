"""An audit: random rows of a frozen job, which a person labels until they show its promise."""

import hashlib
from bisect import bisect_left
from collections import Counter
from functools import cached_property

import numpy as np

from bureau.files.records import Record, digest
from bureau.jobs.answer_types import Gold
from bureau.jobs.ledger import Ledger
from bureau.jobs.results import Results
from bureau.jobs.sequential import Claim, Sequential, claims_of


def population_of(results: Results, labels: dict[str, Gold | None]) -> list[str]:
    """The rows that a promise would accept."""
    answers = results.answers
    return sorted(i for i in results.unlabelled() if i not in labels and answers[i]["eligible"])


def answers_key(results: Results, population: list[str]) -> str:
    """An audit holds for these answers and these claims alone."""
    answers = [(each, results.answers[each]["answer"]) for each in population]
    return digest([answers, list(map(vars, claims_of(results.job)))])


class Audit:
    def __init__(self, results: Results, ledger: Ledger) -> None:
        self._results, self._ledger = results, ledger
        self.population = population_of(results, ledger.frozen or {})
        self.is_current = answers_key(results, self.population) == ledger.audit["answers"]
        claims, found = claims_of(results.job), results.label_counts({})
        risk = ledger.audit["risk"] / len(claims or [None])
        self.tests = [
            Sequential(claim, len(self.population), found[claim.label or ""], risk, expected)
            for claim, expected in zip(claims, ledger.audit["shares_wrong"], strict=False)
        ]

    @cached_property
    def order(self) -> list[str]:
        """Of the draws. It depends on a hash alone, and not on how the file is sorted."""
        seed, copies = self._ledger.audit["seed"], Counter(self.population)
        rows = [(each, copy) for each, count in copies.items() for copy in range(count)]
        rows.sort(key=lambda row: hashlib.sha256(f"{seed} {row[0]} {row[1]}".encode()).digest())
        return [each for each, _ in rows]

    @cached_property
    def drawn(self) -> list[str]:
        """The draws up to the last that was answered, and any after it whose text has a label."""
        first = {each: place for place, each in reversed(list(enumerate(self.order)))}
        end = max((first[each] + 1 for each in self._ledger.audited if each in first), default=0)
        while end < len(self.order) and self.order[end] in self._ledger.labels:
            end += 1
        return self.order[:end]

    @cached_property
    def seen(self) -> dict[str, Gold | None]:
        """The label of each text that is no longer accepted. A drawn one may have none."""
        labels = self._ledger.labels
        return dict.fromkeys(self.drawn) | {i: labels[i] for i in self.population if i in labels}

    def _is_error(self, claim: Claim, identifier: str) -> bool:
        """A labeller skips the hard rows, so a row with no label counts against the promise."""
        answer, label = self._results.answers[identifier]["answer"], self.seen[identifier]
        kind = self._results.job.answer_type
        if claim.label is not None:
            has_it = label is None or claim.label in kind.labels_in(label)
            return has_it and claim.label not in kind.labels_in(answer)
        return label is None or not kind.is_right(answer, label)

    def errors(self, claim: Claim) -> list[bool]:
        return [self._is_error(claim, each) for each in self.drawn]

    def _most_errors(self, test: Sequential) -> int:
        """An upper bound on those among the rows that are still accepted."""
        wrong = np.cumsum(self.errors(test.claim))
        drawn = np.arange(1, len(wrong) + 1)
        # A skipped row may be right, so it cannot be counted as an error that is gone.
        labelled = [i for i in self.population if self.seen.get(i) is not None]
        known = sum(self._is_error(test.claim, each) for each in labelled)
        counts = range(known + 1, known + self.accepted() + 1)
        return bisect_left(counts, True, key=lambda n: bool(test.rules_out(n, wrong, drawn).any()))

    def accepted(self) -> int:
        return sum(each not in self.seen for each in self.population)

    def findings(self) -> list[Record]:
        """For each claim: the audit's errors, and the share that it shows so far."""
        found, rest, findings = self._results.label_counts(self._ledger.labels), self.accepted(), []
        for test in self.tests:
            most, have = self._most_errors(test), found[test.claim.label or ""]
            whole = rest if test.claim.label is None else have + most
            passed = bool(most <= test.claim.allowed(rest, have))
            shown = 1 - most / whole if whole else 1.0
            counts = {"drawn": len(self.drawn), "errors": sum(self.errors(test.claim))}
            findings.append(
                vars(test.claim) | counts | {"shown": round(shown, 4), "passed": passed}
            )
        return findings

    def has_passed(self) -> bool:
        return self.is_current and all(each["passed"] for each in self.findings())
