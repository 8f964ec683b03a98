"""The learned tier as a job's first step: its fit, and a decision on each task."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import asdict
from math import prod

import numpy as np

from bureau.cascade.checks import all_checks
from bureau.cascade.comparing import comparable
from bureau.cascade.kinds.base import Attempt, Case
from bureau.cascade.kinds.candidates import spans_of
from bureau.cascade.kinds.quoting import attempt_from, reading_of
from bureau.cascade.kinds.yes_no import YES
from bureau.files.records import Record
from bureau.jobs.intake import MANY_LABELS
from bureau.jobs.names import LEARNED, LEARNED_STEP
from bureau.jobs.rows import item_of, text_of
from bureau.models.engines.embedder.vectors import as_matrix
from bureau.models.learners.kernel_ridge import Classifier, Matrix, Settings
from bureau.models.learners.ranker import Candidate, Picker, candidates, lines_of

SURE = 0.8  # No language model is tried on a row with this confidence.
SHORTLIST = 5
_FOLDS = 5


def empty_decision(task: Record, outcome: str, reason: str) -> Record:
    names = {"id": task["id"], "item": item_of(task), "step": LEARNED_STEP, "model": LEARNED}
    decided = {"outcome": outcome, "reason": reason, **vars(Attempt(None, 0.0, {})), "checks": []}
    return names | decided | {"compute": 0, "seconds": 0}


def _decision(task: Record, attempt: Attempt) -> Record:
    verdict = all_checks()["confidence"].run(Case(task, item_of(task), {}, None), attempt, SURE)
    outcome = "accepted" if verdict.passed and not attempt.doubt else "rejected"
    decision = empty_decision(task, outcome, attempt.doubt or verdict.reason)
    return decision | vars(attempt) | {"checks": [{"check": "confidence", **vars(verdict)}]}


class FirstTier(ABC):
    def choose(self) -> Record:
        """Its settings, for `fit`."""
        return {}

    @abstractmethod
    def fit(self, settings: Record) -> None: ...

    @abstractmethod
    def judge_fitting(self) -> list[Record]:
        """The decision on each labelled text, had it been left out of the fit."""

    @abstractmethod
    def judge(self, tasks: list[Record], vectors: list[Record]) -> list[Record]: ...


def first_tier(
    brief: Record, tasks: list[Record], vectors: list[Record], gold: list[Record]
) -> FirstTier:
    """`tasks` and `vectors` are the fitting ones."""
    known = {record["id"] for record in gold}
    tasks, vectors = ([each for each in its if each["id"] in known] for its in (tasks, vectors))
    if brief["shared"]["fields"]:
        return _Extractor(brief["shared"], tasks, gold)
    return _Labeller(brief, tasks, vectors, gold)


class _Labeller(FirstTier):
    def __init__(
        self, brief: Record, tasks: list[Record], vectors: list[Record], gold: list[Record]
    ) -> None:
        self._options: list[str] = brief["shared"]["options"]
        self._answers = brief["learned"] == "answers"
        self._tasks = tasks
        rows = {record["id"] for record in gold if record["is_row"]}
        self._is_row = np.array([task["id"] in rows for task in tasks])
        counts = Counter((record["id"], record["gold"]) for record in gold)
        targets = np.array([[counts[t["id"], o] for o in self._options] for t in tasks], float)
        targets /= targets.sum(1, keepdims=True)
        self._classifier = Classifier(list(map(text_of, tasks)), as_matrix(vectors), targets)

    def choose(self) -> Record:
        return asdict(self._classifier.choose(self._is_row) if self._answers else Settings())

    def fit(self, settings: Record) -> None:
        self._classifier.fit(Settings(**settings))

    def judge_fitting(self) -> list[Record]:
        return list(map(self._decide, self._tasks, self._classifier.left_out()))

    def judge(self, tasks: list[Record], vectors: list[Record]) -> list[Record]:
        found = self._classifier.predict(list(map(text_of, tasks)), as_matrix(vectors))
        return list(map(self._decide, tasks, found))

    def _decide(self, task: Record, probabilities: Matrix) -> Record:
        count = SHORTLIST if len(self._options) > MANY_LABELS else len(self._options)
        best = np.argsort(-probabilities, kind="stable")[:count]
        prior = {self._options[index]: round(float(probabilities[index]), 6) for index in best}
        # The lead over the runner-up ranks errors better than the probability among all labels.
        label, (first, second) = self._options[best[0]], probabilities[best[:2]]
        confidence = round(float(first / (first + second)), 6)
        facts = {"prior": prior, "label": label, "confidence": confidence}
        doubt = "" if self._answers else "too few labels to do more than shortlist"
        answer = label == YES if item_of(task) else label
        return _decision(task, Attempt(answer, confidence, facts, doubt=doubt))


class _Extractor(FirstTier):
    def __init__(self, shared: Record, tasks: list[Record], gold: list[Record]) -> None:
        self._shared, self._tasks = shared, tasks
        self._gold = {record["id"]: record["gold"] for record in gold}
        self._candidates = {task["id"]: self._find(task) for task in tasks}
        self._pickers: dict[str, Picker] = {}

    def _find(self, task: Record) -> dict[str, list[Candidate]]:
        text, found = task["text"], {}
        for field, kind in self._shared["fields"].items():
            spans = lines_of(text) if kind == "text" else spans_of(task, kind, field)
            found[field] = candidates(text, kind, spans, self._shared["conventions"])
        return found

    def _fitted(self, tasks: list[Record]) -> dict[str, Picker]:
        pickers = {}
        for field, kind in self._shared["fields"].items():
            texts = [self._candidates[task["id"]][field] for task in tasks]
            wanted = [comparable(kind, self._gold[task["id"]][field]) for task in tasks]
            right = [
                [comparable(kind, candidate.value) == value for candidate in text]
                for text, value in zip(texts, wanted, strict=True)
            ]
            pickers[field] = Picker(texts, right)
        return pickers

    def fit(self, settings: Record) -> None:
        self._pickers = self._fitted(self._tasks)

    def judge_fitting(self) -> list[Record]:
        decisions = []
        for fold in range(min(_FOLDS, len(self._tasks))):
            pickers = self._fitted([t for n, t in enumerate(self._tasks) if n % _FOLDS != fold])
            decisions += [self._decide(task, pickers) for task in self._tasks[fold::_FOLDS]]
        return decisions

    def judge(self, tasks: list[Record], vectors: list[Record]) -> list[Record]:
        return [self._decide(task, self._pickers) for task in tasks]

    def _decide(self, task: Record, pickers: dict[str, Picker]) -> Record:
        task, fields = self._shared | task, {}
        for field, found in (self._candidates.get(task["id"]) or self._find(task)).items():
            best, confidence = pickers[field].pick(found)
            fields[field] = reading_of(task, field, best.span, confidence)
        confidence = round(prod(each["confidence"] for each in fields.values()), 6)
        return _decision(task, attempt_from(task, fields, confidence))
