"""An audit freezes some rows with their predictions, and bounds their errors from random draws.

A sequential audit draws its rows one by one, in `bureau label`. The test rows of --gold are an
audit whose draws were made beforehand.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.sequential import Claim, Sequential

RISK = 0.05  # The chance that a promise is false.
SEQUENTIAL_SHARE, HELD_OUT_SHARE = 0.6, 0.8  # An audit takes so much of the risk that is left.
_LEAST_RISK = 1e-9
MARKS = 50  # So many rows are enough to recognise an audit's file.
# An audit passed partly if it covers only its more confident rows, and is dropped if it had no
# chance to pass.
Outcome = Literal["", "passed", "partly", "failed", "dropped"]


class Frozen(NamedTuple):
    """The prediction for one text when the audit began, and how many rows had that text."""

    rows: int
    answer: Gold | None
    confidence: float
    model: str
    evidence: Record


@dataclass(frozen=True)
class Audit:
    id: str
    kind: Literal["sequential", "sample", "column"]
    question: str
    risk: float  # Shared equally by the claims.
    claims: list[Claim]
    key: str  # The same for two audits that make the same test.
    outcome: Outcome = ""
    rows: dict[str, Frozen] = field(default_factory=dict)
    named: list[str] = field(default_factory=list)  # The job's --labels.
    options: list[str] = field(default_factory=list)  # The labels that a prediction could have.
    columns: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)  # Hashes of some rows, read from `columns`.
    # A sequential audit fixes these before its first draw.
    seed: str = ""
    found: list[int] = field(default_factory=list)  # For each claim, the rows with its label.
    shares_wrong: list[float] = field(default_factory=list)
    reserve: int = 0  # The promise must hold after so many accepted rows have been confirmed.
    # An audit of --gold has these.
    draws: list[tuple[str, int]] = field(default_factory=list)  # Each text, and its label's copy.
    thresholds: list[float] = field(default_factory=list)  # In the order of their tests.
    labelled: int = 0  # The job's training and test rows. None count in a run that was stopped.

    @classmethod
    def from_event(cls, event: Record) -> "Audit":
        known = {key: event[key] for key in cls.__annotations__ if key in event}
        known["claims"] = [Claim(*each) for each in event["claims"]]
        known["rows"] = {i: Frozen(*each) for i, each in event.get("rows", {}).items()}
        known["draws"] = list(map(tuple, event.get("draws", [])))
        return cls(**known)

    def to_event(self) -> Record:
        fields = {key: value for key in Audit.__annotations__ if (value := getattr(self, key))}
        claims = [[each.share, each.label] for each in self.claims]
        return {"event": "audit", "risk": self.risk} | fields | {"claims": claims}

    @cached_property
    def size(self) -> int:
        return sum(each.rows for each in self.rows.values())

    @cached_property
    def order(self) -> list[str]:
        """Return a sequential audit's draws. They depend on a hash, and not on the rows' order."""
        rows = [(i, copy) for i, each in self.rows.items() for copy in range(each.rows)]
        rows.sort(
            key=lambda row: hashlib.sha256(f"{self.seed} {row[0]} {row[1]}".encode()).digest()
        )
        return [each for each, _ in rows]

    def drawn(self, answered: Collection[str], labelled: Collection[str]) -> list[str]:
        """Return the draws up to the last answered one, and any after it that are labelled."""
        first = {each: place for place, each in reversed(list(enumerate(self.order)))}
        end = max((first[each] + 1 for each in answered if each in first), default=0)
        while end < len(self.order) and self.order[end] in labelled:
            end += 1
        return self.order[:end]

    @cached_property
    def tests(self) -> dict[str | None, Sequential]:
        """Return a sequential audit's test for each claim, by the claim's label."""
        fixed = zip(self.claims, self.found, self.shares_wrong, strict=True)
        risk = self.risk / len(self.claims)
        return {c.label: Sequential(c, self.size, found, risk, wrong) for c, found, wrong in fixed}

    def covered(self, unlabelled: Iterable[str], drawn: Counter[str]) -> Counter[str]:
        """Return how many rows of each text are frozen, still unlabelled, and not drawn."""
        counts = Counter(each for each in unlabelled if each in self.rows)
        return +Counter({i: min(n, self.rows[i].rows - drawn[i]) for i, n in counts.items()})


def risk_left(audits: Iterable[Audit], unrelated: Collection[str]) -> float:
    """Return the risk that a new audit may use. Audits of `unrelated` files spend none of it.

    One that passed wholly leaves its risk to the next, as in a fixed sequence of tests.
    """
    spent = {
        each.key: each.risk
        for each in audits
        if each.outcome not in ("passed", "dropped") and each.id not in unrelated
    }
    left = RISK
    for risk in spent.values():
        # Two audits can have had the same risk, if later labels refuted the one that had passed.
        left -= risk if risk < left else HELD_OUT_SHARE * left
    return max(left, _LEAST_RISK)
