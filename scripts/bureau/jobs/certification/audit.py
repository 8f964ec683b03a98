"""Audits, which freeze some rows' predictions and bound their errors from random draws.

A sequential audit draws its rows one by one, in `bureau label`. The test rows of --gold form an
audit whose draws were made beforehand.

A sequential audit has stages, which are nested sets of its most confident rows. They share one
random order, so the draws for a narrow stage count again for every wider one.

RISK is a budget for all of a job's audits. A sequential audit takes 60% of what is left (3%, then
1.2%, and so on), and a test of --gold takes 80%. An audit that covers only its more confident rows
has spent its risk, as one that fails has. Risk stays spent, whatever the settings, while the file
has at least half of the rows that were tested.
"""

import hashlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.sequential import Claim, Sequential

RISK = 0.05  # The chance that a promise is false.
SEQUENTIAL_SHARE, HELD_OUT_SHARE = 0.6, 0.8  # Each audit's share of the remaining risk.
# With several stages, this share of an audit's risk is for bounds that hold in all stages at once.
_SIMULTANEOUS_SHARE = 0.1
_LEAST_RISK = 1e-9
MARKS = 50  # The number of rows by which an audit's file is recognised.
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


def random_order(counts: Mapping[str, int], seed: str) -> list[str]:
    """Shuffle the rows, given how many have each text. The order of the file plays no part."""
    rows = [(identifier, copy) for identifier, count in counts.items() for copy in range(count)]
    rows.sort(key=lambda row: hashlib.sha256(f"{seed} {row[0]} {row[1]}".encode()).digest())
    return [identifier for identifier, _ in rows]


@dataclass(frozen=True)
class Audit:
    id: str
    kind: Literal["sequential", "sample", "column"]
    question: str
    risk: float  # Shared equally by the claims.
    claims: list[Claim]
    key: str  # Equal for two audits that make the same test.
    outcome: Outcome = ""
    rows: dict[str, Frozen] = field(default_factory=dict)
    named: list[str] = field(default_factory=list)  # The job's --labels.
    options: list[str] = field(default_factory=list)  # The labels that a prediction could have.
    columns: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)  # Hashes of some rows, read from `columns`.
    thresholds: list[float] = field(default_factory=list)  # In the order of their tests.
    # For each claim, the `found` argument of Claim.budget. For an accuracy, a sequential audit
    # counts every row that it did not freeze, as those will all be labelled in the end.
    found: list[int] = field(default_factory=list)
    # The texts, with their labels, that were errors until two labels were merged. They stay errors,
    # since people merge the labels that they have seen confused.
    merged_errors: list[tuple[str, str]] = field(default_factory=list)
    # A sequential audit fixes these before its first draw.
    seed: str = ""
    # The expected error rate for each claim.
    shares_wrong: list[float] = field(default_factory=list)
    mixture: str = "wide"
    reserve: int = 0  # The promise must hold after so many accepted rows have been confirmed.
    # The rows that an earlier audit covered, in its order. They are in every stage and are drawn in
    # that order, so the new draws also continue the earlier audit, whose promise would otherwise
    # lapse.
    inherited: list[str] = field(default_factory=list)
    # Only an audit of --gold has the next two fields.
    draws: list[tuple[str, int]] = field(default_factory=list)  # Each text, and which copy of it.
    labelled: int = 0  # The number of training and test rows, or 0 if the run was stopped.

    @classmethod
    def from_event(cls, event: Record) -> "Audit":
        known = {key: event[key] for key in cls.__annotations__ if key in event}
        known["claims"] = [Claim(*each) for each in event["claims"]]
        known["rows"] = {i: Frozen(*each) for i, each in event.get("rows", {}).items()}
        known["draws"] = list(map(tuple, event.get("draws", [])))
        return cls(**known)

    def to_event(self) -> Record:
        fields = {key: value for key in Audit.__annotations__ if (value := getattr(self, key))}
        fields.pop("merged_errors", None)  # The store works these out from its other events.
        claims = [list(each.to_record().values()) for each in self.claims]
        return {"event": "audit", "risk": self.risk} | fields | {"claims": claims}

    @cached_property
    def size(self) -> int:
        return sum(each.rows for each in self.rows.values())

    @cached_property
    def order(self) -> list[str]:
        """Return the order in which a sequential audit draws its rows."""
        fresh = random_order({i: each.rows for i, each in self.rows.items()}, self.seed)
        inherited, in_turn = {*self.inherited}, iter(self.inherited)
        return [next(in_turn) if each in inherited else each for each in fresh]

    @cached_property
    def places(self) -> dict[str, int]:
        """Return the position of each text's first row in the order of the draws."""
        return {each: place for place, each in reversed(list(enumerate(self.order)))}

    @cached_property
    def stage_of(self) -> dict[str, int]:
        """Return the narrowest stage that holds each text. The last stage holds them all."""
        rising = [-each for each in self.thresholds[:-1]]
        stages = {i: bisect_left(rising, -each.confidence) for i, each in self.rows.items()}
        return stages | dict.fromkeys(self.inherited, 0)

    @property
    def stages(self) -> range:
        return range(max(1, len(self.thresholds)))

    def totals(self, values: Mapping[str, float]) -> list[float]:
        """Return each stage's sum of these values, which are keyed by the texts' ids."""
        sums = [0.0 for _ in self.stages]
        for identifier, value in values.items():
            sums[self.stage_of[identifier]] += value
        return list(accumulate(sums))

    @cached_property
    def sizes(self) -> list[int]:
        return list(map(int, self.totals({i: each.rows for i, each in self.rows.items()})))

    def order_of(self, stage: int) -> Iterator[str]:
        return (each for each in self.order if self.stage_of[each] <= stage)

    def drawn(
        self, stage: int, answered: Collection[str], labelled: Collection[str], out: Collection[str]
    ) -> list[str]:
        """Return a stage's draws up to the last answered one, and any labelled ones that follow.

        The draws end before a row that is `out` in somebody's batch. An answer from a narrower
        stage does not show that the rows before it were asked about.
        """
        known = (i for i in answered if i in self.rows and self.stage_of[i] >= stage)
        end, found = max(map(self.places.__getitem__, known), default=-1), []
        for each in self.order_of(stage):
            if each not in labelled and (self.places[each] > end or each in out):
                break
            found.append(each)
        return found

    @cached_property
    def tests(self) -> list[dict[str | None, Sequential]]:
        """Return a sequential audit's tests for each stage, keyed by the claim's label."""
        doubts = self.totals({i: x.rows * (1 - x.confidence) for i, x in self.rows.items()})
        risk = (self.risk - self.simultaneous_risk * len(self.stages)) / len(self.claims)
        tests = []
        for size, doubt in zip(self.sizes, doubts, strict=True):
            ease = doubt / max(1, size) / (doubts[-1] / self.size) if doubts[-1] else 1
            fixed = zip(self.claims, self.found, self.shares_wrong, strict=True)
            tests.append(
                {
                    claim.label: Sequential(
                        claim, size, found + self.size - size, risk, ease * wrong, self.mixture
                    )
                    for claim, found, wrong in fixed
                }
            )
        return tests

    @property
    def simultaneous_risk(self) -> float:
        """Return the risk of each stage's stricter test, which holds in all stages at once."""
        count = len(self.stages)
        return _SIMULTANEOUS_SHARE * self.risk / count if count > 1 else 0

    @property
    def is_partial(self) -> bool:
        """Return whether this is a sequential audit that may cover only the more confident rows."""
        return self.kind == "sequential" and bool(self.thresholds)

    def makes(self, claims: list[Claim]) -> bool:
        return {*self.claims} == {*claims}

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
        # Two audits can have used the same risk, if later labels refuted one that had passed.
        left -= risk if risk < left else HELD_OUT_SHARE * left
    return max(left, _LEAST_RISK)
