"""The learned tier's step, which turns tasks into instances and predictions into attempts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import prod
from typing import Literal, cast

import numpy as np

from bureau.cascade.comparing import comparable, comparables
from bureau.cascade.kinds import label_sets
from bureau.cascade.kinds.base import Attempt, Case, Question
from bureau.cascade.kinds.quoting import UNSEEN, attempt_from, list_of, reading_of
from bureau.cascade.kinds.weighing import MANY_LABELS, SHORTLIST, Scores
from bureau.cascade.kinds.yes_no import YES
from bureau.cascade.span_features import Candidate, candidates
from bureau.cascade.taught import taught_attempt, taught_label_set
from bureau.cascade.types import CAVEAT, Step, Task, text_of
from bureau.cascade.values.fields import TABLE
from bureau.files.records import Record
from bureau.models.learners import (
    LABEL,
    LABELS,
    Array,
    Instance,
    Learner,
    Option,
    Shares,
    all_learners,
    novelty,
)
from bureau.models.learners.from_names import BY_NAMES, MOVES, FromNames
from bureau.models.learners.sets_from_names import SetsFromNames
from bureau.models.request import Reply
from bureau.models.vectors import as_matrix

PROMPT = {"name": "text", "user": "{{ text }}"}  # Records which text the step embeds.
BLANK = "N/A"  # A model's logits for this empty text measure its label bias.
# The single-label and multi-label learners of a job with few or no labelled rows.
FROM_NAMES, SETS_FROM_NAMES = "from_names", "sets_from_names"
# A learned decision's fact: 1 for a copy of a training row, and below 0 for an outlier.
FAMILIARITY = "familiarity"
_CHUNK_ROWS = 2000


def learner_method(step: Step) -> Record:
    """Return the step's learner settings, or an empty record if the step asks a model."""
    return next((method for method in step["methods"].values() if "learner" in method), {})


def needs_vectors(method: Record) -> bool:
    return all_learners()[method["learner"]].needs_vectors


def questions(case: Case) -> dict[str, Question]:
    text = text_of(case.task)[: case.task.get("embedded_characters")]
    vector = {"vector": Question({"text": text}, embed=True)}
    return vector if needs_vectors(case.method) else {}


@cache
def _options(labels: tuple[str, ...]) -> list[Option]:
    return [Option(label, {}) for label in labels]


def _instances(tasks: list[Task], vectors: dict[str, str]) -> list[Instance]:
    def choices(task: Task) -> dict[str, Sequence[Option]]:
        if task["options"]:
            return {LABELS if task.get("multi") else LABEL: _options(tuple(task["options"]))}
        return {name: candidates(task, name) for name, x in task["fields"].items() if x != TABLE}

    matrix = as_matrix([vectors.get(task["id"], "") for task in tasks])
    return [Instance(text_of(t), row, choices(t)) for t, row in zip(tasks, matrix, strict=True)]


def _target(task: Task, instance: Instance, golds: list[Record | str]) -> Shares:
    """Return the training target: each option's share of the labels that this text was given."""

    def is_gold(name: str, option: Option, gold: Record | str) -> bool:
        if isinstance(gold, str):
            return option.value in (label_sets.parted(gold) if task.get("multi") else [gold])
        kind, is_list = task["fields"][name], name in task.get("lists", [])
        return comparable(kind, option.value) in comparables(kind, gold[name], is_list)

    return {
        name: np.mean([[is_gold(name, o, gold) for o in options] for gold in golds], axis=0)
        for name, options in instance.choices.items()
    }


def _label_set(task: Task, chances: Array, doubt: str) -> Attempt:
    options = task["options"]
    count = max(MANY_LABELS, int((chances >= 0.5).sum()))
    ranked = np.argsort(-chances, kind="stable")
    prior = {options[index]: round(float(chances[index]), 6) for index in ranked[:count]}
    unlisted = float(np.prod(1 - chances[ranked[count:]]))
    facts: Record = {"prior": prior} | label_sets.facts_of(prior, unlisted)
    # A text that is unlike all labelled ones scores low on every label.
    if facts["label"] == label_sets.NO_LABEL and not task["may_have_none"]:
        facts["confidence"] = 0.0
        doubt = doubt or "no label was found, though every labelled row has one"
    return Attempt(facts["label"], facts["confidence"], facts, doubt=doubt)


def _field(task: Task, name: str, options: Sequence[Option], shares: Array) -> Record:
    def reading(index: int) -> Record:
        span = cast(Candidate, options[index]).span
        return reading_of(task, name, span, round(float(shares[index]), 6))

    if name not in task.get("lists", []):
        return reading(int(shares.argmax()))
    # A text's true values need not be among its candidates.
    confidence = np.maximum(shares, 1 - shares).prod() * (
        UNSEEN if task["fields"][name] == "text" or not options else 1
    )
    return list_of(list(map(reading, np.flatnonzero(shares >= 0.5).tolist())), float(confidence))


def _attempt(method: Record, task: Task, instance: Instance, shares: Shares) -> Attempt:
    if BY_NAMES in shares and task["options"]:
        return (taught_label_set if task.get("multi") else taught_attempt)(task, shares)
    doubt = (
        "too few rows are labelled for the classifier to answer alone"
        if method["shortlists"]
        else ""
    )
    if not (options := task["options"]):
        fields = {n: _field(task, n, instance.choices[n], its) for n, its in shares.items()}
        found = attempt_from(task, fields, round(prod(f["confidence"] for f in fields.values()), 6))
        return replace(found, doubt=found.doubt or doubt)
    if task.get("multi"):
        return _label_set(task, shares[LABELS], doubt)
    count = SHORTLIST if len(options) > MANY_LABELS else len(options)
    best = np.argsort(-shares[LABEL], kind="stable")[:count]
    prior = {options[index]: round(float(shares[LABEL][index]), 6) for index in best}
    # The margin over the runner-up ranks errors better than the top probability does.
    label, (first, second) = options[best[0]], shares[LABEL][best[:2]]
    confidence = round(float(first / (first + second)), 6)
    facts = {"prior": prior, "label": label, "confidence": confidence}
    return Attempt(label == YES if "records" in task else label, confidence, facts, doubt=doubt)


def _attempts(
    method: Record,
    tasks: list[Task],
    instances: list[Instance],
    shares: list[Shares],
    distances: Array | None,
) -> dict[str, Attempt]:
    """Return the attempts by task id, with a caveat where a text is unlike the training rows."""
    attempts = [_attempt(method, *each) for each in zip(tasks, instances, shares, strict=True)]
    for attempt, its in zip(
        attempts, [] if distances is None else distances.tolist(), strict=False
    ):
        attempt.facts[FAMILIARITY] = round(1 - max(its), 4)
        if attempt.facts[FAMILIARITY] < 0:
            attempt.facts[CAVEAT] = novelty.REASONS[its.index(max(its))]
    return {task["id"]: attempt for task, attempt in zip(tasks, attempts, strict=True)}


def _vectors(replies: list[Reply]) -> dict[str, str]:
    return {reply["id"]: reply["vector"] for reply in replies if "vector" in reply}


def predict(
    learner: Learner, method: Record, tasks: list[Task], replies: list[Reply]
) -> dict[str, Attempt]:
    """Return the learner's attempts by task id, skipping tasks that have no embedding yet."""
    vectors, attempts = _vectors(replies), dict[str, Attempt]()
    tasks = [task for task in tasks if task["id"] in vectors or not learner.needs_vectors]
    for start in range(0, len(tasks), _CHUNK_ROWS):
        instances = _instances(chunk := tasks[start : start + _CHUNK_ROWS], vectors)
        distances = novelty.measure(learner.state, instances)
        attempts |= _attempts(method, chunk, instances, learner.predict(instances), distances)
    return attempts


def known_ids(gold: list[Record]) -> set[str]:
    """Return the ids of the training texts, except unlabelled rows used as cluster examples."""
    return {each["id"] for each in gold if not each.get("is_unlabelled")}


def _source(record: Record) -> Literal["person", "name", "example"]:
    return "person" if record["is_row"] else "example" if "is_unlabelled" in record else "name"


def _fit_from_names(
    method: Record,
    tasks: list[Task],
    replies: list[Reply],
    gold: list[Record],
    said: Mapping[str, Scores],
) -> Learner:
    options, ids = tasks[0]["options"], [task["id"] for task in tasks]
    plain = dict(zip(ids, _instances(tasks, _vectors(replies)), strict=True))
    instances = [replace(plain[each["id"]], source=_source(each)) for each in gold]
    is_multi, known = method["learner"] == SETS_FROM_NAMES, known_ids(gold)
    given = (label_sets.parted(x["gold"]) if is_multi else [x["gold"]] for x in gold)
    labels = [dict.fromkeys(options, 0.0) | dict.fromkeys(its, 1.0) for its in given]
    for identifier, each in plain.items():
        if identifier not in known and each.text != BLANK:
            instances.append(replace(each, source="model" if identifier in said else "none"))
            labels.append(said.get(identifier, {}))
    name, unasked = (LABELS, np.nan) if is_multi else (LABEL, 0.0)
    targets = [{name: np.array([its.get(each, unasked) for each in options])} for its in labels]
    if is_multi:
        return SetsFromNames.fit(instances, targets, [])
    learner = FromNames.fit(instances, targets, [], method.get("moves", MOVES))
    learner.link(instances, method.get("neighbours", 0))
    return learner


def fit(
    method: Record,
    tasks: list[Task],
    replies: list[Reply],
    gold: list[Record],
    said: Mapping[str, Scores] | None = None,
) -> tuple[Learner | None, dict[str, Attempt]]:
    """Train the learner, and return it with an attempt at each task.

    With a supervised learner, the attempts at training rows are out-of-fold predictions. `said`
    holds the teacher's probabilities for the tasks that it has read.
    """
    if method["learner"] in (FROM_NAMES, SETS_FROM_NAMES):
        learner = _fit_from_names(method, tasks, replies, gold, said or {})
        return learner, predict(learner, method, tasks, replies)
    if not gold or {*tasks[0].get("fields", {}).values()} == {TABLE}:
        return None, {}  # A schema's rules answer alone.
    golds = defaultdict(list)
    for record in gold:
        golds[record["id"]].append(record["gold"])
    known = [task for task in tasks if task["id"] in golds]
    rows = {record["id"] for record in gold if record["is_row"]}
    instances = [
        replace(instance, source="person" if task["id"] in rows else "name")
        for task, instance in zip(known, _instances(known, _vectors(replies)), strict=True)
    ]
    targets = [_target(t, i, golds[t["id"]]) for t, i in zip(known, instances, strict=True)]
    scored = [task["id"] in rows and not method["is_fixed"] for task in known]
    learner = all_learners()[method["learner"]].fit(instances, targets, scored)
    shares, distances = (
        learner.out_of_fold(instances, targets),
        novelty.measure(learner.state, None),
    )
    others = predict(learner, method, [t for t in tasks if t["id"] not in golds], replies)
    return learner, _attempts(method, known, instances, shares, distances) | others
