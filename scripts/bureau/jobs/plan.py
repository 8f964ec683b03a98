"""The plan of a run: what its tasks share, how the classifier is trained, and what was chosen."""

import json
from collections import defaultdict
from typing import Literal, NamedTuple, NotRequired, TypedDict

from bureau.cascade.kinds.weighing import MANY_LABELS
from bureau.cascade.learning import BLANK
from bureau.cascade.types import Task, text_of
from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.language import LARGE_EMBEDDER, is_english
from bureau.jobs.spec import DEFAULT_MODELS, WITHOUT_EXTRA, Job
from bureau.models import extra

LEAST_TO_LEARN = 30  # Fewer labelled texts cannot show which tier is better.
ENOUGH_FOR_NO_MODEL = 200  # With this many, trying the default model costs minutes for no gain.
LARGE_CHARACTERS = 2_000_000
_EMBEDDED_CHARACTERS = 1000  # docs/models.md has the measurements.
_EXAMPLES_A_LABEL = 10
Members = dict[str, list[str]]  # By label, the typical texts first.
LearnerUse = Literal["none", "shortlists", "taught", "answers"]
# "fits": a training row with a gold label. "certifies": a test row. "corrected": a training row
# with another label. "skipped": a sampled row that was left blank. "added": a row that joined the
# file after the gold labels were drawn.
Role = Literal["", "fits", "certifies", "corrected", "skipped", "added"]
TRAINING: tuple[Role, ...] = ("fits", "corrected")


class Row(TypedDict):
    id: str | None  # The id of its text, or None if it has no text.
    role: Role
    name: NotRequired[str]


class Example(NamedTuple):
    """A text of the training set, with its label."""

    task: Task
    gold: Gold


class Plan(TypedDict, total=False):
    """The content of `brief.json`. With the results of tuning added, it is `tuning.json`."""

    shared: Task
    learned: LearnerUse
    embedder: str
    trust: Record  # The weights of the teacher's answers; see `teaching.TRUST`.
    budget: int  # The tokens that a teacher reads, unless the job says otherwise.
    characters: int  # The total length of all distinct texts.
    longest: int  # The characters of the longest text.
    spares_models: bool  # So many rows are labelled that no language model is tried.
    content: str  # The input's digest.
    is_whole: bool  # No row is left out by --limit.
    in_rounds: bool  # Every label is used for training, and only a sequential audit certifies.
    training_key: str  # The store's training key when the training set was chosen.
    training_digest: str
    predictions: dict[str, Record | None]  # For training rows, from before they were labelled.
    unrelated_audits: list[str]  # The store's audits that were made on another file.
    is_random: bool  # The gold labels are still a random sample, despite any deletions.
    own_labels: int
    certifying: int
    labels_needed: int | None
    warnings: list[str]
    steps: dict[str, Record]  # The parameters that were fitted for each step.
    evidence: dict[str, Record]  # How each step did on its trial.
    read: dict[str, list[str]]  # The texts that the teacher read, with the options that it saw.
    teaching: Record  # Statistics on the teacher's answers.
    scale: list[float] | None  # Calibrates the final confidence.


def _learner_use(
    job: Job, texts: int, options: int, has_models: bool, in_rounds: bool
) -> LearnerUse:
    kind = job.answer_type
    if job.has_schema:  # Its rules do better than a learner with a few labels.
        return "answers" if texts >= LEAST_TO_LEARN else "none"
    if texts >= LEAST_TO_LEARN or (texts > 1 and not has_models and not in_rounds):
        return "answers"
    if kind.can_be_taught and not job.policy and (has_models or not in_rounds):
        return "taught"
    if options > MANY_LABELS or (not has_models and (texts > 1 or kind.has_named_labels)):
        return "shortlists"
    return "none"


def _prompt_examples(job: Job, training: list[Example], options: int) -> list[Record]:
    """Return the few-shot examples, which are short rows of median length for each label."""
    groups: dict[str, dict[str, Example]] = defaultdict(dict)
    for example in training:
        if len(text_of(example.task)) <= job.answer_type.example_characters:
            groups[str(example.gold) if options else ""][example.task["id"]] = example
    each = 2 if 0 < options <= 4 else 1
    chosen = [
        (turn, example.task["id"], example)
        for group in groups.values()
        for ranked in [sorted(group.values(), key=lambda e: len(text_of(e.task)))]
        for turn, example in enumerate(ranked[(len(ranked) - 1) // 2 :][:each])
    ]
    return [{**e.task, "gold": e.gold} for *_, e in sorted(chosen, key=lambda each: each[:2])]


def make_plan(
    job: Job,
    training: list[Example],
    tasks: list[Task],
    conventions: list[str],
    has_models: bool,
    in_rounds: bool,
) -> Plan:
    kind = job.answer_type
    options = kind.options([example.gold for example in training])
    count = len({example.task["id"] for example in training})
    for label in job.recall.keys() - {*options}:
        raise BureauError(
            f"--recall names {label!r}, which is not a label; {suggest(label, options)}"
        )
    # When a person labels in rounds, no teacher is needed, and each round would change its prompt.
    is_default = job.models == [DEFAULT_MODELS] and not job.policy
    enough = 2 if in_rounds else ENOUGH_FOR_NO_MODEL
    spares_models = is_default and kind.has_options and count >= enough
    learned = _learner_use(job, count, len(options), has_models and not spares_models, in_rounds)
    # With a target, the rows are about to be labelled.
    if (
        job.models == [WITHOUT_EXTRA]
        and learned == "none"
        and not (training or job.strictest or job.has_schema)
    ):
        raise BureauError(
            f"{job.command} needs labelled rows or a language model. To label rows, add --model "
            f"none, and then use `bureau label`. For a model, {extra.way_to_default_model()}"
        )
    texts = [example.task for example in training] if learned == "answers" else tasks[:500]
    characters = sum(len(text_of(task)) for task in tasks)
    embedder = "english" if is_english(map(text_of, texts)) else "multilingual"
    # With no labelled rows, the embedder's understanding of the names matters most. A job with a
    # target is about to be labelled, and would then have to embed every text again.
    goes_by_names = (
        learned == "taught" and kind.has_named_labels and not (job.strictest or job.multi)
    )
    if embedder == "english" and goes_by_names and characters <= LARGE_CHARACTERS:
        embedder = LARGE_EMBEDDER
    shared: Task = {
        "question": job.question,
        "options": options,
        "conditions": job.where,
        "fields": job.field_types,
        "descriptions": job.labels | {n: f.get("description", "") for n, f in job.fields.items()},
        "conventions": conventions,
        "examples": _prompt_examples(job, training, len(options)),
    }
    if job.where and count < LEAST_TO_LEARN:
        shared["few_labels"] = True
    # Embed only the start of a text, as the n-grams cover the rest once rows are labelled. A filter
    # or --multi needs the whole, since a condition or a label may appear anywhere.
    if kind.has_named_labels and not job.multi and (learned == "answers" or job.strictest):
        shared["embedded_characters"] = _EMBEDDED_CHARACTERS
    shared |= kind.shared_keys(tasks, training)
    if job.lists:
        shared["lists"] = job.lists
    if job.multi:
        shared["multi"] = True
        shared["may_have_none"] = not all(kind.labels_in(each.gold) for each in training)
    return {
        "shared": shared,
        "steps": {},
        "learned": learned,
        "embedder": job.embedder or embedder,
        "characters": characters,
        "longest": max((len(text_of(t)) for t in (*tasks, *(e.task for e in training))), default=0),
        "spares_models": spares_models,
        "in_rounds": in_rounds,
    }


def _examples(job: Job, plan: Plan, training: list[Example], members: Members) -> list[Example]:
    """Return training examples from each label's cluster. Labelled rows gradually replace them."""
    kind, labelled = job.answer_type, {each.task["id"] for each in training}
    counts, found = kind.label_counts(each.gold for each in training), []
    for label, texts in members.items() if plan["learned"] != "none" else []:
        most = None if plan["learned"] == "taught" else max(0, _EXAMPLES_A_LABEL - counts[label])
        found += [Example(kind.task(text), label) for text in texts[:most]]
    return [each for each in found if each.task["id"] not in labelled]


def training_set(
    job: Job, plan: Plan, training: list[Example], unlabelled: list[Task], members: Members
) -> tuple[list[Task], list[Record]]:
    """Return the tasks that the learner is fitted on, and the labels of those that have one.

    Beside the labelled texts there are the labels' own names, the `members` of the clusters that
    they were discovered in, and `unlabelled` texts for a model.
    """
    tasks = [example.task for example in training]
    gold = [{"id": e.task["id"], "gold": e.gold, "is_row": True} for e in training]
    kind, learned = job.answer_type, plan["learned"]
    if job.has_schema and learned == "none":
        gold = []  # So few labels, mostly of rows that failed, would miscalibrate the others.
    if learned == "taught" or (kind.has_named_labels and learned != "none"):
        for option, words in kind.names(plan["shared"]["options"]).items():
            tasks.append(kind.task(words))
            gold.append({"id": tasks[-1]["id"], "gold": option, "is_row": False})
    if learned == "taught" or (kind.has_named_labels and learned != "answers"):
        tasks += unlabelled
        if kind.has_named_labels and learned != "shortlists":
            tasks.append(kind.task(BLANK))
    named = {each["id"] for each in gold}
    pool = {each["id"] for each in tasks} - named
    for task, label in _examples(job, plan, training, members):
        if task["id"] not in named:
            tasks.append(task)
            gold.append(
                {
                    "id": task["id"],
                    "gold": label,
                    "is_row": False,
                    "is_unlabelled": task["id"] in pool,
                }
            )
    distinct = {task["id"]: task for task in tasks}
    gold.sort(key=lambda record: json.dumps(record, sort_keys=True))
    return [distinct[each] for each in sorted(distinct)], gold
