"""Training with few labelled rows or none: a language model labels rows for the learner.

The model, called the teacher, reads as many tokens as the budget allows. The first round's rows are
random, which measures its agreement with the labels' names, and lets `find_skew` reject a model
that overuses one label. The later rounds take the rows whose two best labels are closest.

With more than MANY_LABELS labels, the teacher chooses by letter from a shortlist, once in each
order, and a filter's condition is asked in the same way. A row that the teacher read gets the
product of its probabilities and the learner's. The teacher's labels are never used for an audit,
and are never shown as `given`.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from bureau.cascade.history import attempts, is_pending
from bureau.cascade.kinds import label_sets
from bureau.cascade.kinds.base import Attempt
from bureau.cascade.kinds.by_letter import BY_LETTER
from bureau.cascade.kinds.weighing import (
    BY_THE_NAMES,
    LABEL_BIAS,
    MANY_LABELS,
    OPINIONS,
    SHORTLIST,
    TEACHES,
    Scores,
    probabilities,
)
from bureau.cascade.kinds.yes_no import probability_of_lead
from bureau.cascade.learning import BLANK
from bureau.cascade.relevance import most_read
from bureau.cascade.teacher_bias import find_skew
from bureau.cascade.types import Decision, Step, Task, text_of
from bureau.files.records import Record
from bureau.jobs.plan import Plan
from bureau.jobs.spec import Job

_LEAST_POOL = 3000
BUDGET = 20_000  # Tokens.
_TOKENS_A_LABEL = 500
_BYTES_A_TOKEN, _TOKENS_A_REQUEST = 4, 10
_CONDITION_BYTES = 30  # The size of the question around a condition.
_LETTERS_BYTES = 90  # The size of the letters and the instruction around a shortlist.
_TWO_LETTERS_BYTES = 60  # The same, around a condition.
# The weights of a model's logits, which are far too confident, and the number of times that the
# names' embeddings are moved towards the rows. The model weighs less in the answers to its own
# rows, because the learner has already learned from it.
TRUST = {"in_lessons": 1 / 2, "in_answers": 1 / 4, "moves": 3}
# A blank text shows the direction of a model's label bias, but overstates its size.
_MOST_BIAS = 5.0

Lessons = dict[str, list[Decision]]  # Each step's decisions, over the rounds so far.


def usual_budget(options: list[str]) -> int:
    """Return the default budget.

    It grows with the number of labels, as a label that the model never gave cannot be confirmed.
    """
    return min(max(BUDGET, _TOKENS_A_LABEL * len(options)), 2 * BUDGET)


def budget_of(job: Job, brief: Plan) -> int:
    return job.budget or brief.get("budget", BUDGET)


def pool_size(job: Job) -> int:
    """Return the size of the file's sample that the learner and the teacher work from."""
    return max(_LEAST_POOL, (job.budget or BUDGET) // _TOKENS_A_REQUEST)


def _asked_bytes(shared: Task, method: Record) -> list[int]:
    """Return the size of each request about a text, without the text and the shared instruction."""
    options, is_by_letter = shared["options"], BY_LETTER in method["prompt"]
    if shared["conditions"] and is_by_letter:
        return [len(each) + _TWO_LETTERS_BYTES for each in shared["conditions"]] * 2
    if shared["conditions"]:
        return [len(each) + _CONDITION_BYTES for each in shared["conditions"]]
    every = "".join([*options, *shared.get("descriptions", {}).values()])
    if shared.get("multi"):
        count = SHORTLIST if len(options) > MANY_LABELS else len(options)
        return [len(every.encode()) // len(options) + _CONDITION_BYTES] * count
    if len(options) <= MANY_LABELS:
        return [0]
    if not is_by_letter:
        return [round(SHORTLIST * fmean(map(len, options)))]
    each = SHORTLIST * len(every.encode()) // len(options) + _LETTERS_BYTES
    return [len(shared["question"].encode()) + each, each]


def tokens_of(task: Task, shared: Task, teachers: Sequence[Step]) -> int:
    """Estimate a task's tokens from its length, so that every machine chooses the same rows."""
    text, total = text_of(task), 0.0
    for method in (step["methods"][task["kind"]] for step in teachers):
        own = len(text[: most_read(method, text)].encode())
        asked = _asked_bytes(shared, method)
        # Requests share the reading of a text, unless each condition has sections of its own.
        if shared["conditions"] and most_read(method, text) < len(text):
            own *= len(shared["conditions"])
        total += (own + sum(asked)) / _BYTES_A_TOKEN + _TOKENS_A_REQUEST * len(asked)
    return round(total)


def lead(attempt: Attempt) -> float:
    """Return the margin between the two best labels, or the confidence in a set of labels."""
    if label_sets.UNLISTED in attempt.facts:
        return attempt.merit
    *_, second, first = sorted(attempt.facts["prior"].values())
    return float(first - second)


def _yes_bias(decisions: list[Decision]) -> float:
    return label_sets.yes_bias([x for each in decisions for x in each["facts"]["logits"].values()])


def _label_bias(job: Job, decisions: list[Decision]) -> Scores:
    blank = job.answer_type.task(BLANK)["id"]
    if job.multi:
        bias = _yes_bias(decisions)
        return {label: bias for each in decisions for label in each["facts"]["logits"]}
    logits: Scores = next((d["facts"]["logits"] for d in decisions if d["id"] == blank), {})
    top = max(logits.values(), default=0)
    return {label: round(max(each - top, -_MOST_BIAS), 3) for label, each in logits.items()}


def _answered(decisions: list[Decision]) -> list[Decision]:
    return [each for each in attempts(decisions) if each["facts"]]


def asked_ids(lessons: Lessons) -> set[str]:
    return {each["id"] for decisions in lessons.values() for each in decisions}


def is_stopped(lessons: Lessons) -> bool:
    return any(map(is_pending, lessons.values()))


def labels_of(job: Job, lessons: Lessons) -> dict[str, Scores]:
    """Return the models' probabilities for each text that they read, corrected for label bias."""
    logits: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    weight = TRUST["in_lessons"]
    for decisions in map(_answered, lessons.values()):
        bias = _label_bias(job, decisions)
        for each in decisions:
            for label, logit in each["facts"]["logits"].items():
                logits[each["id"]][label].append(weight * (logit - bias.get(label, 0)))
    logits.pop(job.answer_type.task(BLANK)["id"], None)

    def chances(its: list[float]) -> list[float]:
        return list(map(probability_of_lead, its)) if job.multi else probabilities(its)

    return {
        identifier: dict(zip(its, chances(list(map(fmean, its.values()))), strict=True))
        for identifier, its in logits.items()
    }


def _answer_of(job: Job, chances: Scores) -> str:
    if job.multi:
        return label_sets.joined(label for label, each in chances.items() if each >= 0.5)
    return max(chances, key=chances.__getitem__)


def _bias_of(job: Job, decisions: list[Decision]) -> Record:
    if job.multi:
        return {label_sets.YES_BIAS: _yes_bias(decisions), label_sets.UNTESTED: True}
    return {LABEL_BIAS: _label_bias(job, decisions)}


def tuning_of(job: Job, brief: Plan, first: list[Decision], trial: Lessons, later: Lessons) -> Plan:
    """Return the tuning of a job that a model taught.

    `first` has the learner's decisions from before the model labelled any row.
    """
    lessons = {step: its + later.get(step, []) for step, its in trial.items()}
    weight = TRUST["in_answers"]
    steps = {
        step: _bias_of(job, _answered(its)) | {"weight": weight, TEACHES: True}
        for step, its in lessons.items()
    }
    facts = {each["id"]: each["facts"] for each in attempts(first)}
    awaited = {d["id"] for its in lessons.values() for d in its if d["outcome"] == "pending"}
    awaited.discard(job.answer_type.task(BLANK)["id"])
    random = labels_of(job, trial)
    priors = {each: facts[each]["prior"] for each in random}
    skew = None if job.multi else find_skew(brief["shared"]["options"], random, priors)
    used = awaited if skew else {*labels_of(job, lessons), *awaited}
    read = {i: sorted(facts[i]["prior"]) for i in sorted(used)}
    agreed = sum(
        _answer_of(job, its) == facts[i][OPINIONS][BY_THE_NAMES] for i, its in random.items()
    )
    found = {
        "random": len(random),
        "agreed": agreed,
        "skew": skew,
        "is_stopped": is_stopped(lessons),
    }
    return {"steps": steps, "evidence": {}, "scale": None, "read": read, "teaching": found}


def summary_lines(job: Job, tuning: Plan, models: list[str], texts: int) -> list[str]:
    found = tuning.get("teaching", {})
    if not (tuning.get("read") or found.get("skew")):
        return []
    if found["is_stopped"]:
        return ["The language model has not labelled all its rows, so answers may still change."]
    read, names = len(tuning["read"]), " and ".join(dict.fromkeys(models))
    if skew := found.get("skew"):
        return [
            f"Warning: {names} is unreliable on this file, so its labels were not used. It gave "
            f"{skew['label']!r} to {skew['by_model']:,} of {found['random']:,} random texts, and "
            f"matching by label name gave it to {skew['by_names']:,}. "
            "Label some rows, or try another --model."
        ]
    if read >= texts:
        return [f"{names} read every text."]
    source = "the labels' names" if job.answer_type.has_named_labels else "the conditions' words"
    return [
        f"{names} read {read:,} of {texts:,} texts (--budget {budget_of(job, tuning)}), and the "
        "learned tier answered the rest.",
        f"On {found['random']:,} random texts, it agreed with {source} {found['agreed']:,} times.",
    ]
