"""The evaluation of every order of one kind's candidates from stored replies, without inference."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bureau.cascade.history import attempts, compute_in
from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.scoring import conclude, score
from bureau.cascade.step import judge
from bureau.cascade.types import Decision, Step, Task
from bureau.files.records import Record
from bureau.models.request import Reply
from bureau.studies.costs import cost_shares
from bureau.studies.frontier.candidates import Candidate, can_go_first, settings_of, with_setting

_SEEN_LATER = ("step", "item", "outcome", "answer", "compute")


@dataclass(frozen=True, eq=False)
class Option:
    """A candidate with one choice of its checks and conditions."""

    candidate: Candidate
    setting: Record

    def method(self) -> Record:
        return with_setting(self.candidate["method"], self.setting)

    def step(self) -> Step:
        step = self.candidate["step"]
        methods = {k: with_setting(each, self.setting) for k, each in step["methods"].items()}
        return step | {"methods": methods}


Cascade = tuple[Option, ...]


@dataclass(frozen=True)
class Outcomes:
    """The results of all cascades for one kind of task.

    Each array has a row for each cascade, shortest first, and a column for each task.
    """

    cascades: list[Cascade]
    right: NDArray[np.bool_]
    accepted: NDArray[np.bool_]
    cost: NDArray[np.float64]


class _Histories:
    """The distinct sequences of decisions about one task, which most cascades share."""

    def __init__(self, task: Task, replies: dict[str, list[Reply]], sandbox: Sandbox) -> None:
        self._task, self._replies, self._sandbox = task, replies, sandbox
        self._decisions: list[list[Decision]] = [[]]
        self._numbers = {repr([]): 0}
        self.after = cache(self._after)

    def _after(self, history: int, option: Option) -> int:
        earlier, replies = self._decisions[history], self._replies[option.candidate["name"]]
        new = judge(option.step(), [self._task], earlier, replies, Context(self._sandbox))
        decisions = earlier + attempts(new)
        # Later steps do not see which threshold an attempt failed.
        seen = repr([[d.get(key) for key in _SEEN_LATER] + [*d["facts"]] for d in decisions])
        if seen not in self._numbers:
            self._numbers[seen] = len(self._decisions)
            self._decisions.append(decisions)
        return self._numbers[seen]

    def marks(self, gold: Record) -> NDArray[np.float64]:
        """Return a row for each history with its correctness, its acceptance and its cost."""
        rows = [(False, False, 0.0)]
        for decisions in self._decisions[1:]:
            [answer] = conclude([self._task], decisions)
            [marked] = score([self._task], [answer], gold, self._sandbox)
            is_accepted = answer["status"] == "accepted"
            rows.append((marked["audited_correct"], is_accepted, compute_in(decisions)))
        return np.array(rows)


def _longer(cascade: Cascade, options: list[Option]) -> Iterator[Cascade]:
    # Two sample counts of one entry generate the same first function, which would confirm itself.
    used = {option.candidate["entry"] for option in cascade}
    for option in options:
        if option.candidate["entry"] not in used and (cascade or can_go_first(option.method())):
            yield (*cascade, option)


def try_all(
    candidates: list[Candidate],
    replies: dict[str, list[Reply]],
    tasks: list[Task],
    gold: Record,
    sandbox: Sandbox,
    most_steps: int,
) -> Outcomes:
    """Evaluate every cascade of up to `most_steps` steps with the code that judges a real run.

    Among cascades that treat every task alike, keep the one whose settings are listed first.
    """
    by_task: dict[str, dict[str, list[Reply]]] = defaultdict(lambda: defaultdict(list))
    fixed = {}
    for name in (candidate["name"] for candidate in candidates):
        fixed[name], shares = cost_shares(replies[name])
        for reply, share in zip(replies[name], shares, strict=True):
            by_task[reply["id"]][name].append(reply | {"compute": share})
    histories = [_Histories(task, by_task[task["id"]], sandbox) for task in tasks]
    options = [Option(each, its) for each in candidates for its in settings_of(each["method"])]

    found: dict[tuple[int, ...], Cascade] = {(0,) * len(tasks): ()}
    for length in range(most_steps):
        for before, cascade in [each for each in found.items() if len(each[1]) == length]:
            for longer in _longer(cascade, options):
                steps = zip(histories, before, strict=True)
                found.setdefault(tuple(its.after(at, longer[-1]) for its, at in steps), longer)

    cascades, reached = list(found.values())[1:], np.array(list(found)[1:])
    marks = [its.marks(gold)[reached[:, n]] for n, its in enumerate(histories)]
    right, accepted, cost = np.stack(marks).T
    starts = np.array([sum(fixed[step.candidate["name"]] for step in each) for each in cascades])
    return Outcomes(cascades, right > 0, accepted > 0, cost + starts[:, None] / len(tasks))
