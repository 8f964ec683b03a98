"""Loading a job's files: its rows, the labels for the store, and the role of each row."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, takewhile
from pathlib import Path

from bureau.cascade.negation import is_known_language
from bureau.cascade.types import Task, text_of
from bureau.files.errors import counted
from bureau.files.records import Record, digest
from bureau.files.sheets.formats import require_writable
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification import split
from bureau.jobs.certification.audit import random_order
from bureau.jobs.discovery.proposal import members_of
from bureau.jobs.labels.importers.columns import GoldRows
from bureau.jobs.labels.importers.files import Importer
from bureau.jobs.labels.importers.sample import SEED
from bureau.jobs.labels.store import Store
from bureau.jobs.labels.warnings import joined_warnings, some, speller, typo_warnings
from bureau.jobs.language import has_negation, is_english
from bureau.jobs.learning.batches import SHARED
from bureau.jobs.learning.recheck import RECHECK
from bureau.jobs.learning.selection import TRIAL_ROWS
from bureau.jobs.learning.teaching import TRUST, pool_size, usual_budget
from bureau.jobs.output.breakdown import groups_of
from bureau.jobs.parsed import read_input
from bureau.jobs.plan import (
    LEAST_TO_LEARN,
    TRAINING,
    Example,
    Plan,
    Role,
    Row,
    make_plan,
    training_set,
)
from bureau.jobs.rows import mark_of, row_names, text_column, text_ids, texts_under
from bureau.jobs.spec import Job


@dataclass(frozen=True)
class Inputs:
    sheet: Sheet
    rows: list[Row]
    tasks: list[Task]  # The tasks that need a prediction.
    gold: list[Record]  # The gold labels, each with its row.
    training_tasks: list[Task]
    training_gold: list[Record]
    plan: Plan


def _unrelated_audits(store: Store, sheet: Sheet) -> list[str]:
    """Return the audits whose rows this file mostly lacks, whichever columns the job now reads."""
    present = cache(lambda columns: {*map(mark_of, texts_under(store.job, sheet, columns))})
    return [
        audit.id
        for audit in store.audits.values()
        if 2 * len(present(tuple(audit.columns)) & {*audit.marks}) < len(audit.marks)
    ]


def _changes(store: Store, sheet: Sheet, ids: split.Ids, gold: GoldRows) -> tuple[set[int], bool]:
    """Return the rows added since the gold labels, and whether deletions biased those labels.

    A sample records how many rows it was drawn from. For a column, the store remembers the rows.
    """
    job, before = store.job, store.population
    if not job.gold or not gold.labels:
        return set(range(gold.drawn_from or len(ids), len(ids))), False
    added, is_selective = set[int](), False
    if before:
        theirs = ids if before["columns"] == job.texts else text_ids(job, sheet, before["columns"])
        added = split.added_rows(theirs, gold.labels, before)
        # A column that was filled afresh is a sample of the rows that are left.
        kept = sum(theirs[row] in before.get("labelled", {}) for row in gold.labels)
        is_selective = 2 * kept > len(gold.labels) and split.is_removal_selective(theirs, before)
    rows = Counter(each for row, each in enumerate(ids) if each and row not in added)
    labelled = Counter(filter(None, (ids[row] for row in gold.labels if row not in added)))
    now = {"event": "population", "columns": job.texts, "rows": rows, "labelled": labelled}
    if not is_selective and any(before.get(key) != value for key, value in now.items()):
        store.add(now)
    return added, is_selective


def _held_out(
    store: Store, ids: split.Ids, gold: GoldRows, examples: int
) -> tuple[set[int], list[int]]:
    """Return the test rows, and the rows that were drawn and have no gold label."""
    job, blank = store.job, [row for row in gold.skipped if ids[row]]
    made = (
        x for x in reversed(store.audits.values()) if x.draws and x.question == job.question_key
    )
    earlier = {*next((audit.draws for audit in made), [])}
    # Emptying the cells of a few test rows must not take their errors out of the next test.
    emptied = {identifier for identifier, _ in earlier} - {
        ids[row] for row in (*gold.labels, *blank)
    }
    if 2 * len(emptied) < len(earlier):
        blank += {ids[row]: row for row in range(len(ids)) if ids[row] in emptied}.values()
    drawn = split.draws_of(ids, gold.labels, blank)
    return split.held_out_rows(job.strictest, drawn, examples, earlier), blank


def _negation_warnings(job: Job, tasks: dict[str, Task]) -> list[str]:
    among_english = bool(job.where) and is_english(map(text_of, islice(tasks.values(), 500)))
    negated = [each for each in job.where if has_negation(each, among_english)]
    # The opposite of one of several conditions is not the opposite of them all.
    opposite = ", or ask for the opposite and take the rows with no" if len(job.where) == 1 else ""
    return [
        f"Warning: no row is likely, as a model may overlook a negation, and {first!r} "
        + ("has one. " if is_known_language(first, among_english) else "may have one. ")
        + f"Label {LEAST_TO_LEARN} rows or more{opposite}."
        for first in negated[:1]
    ]


def _gold_warnings(job: Job, gold: GoldRows, is_tested: bool, blank: list[int]) -> list[str]:
    warnings = {
        f"{job.sample} does not match this file's rows, so it is used for training only.": (
            job.sample and not gold.is_random
        ),
        f"{job.sample} has no column {SEED!r}, so a promise assumes that it was not sorted, and "
        "that no row was deleted from it.": is_tested and gold.is_unordered,
        f"the random sample has {counted(len(blank), 'blank or missing row')}. Those that are test "
        "rows count as wrong. Label them all, with a new label if none fits.": is_tested and blank,
    }
    return [f"Warning: {each}" for each, applies in warnings.items() if applies]


def _training_labels(
    store: Store, ids: split.Ids, gold: GoldRows, held_out: set[int]
) -> list[tuple[str, str, Gold]]:
    """Return the id, text and label of each training example.

    While there are test rows, a row of the file is used for training only if it has a gold label.
    People choose which rows to correct, so the remaining rows would be unlike the test rows.
    """
    settled, present, found = store.settled, {*ids}, []
    with_gold = {ids[row] for row in gold.labels}
    for identifier in store.texts():
        if identifier in with_gold or (held_out and identifier in present):
            continue
        standing = store.standing(identifier, with_examples=True)
        if identifier in settled.labels:
            text = max((each.text for each in standing), key=len)
            found.append((identifier, text, settled.labels[identifier]))
        elif identifier not in settled.conflicts:
            found += [
                (x.id, x.text, x.label) for x in standing if x.origin == "example" and x.label
            ]
    for row in sorted(gold.labels.keys() - held_out):
        if (name := ids[row]) and name not in settled.conflicts:
            found.append((name, "", settled.labels.get(name, gold.labels[row])))
    return [each for each in found if each[1] or each[0] in present]


def load_inputs(store: Store, has_models: bool, parsed: Sheet | None = None) -> Inputs:
    """Read the job's files, import their labels into the store, and plan the run."""
    job, kind = store.job, store.job.answer_type
    sheet = parsed or read_input(job)
    # An output that holds corrections is kept beside the new one.
    others = replace(job, corrections=[each for each in job.corrections if each != job.output])
    require_writable(sheet, Path(job.output), others.sources(), job.like_input)
    for path in job.table_files().values():
        require_writable(Sheet("", [], []), path, others.sources())
    if job.summary:
        require_writable(replace(sheet, rows=[]), Path(job.summary), job.sources())
    if job.by:
        groups_of(sheet, job.by)
    tasks = kind.tasks(sheet, texts := text_column(sheet, job.texts))
    ids = [task["id"] if task else None for task in tasks]
    distinct = {task["id"]: task for task in tasks if task}
    conventions = kind.conventions(distinct)
    importer = Importer(store, sheet, ids, texts, conventions)
    gold, warnings = importer.run(), importer.notes

    in_rounds = any(each.in_rounds and each.id in distinct for each in store.labels())
    is_whole, held_out, blank = not 0 < job.limit < len(tasks), set[int](), list[int]()
    examples = {each.id for each in store.labels("example")}
    if job.strictest and is_whole and gold.is_random and not in_rounds:
        held_out, blank = _held_out(store, ids, gold, len(examples - distinct.keys()))
    unfilled = [row for row in blank if ids[row] not in store.settled.labels]
    warnings += _gold_warnings(job, gold, bool(held_out), unfilled)
    if held_out and (shared := examples & distinct.keys() - {ids[row] for row in gold.labels}):
        warnings.append(f"Ignored {counted(len(shared), 'example')} whose text is in the input.")
    labels = _training_labels(store, ids, gold, held_out)
    spelt = speller(job, (x for x, _ in kind.label_counts(g for *_, g in labels).most_common()))
    training = [Example(distinct.get(i) or kind.task(text), spelt(g)) for i, text, g in labels]
    if kind.has_named_labels:
        used = [label for each in training for label in kind.labels_in(each.gold)]
        warnings += typo_warnings(used, job.labels) + joined_warnings(used, job.labels, job.multi)

    added, is_selective = _changes(store, sheet, ids, gold)
    roles: dict[int, Role] = dict.fromkeys(added, "added")
    roles |= dict.fromkeys(blank, "skipped") if held_out else {}
    if not held_out:
        roles |= {row: "corrected" for row, each in enumerate(ids) if each in store.settled.labels}
    roles |= dict.fromkeys(gold.labels, "fits")
    roles |= dict.fromkeys(held_out, "certifies")
    rows: list[Row] = [{"id": each, "role": roles.get(row, "")} for row, each in enumerate(ids)]
    for row, name in zip(rows, row_names(sheet, job), strict=False):
        row["name"] = name
    rows = rows[: job.limit or None]
    asked = {i: distinct[i] for row in rows if (i := row["id"]) and row["role"] not in TRAINING}

    plan = make_plan(job, training, list(distinct.values()), conventions, has_models, in_rounds)
    if "few_labels" in plan["shared"] and (negations := _negation_warnings(job, distinct)):
        plan["shared"]["negates"] = True
        warnings += [] if held_out else negations
    members = members_of(store, plan["shared"]["options"])
    if job.proposal and (lacking := [repr(name) for name in job.labels if not members[name]]):
        warnings.append(
            f"These labels have no examples from `bureau discover`: {some(lacking)}. "
            "Their counts are unreliable until you label some rows."
        )
    trained, earlier = {each.task["id"] for each in training}, dict[str, Record | None]()
    order = random_order(Counter(filter(None, ids)), job.question_key) if in_rounds else []
    chosen = trained - {*takewhile(lambda each: each in trained or each in store.settled, order)}
    for label in store.history:
        if label.id in chosen and label.drawn not in ("", "random", SHARED, RECHECK):
            earlier.setdefault(label.id, label.predicted)
    plan |= {
        "trust": TRUST,
        "budget": usual_budget(plan["shared"]["options"]),
        "is_whole": is_whole,
        "training_key": store.training_key(),
        "training_digest": digest(sorted(digest([x.task["id"], x.gold]) for x in training)),
        "predictions": earlier,
        "unrelated_audits": _unrelated_audits(store, sheet),
        "is_random": gold.is_random and not is_selective,
        "own_labels": sum(bool(ids[row]) for row in gold.labels),
        "certifying": len(held_out),
        "labels_needed": split.labels_needed(job.strictest, len(examples))
        if job.strictest
        else None,
        "warnings": warnings,
    }
    # An id is a hash, so the first ones are a random sample that added rows seldom change.
    pool = sorted(asked)[: pool_size(job) if plan["learned"] == "taught" else TRIAL_ROWS]
    return Inputs(
        sheet,
        rows,
        list(asked.values()),
        [{"row": row, "gold": label} for row, label in sorted(gold.labels.items())],
        *training_set(job, plan, training, [asked[each] for each in pool], members),
        plan,
    )
