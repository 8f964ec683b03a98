"""All that a job takes from the user's files, checked before any model is fetched."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from bureau.cascade.kinds.weighing import MANY_LABELS
from bureau.cascade.learning import BLANK
from bureau.cascade.types import Task, text_of
from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record, digest
from bureau.files.sheets.formats import require_writable
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.additions import added_rows
from bureau.jobs.answer_types import Gold
from bureau.jobs.brief import Brief, LearnerUse
from bureau.jobs.corrections import read_corrections
from bureau.jobs.job import DEFAULT_MODELS, Job
from bureau.jobs.labels import Example, Labels, portable, read_labels, speller
from bureau.jobs.language import LARGE_EMBEDDER, has_negation, is_english
from bureau.jobs.ledger import (
    Ledger,
    question_of,
    read_events,
    require_same_question,
    with_added_labels,
)
from bureau.jobs.names import LEDGER
from bureau.jobs.parsed import read_input
from bureau.jobs.roles import TRIAL_ROWS, UNASKED, certifying_rows, labels_needed
from bureau.jobs.rows import row_names, text_column
from bureau.jobs.sample import SEED
from bureau.jobs.slips import joined_warnings, slip_warnings
from bureau.jobs.teaching import TRUST, pool_size, usual_budget

LEAST_TO_LEARN = 30  # With fewer labelled texts, they cannot show which tier is better.
ENOUGH_FOR_NO_MODEL = 200  # With as many, the default model's trial costs minutes for no gain.
LARGE_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Intake:
    sheet: Sheet
    rows: list[Record]  # For each: its task's `id`, and its `role`, and perhaps its `name`.
    tasks: list[Task]
    given: list[Record]  # The labels of the input's rows.
    fitting_tasks: list[Task]
    fitting_gold: list[Record]
    labelled: list[Record]  # Every label with its text, as examples for another job.
    brief: Brief  # What the tasks share, and how the job is to be run.
    population: Counter[str]
    events: list[Record]  # The ledger, as it was read.


def take_in(
    job: Job,
    has_models: bool,
    before: Counter[str] | None = None,
    parsed: Sheet | None = None,
    events: list[Record] | None = None,
) -> Intake:
    """`before` is the `population` of an earlier run in the same work folder."""
    sheet = parsed or read_input(job)
    # An output that holds corrections is kept beside the new one.
    others = replace(job, corrections=[each for each in job.corrections if each != job.output])
    require_writable(sheet, Path(job.output), others.sources(), job.like_input)
    tasks = job.answer_type.tasks(sheet, text_column(sheet, job.texts))
    ids = [task["id"] if task else None for task in tasks]
    distinct = {task["id"]: task for task in tasks if task}
    conventions = job.answer_type.conventions(distinct)
    if events is None:
        events = read_events(Path(job.work, LEDGER))
    require_same_question(Path(job.work, LEDGER), events, job)
    reading = replace(job, labels=with_added_labels(job, events))
    labels = read_labels(reading, sheet, conventions)
    with_labels = {ids[row] for row in labels.own if ids[row]}
    corrections, warnings = read_corrections(reading, sheet, with_labels, conventions)
    labels = _gaps_filled(labels, ids, corrections)
    file, order = digest([question_of(job), sorted(filter(None, ids))]), digest(ids)
    ledger = Ledger(events, file)
    by_ledger = {i: gold for i, gold in ledger.fitting().items() if i in distinct}
    in_rounds = ledger.is_in_rounds() or bool(by_ledger)
    warnings += _overruled(job, labels, corrections, ids, ledger)
    labels, corrections = _with_ledger(job, labels, ids, ledger), corrections | by_ledger
    usable = [row for row in labels.own if ids[row]]
    own_texts = {ids[row] for row in usable}
    newer = own_texts | corrections.keys()
    labels = replace(labels, examples=[e for e in labels.examples if e.task["id"] not in newer])
    corrected = {r: corrections[i] for r, i in enumerate(ids) if i in corrections}
    mended = [
        Example(distinct[i], gold)
        for i, gold in sorted(corrections.items())
        if i in distinct and i not in own_texts
    ]
    is_whole = not 0 < job.limit < len(tasks)
    # A row that is also an example is easier than the sampled rows, which would bias the test.
    outside = [each for each in labels.examples if each.task["id"] not in distinct]
    certifying = set()
    if job.strictest and is_whole and not in_rounds:
        fitted = [row for f in ledger.failures if f.get("order") == order for row in f["fitted"]]
        drawn = [*usable, *labels.skipped]
        certifying = certifying_rows(job.strictest, drawn, len(outside), fitted)
    if certifying and (shared := len(labels.examples) - len(outside)):
        labels = replace(labels, examples=outside)
        warnings.append(f"{shared:,} examples were passed over, as this file has their texts.")
    if in_rounds and job.strictest and usable:
        warnings.append("All labels of --gold fit, as this job is labelled in rounds and audited.")
    if certifying and labels.unordered:
        warnings.append(
            f"Warning: {job.sample} has no column {SEED!r}, so a promise assumes that it was not "
            "sorted, and that no row was deleted from it."
        )
    fitting = [*labels.examples, *mended] + [
        Example(distinct[ids[row] or ""], labels.own[row]) for row in sorted({*usable} - certifying)
    ]
    spelt = speller(job, fitting)
    fitting = [Example(each.task, spelt(each.gold)) for each in fitting]
    if job.answer_type.has_named_labels:
        used = [label for each in fitting for label in job.answer_type.labels_in(each.gold)]
        warnings += slip_warnings(used, job.labels) + joined_warnings(used, job.labels, job.multi)

    added = set(range(labels.drawn_from or len(ids), len(ids)))
    if job.gold and usable and before:
        added = added_rows(ids, usable, before)
    roles = dict.fromkeys(added, "added") | dict.fromkeys(corrected, "corrected")
    roles |= dict.fromkeys(labels.skipped if certifying else (), "skipped")
    roles |= dict.fromkeys(labels.own, "fits") | dict.fromkeys(certifying, "certifies")
    rows: list[Record] = [{"id": each, "role": roles.get(row, "")} for row, each in enumerate(ids)]
    for row, name in zip(rows, row_names(sheet, job), strict=False):
        row["name"] = name
    rows = rows[: job.limit or None]
    asked = {r["id"]: distinct[r["id"]] for r in rows if r["id"] and r["role"] not in UNASKED}

    brief = _brief(job, fitting, conventions, has_models, list(distinct.values()), in_rounds)
    brief |= {"file": file, "order": order, "fit_key": ledger.fit_key(), "in_rounds": in_rounds}
    brief |= _standing(job, labels, len(usable), len(certifying))
    brief |= {"added": len(added), "is_whole": is_whole}
    brief["corrected"] = sum(ids[r] not in by_ledger for r in corrected.keys() - labels.own.keys())
    brief["predictions"] = {i: p for i, p in ledger.predictions.items() if i in by_ledger}
    brief["from_ledger"] = len(ledger.labels)
    brief["stray_corrections"] = len(corrections.keys() - distinct.keys())
    # The report saves earlier corrections with its new ones, also those that no listed row holds.
    shown = {row["id"] for row in rows if row["role"] == "corrected"}
    brief["other_corrections"] = {i: gold for i, gold in corrections.items() if i not in shown}
    if brief["learned"] == "taught" and not certifying and (found := _negations(job, distinct)):
        brief["shared"]["negates"] = True
        warnings += found
    brief["warnings"] = warnings
    fitting_tasks, fitting_gold = _fitting(job, fitting, brief, list(asked.values()))
    everything = [*labels.examples, *mended]
    everything += [Example(distinct[ids[row] or ""], labels.own[row]) for row in usable]
    return Intake(
        sheet,
        rows,
        list(asked.values()),
        [
            {"row": row, "gold": spelt(gold)}
            for row, gold in sorted((corrected | labels.own).items())
        ],
        fitting_tasks,
        fitting_gold,
        [{"text": text_of(each.task), "label": portable(job, each.gold)} for each in everything],
        brief,
        Counter(each for row, each in enumerate(ids) if each and row not in added and usable),
        events,
    )


def _negations(job: Job, tasks: dict[str, Task]) -> list[str]:
    """A warning, if a condition has one. The opposite of one of several is not that of all."""
    among_english = bool(job.where) and is_english(map(text_of, islice(tasks.values(), 500)))
    negated = [each for each in job.where if has_negation(each, among_english)]
    opposite = ", or ask for the opposite and take the rows with no" * (len(job.where) == 1)
    return [
        f"Warning: no row is accepted, as both tiers may overlook the negation in {first!r}. "
        f"Label {LEAST_TO_LEARN} rows or more{opposite}."
        for first in negated[:1]
    ]


def _gaps_filled(labels: Labels, ids: list[str | None], corrections: dict[str, Gold]) -> Labels:
    """A drawn row with no text needs no label, and one that was corrected has one."""
    filled = {row: corrections[i] for row in labels.skipped if (i := ids[row]) in corrections}
    skipped = tuple(row for row in labels.skipped if ids[row] and row not in filled)
    return replace(labels, own=labels.own | filled, skipped=skipped)


def _overruled(
    job: Job, labels: Labels, corrections: dict[str, Gold], ids: list[str | None], ledger: Ledger
) -> list[str]:
    rows = [
        row + 1
        for row, each in enumerate(ids)
        if (own := ledger.labels.get(each or ""))
        and (other := labels.own.get(row, corrections.get(each or "")))
        and not job.answer_type.is_right(own, other)
    ]
    return [
        f"Warning: {len(rows):,} rows have another label in `bureau label`, which stands; change "
        f"it there. The first is row {first}."
        for first in rows[:1]
    ]


def _with_ledger(job: Job, labels: Labels, ids: list[str | None], ledger: Ledger) -> Labels:
    """Its labels overrule the file's, and those of texts that the file has lost are examples."""
    later, present = ledger.fitting(), set(ids)
    own = {row: later.get(ids[row] or "", gold) for row, gold in labels.own.items()}
    lost = [i for i in sorted(later) if i not in present]
    examples = [Example(job.answer_type.task(ledger.texts[i]), later[i]) for i in lost]
    return replace(labels, own=own, examples=labels.examples + examples)


def _standing(job: Job, labels: Labels, own: int, certifying: int) -> Brief:
    share = job.strictest
    return {
        "own_labels": own,
        "other_labels": len(labels.examples),
        "certifying": certifying,
        "labels_needed": labels_needed(share, len(labels.examples)) if share else None,
        "sample_skipped": len(labels.skipped),
        "sample_foreign": labels.foreign,
    }


def _brief(
    job: Job,
    fitting: list[Example],
    conventions: list[str],
    has_models: bool,
    tasks: list[Task],
    in_rounds: bool,
) -> Brief:
    options = job.answer_type.options([example.gold for example in fitting])
    count = len({example.task["id"] for example in fitting})
    for label in job.recall.keys() - {*options}:
        raise BureauError(f"--recall names {label!r}, which is no label; {suggest(label, options)}")
    # A person who labels in rounds is the teacher, and each round would change a model's prompt.
    is_default = job.models == [DEFAULT_MODELS] and not job.policy
    enough = 2 if in_rounds else ENOUGH_FOR_NO_MODEL
    spares_models = is_default and job.answer_type.has_options and count >= enough
    has_models &= not spares_models
    learned: LearnerUse = "none"
    if count >= LEAST_TO_LEARN or (count > 1 and not has_models and not in_rounds):
        learned = "answers"
    elif job.answer_type.can_be_taught and not job.policy and (has_models or not in_rounds):
        learned = "taught"
    elif len(options) > MANY_LABELS or (
        not has_models and (count > 1 or job.answer_type.has_named_labels)
    ):
        learned = "shortlists"
    texts = [example.task for example in fitting] if learned == "answers" else tasks[:500]
    is_large = sum(len(text_of(task)) for task in tasks) > LARGE_CHARACTERS
    embedder = "english" if is_english(map(text_of, texts)) else "multilingual"
    # With no labels, the embedder's own knowledge of the names counts most.
    if embedder == "english" and learned == "taught" and job.answer_type.has_named_labels:
        embedder = embedder if is_large else LARGE_EMBEDDER
    shared: Task = {
        "question": job.question,
        "options": options,
        "conditions": job.where,
        "fields": job.field_types,
        "descriptions": job.labels | {n: f.get("description", "") for n, f in job.fields.items()},
        "conventions": conventions,
        "examples": _shown(job, fitting, len(options)),
    }
    if job.lists:
        shared["lists"] = job.lists
    if job.multi:
        shared["multi"] = True
        shared["may_have_none"] = not all(job.answer_type.labels_in(e.gold) for e in fitting)
    return {
        "shared": shared,
        "steps": {},
        "learned": learned,
        "embedder": job.embedder or embedder,
        "is_large": is_large,
        "trust": TRUST,
        "budget": usual_budget(options),
        "longest": max((len(text_of(t)) for t in (*tasks, *(e.task for e in fitting))), default=0),
        "spares_models": spares_models,
    }


def _shown(job: Job, fitting: list[Example], options: int) -> list[Record]:
    """The examples for the prompts: short rows of middling length, and the labels in turn."""
    groups: dict[str, dict[str, Example]] = defaultdict(dict)
    for example in fitting:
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


def _fitting(
    job: Job, fitting: list[Example], brief: Brief, asked: list[Task]
) -> tuple[list[Task], list[Record]]:
    """The labelled texts; the labels' own names; and texts with no label, for a model's trial."""
    tasks = [example.task for example in fitting]
    gold = [{"id": e.task["id"], "gold": e.gold, "is_row": True} for e in fitting]
    kind, options = job.answer_type, brief["shared"]["options"]
    is_taught = brief["learned"] == "taught"
    if is_taught or (kind.has_named_labels and brief["learned"] != "none"):
        for option, words in kind.names(options).items():
            tasks.append(kind.task(words))
            gold.append({"id": tasks[-1]["id"], "gold": option, "is_row": False})
    if is_taught or (kind.has_named_labels and brief["learned"] != "answers"):
        # Sorted by id, which is a hash: a random sample that added rows seldom change.
        count = pool_size(job) if is_taught else TRIAL_ROWS
        tasks += sorted(asked, key=lambda task: str(task["id"]))[:count]
        tasks += [kind.task(BLANK)] * (kind.has_named_labels and brief["learned"] != "shortlists")
    distinct = {task["id"]: task for task in tasks}
    gold.sort(key=lambda record: json.dumps(record, sort_keys=True))
    return [distinct[each] for each in sorted(distinct)], gold
