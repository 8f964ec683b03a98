"""The evidence that the current labels give about an audit, and the types of its results."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.audit import Audit
from bureau.jobs.certification.sequential import Claim, claims_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results

# "not shown": the draws do not support a claim. "refuted": more errors are known than the bound
# allows. "lapsed": too many covered rows were labelled or deleted. "new kinds": the file has gained
# a kind of text that was not sampled.
Failure = Literal["", "not shown", "refuted", "lapsed", "new kinds"]
Draw = tuple[str, Gold | None]  # A drawn text, and its label if it has one.


@dataclass(frozen=True)
class Finding:
    """What an audit's draws say about one claim."""

    claim: Claim
    drawn: int
    errors: int
    shown: float = 0  # The lower confidence bound on the accuracy or the recall.


@dataclass(frozen=True)
class Certificate:
    audit: Audit
    covered: Counter[str]  # How many rows of each text the promise covers.
    threshold: float = 0  # The lowest confidence among them.


@dataclass(frozen=True)
class Stage:
    """The state of one stage of a sequential audit."""

    number: int
    draws: list[Draw]
    errors: dict[Claim, list[bool]]  # Whether each draw was an error.
    rows: int  # The number of rows that are neither labelled nor drawn.
    is_shown: bool = False
    # The stage has passed, or will pass once all other rows are labelled. This differs from
    # `is_shown` only with --overall.
    is_secured: bool = False


@dataclass(frozen=True)
class Assessment:
    audit: Audit
    draws: list[Draw]
    findings: list[Finding] = field(default_factory=list)
    failure: Failure = ""
    certificate: Certificate | None = None
    stages: list[Stage] = field(default_factory=list)
    stage: int = 0  # The stage to which the draws and findings belong.

    @property
    def secured(self) -> Stage | None:
        return next((each for each in reversed(self.stages) if each.is_secured), None)


class Evidence:
    def __init__(self, results: Results, store: Store, audit: Audit) -> None:
        self.results, self.store, self.audit = results, store, audit
        self.kind, self.claims = results.job.answer_type, claims_of(results.job)
        self.labels: dict[str, list[Gold]] = {}
        given = results.given(store)
        for number in sorted(given):
            self.labels.setdefault(results.rows[number]["id"] or "", []).append(given[number])
        self.found = results.found(store)
        # A row that was deleted from the file keeps the label that it had.
        self._former = {(x.id, x.copy): x.label for x in store.history if x.origin == "gold"}
        self._merged_errors, self.only_confirmed = {*audit.merged_errors}, store.only_confirmed()

    def label_of(self, identifier: str, copy: int = 0) -> Gold | None:
        if identifier in self.only_confirmed:
            return None
        if identifier in self.store.settled:
            return self.store.settled.labels.get(identifier)
        if identifier not in self.results.first_rows:
            return self._former.get((identifier, copy))
        labels = self.labels.get(identifier, [])
        return labels[copy] if copy < len(labels) else None

    def is_error(self, claim: Claim, identifier: str, label: Gold | None) -> bool:
        """Return whether a drawn row counts against the claim.

        A row with no label counts against it, because people tend to skip the hard rows.
        """
        answer = self.audit.rows[identifier].answer
        if claim.label is None:
            was_wrong = isinstance(label, str) and (identifier, label) in self._merged_errors
            return label is None or was_wrong or not self.kind.is_right(answer, label)
        has_it = label is None or claim.label in self.kind.labels_in(label)
        return has_it and claim.label not in self.kind.labels_in(answer)

    def known_errors(self, claim: Claim, covered: Counter[str]) -> Counter[str]:
        """Return the errors among the frozen rows that are labelled, and so no longer covered."""
        settled = self.store.settled.labels
        return Counter(
            {
                identifier: self.audit.rows[identifier].rows - covered[identifier]
                for identifier in {*self.labels, *settled} & self.audit.rows.keys()
                for labels in [self.labels.get(identifier) or [settled[identifier]]]
                if all(self.is_error(claim, identifier, each) for each in labels)
            }
        )
