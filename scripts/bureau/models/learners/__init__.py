"""The learners, which train on labelled rows. To add one, define `LEARNER` in a module here.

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
Shares = dict[str, Array]  # For each choice of an instance, the probability of each option.
LABEL = ""  # The name of the only choice when the answer is a single label.
LABELS = "*"  # The same for multi-label answers, whose probabilities need not add up to 1.
FOLDS = 5


@dataclass(frozen=True)
class Option:
    value: str | None  # Options with the same value count as the same answer.
    features: dict[str, float]


@dataclass(frozen=True)
class Instance:
    text: str
    vector: Array  # Empty, unless the learner needs vectors.
    # The labels, or each field's candidates. A field with no None candidate can have many values.
    choices: dict[str, Sequence[Option]]
    # The origin of its target. Only the learners from names accept "model" and "none".
    source: Literal["person", "name", "example", "model", "none"] = "person"

    @property
    def is_row(self) -> bool:
        return self.source not in ("name", "example")


class Learner(ABC):
    kinds: tuple[str, ...]  # The kinds of task that it can learn.
    needs_vectors = True

    def __init__(self, state: Record) -> None:
        self.state = state  # Everything that is saved. Each value is an array or JSON.

    @classmethod
    @abstractmethod
    def fit(cls, instances: list[Instance], targets: list[Shares], scored: list[bool]) -> "Learner":
        """Train a learner, choosing its hyperparameters on the `scored` instances, if any."""

    @abstractmethod
    def predict(self, instances: list[Instance]) -> list[Shares]: ...

    def out_of_fold(self, instances: list[Instance], targets: list[Shares]) -> list[Shares]:
        """Return cross-validated predictions for the instances that it was trained on."""
        found = list(targets)
        for fold in range(min(FOLDS, len(instances))):
            rest = [n for n in range(len(instances)) if n % FOLDS != fold]
            others = [instances[n] for n in rest], [targets[n] for n in rest], [True] * len(rest)
            found[fold::FOLDS] = self.fit(*others).predict(instances[fold::FOLDS])
        return found


@cache
def all_learners() -> dict[str, type[Learner]]:
    return discover(__name__, "LEARNER")
