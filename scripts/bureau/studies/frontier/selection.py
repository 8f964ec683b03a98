"""The selection of cascades by cross-validation, at a range of prices for computation.

A cascade's value is its number of correct answers after the audit, minus its cost times a price.
The cross-validated accuracy estimates the selection procedure rather than one cascade, so it is low
where several candidates are about equal. The frontier is then chosen by that estimate, which makes
it slightly optimistic.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from bureau.studies.frontier.cascades import Cascade, Outcomes

FOLDS = 5
_REPEATS = 20
# A correct answer is worth 1. These break near ties: accepting an answer saves a review if it is
# correct, and hides a mistake if it is wrong.
_ACCEPTED_RIGHT, _ACCEPTED_WRONG = 0.05, -0.1
# The price of running the most expensive single step on one task, measured in correct answers.
_PRICES = np.geomspace(0.02, 20, 25)


@dataclass(frozen=True)
class Point:
    cascades: dict[str, Cascade]  # By the kind of task.
    accuracy: float  # On the development tasks that each fold held out.
    cost: float  # For each development task.


def _held_out(count: int) -> NDArray[np.float64]:
    """Return a row for each fold of each repeat, with 1 for the tasks that it holds out."""
    random = np.random.default_rng(0)
    folds = [random.permutation(count) % FOLDS for _ in range(_REPEATS)]
    return np.array([each == fold for each in folds for fold in range(FOLDS)], float)


def _extensions(cascades: list[Cascade]) -> dict[tuple[str, ...], list[int]]:
    """Map each sequence of candidates to the cascades that insert one more step into it."""
    found = defaultdict(list)
    for row, cascade in enumerate(cascades):
        for place in range(len(cascade)):
            found[_names(cascade[:place] + cascade[place + 1 :])].append(row)
    return found


def _names(cascade: Cascade) -> tuple[str, ...]:
    return tuple(option.candidate["name"] for option in cascade)


def choose(outcomes: Outcomes, price: float, firsts: list[int] | None = None) -> tuple[int, float]:
    """Return the best cascade at a price, and its cross-validated number of correct answers.

    This is forward selection: it takes the best single step and then adds one step at a time,
    choosing all thresholds again. An extra step never fits the training tasks worse, so held-out
    tasks decide when to stop. With `firsts`, it chooses only among those single steps.
    """
    right, held_out = outcomes.right, _held_out(outcomes.right.shape[1])
    bonus = outcomes.accepted * np.where(right, _ACCEPTED_RIGHT, _ACCEPTED_WRONG)
    value = right + bonus - price * outcomes.cost
    extensions = {_names(()): firsts} if firsts else _extensions(outcomes.cascades)

    def path(training: NDArray[np.float64]) -> list[int]:
        rows: list[int] = []
        for _ in outcomes.cascades[-1]:  # The last cascade is the longest.
            names = _names(outcomes.cascades[rows[-1]]) if rows else ()
            choices = rows[-1:] + extensions.get(names, [])
            # Round so that floating-point error cannot decide a tie.
            rows.append(choices[(value[choices] @ training).round(9).argmax()])
        return rows

    paths = np.array([path(1 - fold) for fold in held_out]).T
    length = (value[paths] * held_out).sum(axis=(1, 2)).round(9).argmax()
    right_answers = float((right[paths[length]] * held_out).sum()) / _REPEATS
    return path(np.ones(right.shape[1]))[length], right_answers


def _point(by_kind: dict[str, Outcomes], choices: Sequence[tuple[int, float]]) -> Point:
    rows, right_answers = zip(*choices, strict=True)
    chosen = list(zip(by_kind.items(), rows, strict=True))
    costs = np.concatenate([outcomes.cost[row] for (_, outcomes), row in chosen])
    cascades = {kind: outcomes.cascades[row] for (kind, outcomes), row in chosen}
    return Point(cascades, round(sum(right_answers) / len(costs), 4), round(float(costs.mean()), 2))


def _single_steps(outcomes: Outcomes) -> list[int]:
    return [row for row, cascade in enumerate(outcomes.cascades) if len(cascade) == 1]


def _choices(outcomes: Outcomes) -> dict[int, float]:
    """Map each cascade that is best at some price to its cross-validated correct answers."""
    dearest = outcomes.cost[_single_steps(outcomes)].mean(axis=1).max()
    estimates = defaultdict(list)
    for price in _PRICES / (dearest or 1):
        row, right_answers = choose(outcomes, price)
        estimates[row].append(right_answers)
    return {row: fmean(its) for row, its in estimates.items()}


def frontier(by_kind: dict[str, Outcomes]) -> list[Point]:
    """Combine the kinds' cascades in every way, and return the Pareto front, cheapest first."""
    combinations = product(*(_choices(each).items() for each in by_kind.values()))
    kept: list[Point] = []
    points = [_point(by_kind, each) for each in combinations]
    for point in sorted(points, key=lambda each: (each.cost, -each.accuracy)):
        if not kept or point.accuracy > kept[-1].accuracy:
            kept.append(point)
    return kept


def cheapest_within(points: list[Point], loss: float) -> Point:
    return next(each for each in points if each.accuracy >= points[-1].accuracy - loss - 1e-9)


def alone(by_kind: dict[str, Outcomes], model: str) -> Point | None:
    """Return a model's best single step for each kind, or None if it lacks one for some kind."""
    chosen = []
    for outcomes in by_kind.values():
        steps = {
            row: outcomes.cascades[row][0].candidate["step"] for row in _single_steps(outcomes)
        }
        if not (own := [row for row, step in steps.items() if step["models"] == [model]]):
            return None
        chosen.append(choose(outcomes, 0, own))
    return _point(by_kind, chosen)
