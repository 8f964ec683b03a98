"""What learns from labels. A module here that defines `LEARNER`, a class, adds a learner.

Every job imports these modules, so each imports scikit-learn only when it needs it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from numpy.typing import NDArray

from bureau.files.plugins import discover
from bureau.files.records import Record

Array = NDArray[Any]
Shares = dict[str, Array]  # For each choice of an instance, a number from 0 to 1 for each option.
LABEL = ""  # The name of the one choice, where the answer is a label.
LABELS = "*"  # Likewise, where any number of labels may hold. Their shares need not add up to 1.
FOLDS = 5


@dataclass(frozen=True)
class Option:
    value: str | None  # Options of one value are one answer.
    features: dict[str, float]


@dataclass(frozen=True)
class Instance:
    text: str
    vector: Array  # Empty, unless the learner needs vectors.
    # The labels, or each field's candidates. Where none of those is None, any number may hold.
    choices: dict[str, Sequence[Option]]
    # Where its target is from. Only a learner from names gets a model's, a cluster's, or none.
    source: Literal["person", "name", "example", "model", "none"] = "person"

    @property
    def is_row(self) -> bool:
        return self.source not in ("name", "example")


class Learner(ABC):
    kinds: tuple[str, ...]  # Of the tasks that it can learn.
    needs_vectors = True

    def __init__(self, state: Record) -> None:
        self.state = state  # All that is saved. Each value is an array, or else JSON.

    @classmethod
    @abstractmethod
    def fit(cls, instances: list[Instance], targets: list[Shares], scored: list[bool]) -> "Learner":
        """Settings may be chosen on the `scored` instances, if there are any."""

    @abstractmethod
    def predict(self, instances: list[Instance]) -> list[Shares]: ...

    def out_of_fold(self, instances: list[Instance], targets: list[Shares]) -> list[Shares]:
        """Takes what it was fitted on, and predicts each instance without its own label."""
        found = list(targets)
        for fold in range(min(FOLDS, len(instances))):
            rest = [n for n in range(len(instances)) if n % FOLDS != fold]
            others = [instances[n] for n in rest], [targets[n] for n in rest], [True] * len(rest)
            found[fold::FOLDS] = self.fit(*others).predict(instances[fold::FOLDS])
        return found


@cache
def all_learners() -> dict[str, type[Learner]]:
    return discover(__name__, "LEARNER")
