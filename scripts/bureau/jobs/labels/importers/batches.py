"""A batch of rows to label in a spreadsheet, and the labels that come back in it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from bureau.cascade.comparing import known_label
from bureau.files.errors import BureauError, counted, located
from bureau.files.records import Record
from bureau.files.sheets.sheet import Sheet, as_text, is_blank
from bureau.jobs.answer_types import Gold
from bureau.jobs.labels.importers.files import source_name
from bureau.jobs.labels.importers.sample import LABEL, TASK
from bureau.jobs.labels.store import Label, Origin, Store
from bureau.jobs.labels.warnings import letters_of, looks_joined, near_label, some
from bureau.jobs.learning.batches import SHARED
from bureau.jobs.learning.recheck import RECHECK
from bureau.jobs.learning.results import Results
from bureau.jobs.rows import DEFAULT_TEXT, text_keys
from bureau.jobs.spec import Job

SKIP, NEW = "?", "+"
BATCH = "bureau_batch"  # The column by which a job recognises its own batches.


def options_of(results: Results, store: Store) -> list[str]:
    """Return the job's options, with the labels that were added since its last run."""
    later = results.job.answer_type.label_counts(results.given(store).values())
    return store.renaming.labels([*results.plan["shared"]["options"], *sorted(later)])


def read_typed(
    store: Store, cells: list[object], options: list[str], conventions: list[str]
) -> Gold:
    """Parse a label that a person typed, adding it to `options` if it is new.

    A new label that resembles a known one must start with a +, since it may be a typo.
    """
    if not (kind := store.job.answer_type).has_named_labels:
        return kind.read_label(cells, conventions)
    names, renaming = [], store.renaming
    for text in kind.typed_labels(cells[0]):
        # A batch may have been exported before the label set was edited.
        former = known_label(text.removeprefix(NEW), [*renaming.names, *renaming.dropped])
        if not former or known_label(text, options):
            names.append(_option_meant(store.job, text, options))
        elif text.startswith(NEW):
            raise BureauError(f"{former!r} was renamed or dropped; choose another name")
        else:
            names.append(former)
    return renaming.answer(kind, kind.holding(names))


def _option_meant(job: Job, text: str, options: list[str]) -> str:
    if known := known_label(text, options):
        return known
    text = text.removeprefix("'")
    label = str(
        replace(job, labels={}, multi=False).answer_type.read_label([text.removeprefix(NEW)], [])
    )
    same = [x for x in options if letters_of(x) == letters_of(label) and not text.startswith(NEW)]
    if known := known_label(label, options) or (same[0] if len(same) == 1 else ""):
        return known
    if not label:
        raise BureauError(f"write the new label after the {NEW}")
    if not text.startswith(NEW) and (
        label == SKIP or looks_joined(label, [*map(letters_of, options)])
    ):
        remedy = f"join labels with ';', or write {SKIP} alone" if job.multi else "give one"
        raise BureauError(f"{label!r} is not one label; {remedy}. To add it, write {NEW}{label}")
    if not text.startswith(NEW) and (near := near_label(label, options)):
        raise BureauError(f"is {label!r} a typo for {near!r}? To add it, write {NEW}{label}")
    options.append(label)
    return label


def _blank_columns(job: Job, sheet: Sheet) -> list[str]:
    """Return the names of a batch's columns for `label` and for each field."""
    taken = Sheet("", list(sheet.columns), [])
    own = {index for name in job.gold for index in sheet.matching(name)}
    return [
        name if own & {*sheet.matching(name)} else taken.add_column(name, [])
        for name in (LABEL, *(field for field in job.fields if field != LABEL))
    ]


def batch_sheet(
    results: Results,
    sheet: Sheet,
    ids: list[str],
    options: list[str],
    name_of_batch: str = "",
    earlier: Mapping[str, Gold] | None = None,
) -> Sheet:
    """Return the rows to label, without the predictions, which could bias an audit.

    Rows that are to be checked again come with their `earlier` labels filled in.
    """
    rows = [results.first_rows[each] for each in ids]
    batch = replace(sheet, columns=list(sheet.columns), rows=[list(sheet.rows[n]) for n in rows])
    batch.places, batch.choices = [sheet.places[n] for n in rows], {}
    label, *fields = _blank_columns(results.job, sheet)
    for name in (*fields, label):
        if not batch.matching(name):
            batch.add_column(name, [None] * len(ids))
        batch.choices[column := batch.matching(name)[0]] = options if name == label else []
        # Overwrite the cell, which may already hold a label from the input.
        for row, identifier in zip(batch.rows, ids, strict=True):
            row[column] = (earlier or {}).get(identifier) if name == label else None
    batch.add_column(TASK, list(ids))
    batch.add_column(BATCH, [name_of_batch] * len(ids))
    return batch


def _cells(batch: Sheet, name: str) -> list[str]:
    cells = batch.column(name) if batch.matching(name) else [""] * len(batch.rows)
    return [as_text(cell).strip().lower() for cell in cells]


def _letters(key: tuple[str, ...]) -> str:
    """Return the part of a text that survives any encoding in which a spreadsheet may save it."""
    return re.sub("[^A-Za-z0-9]", "", "".join(key)).lower()


def _texts(results: Results, sheet: Sheet, batch: Sheet) -> list[tuple[str, str]]:
    """Return each row's id and text. A spreadsheet may have taken an id for a number."""
    names = results.job.texts or sheet.columns[:1] * (len(sheet.columns) == 1)
    ours, ids = text_keys(sheet, names), _cells(batch, TASK)
    has_texts = all(map(batch.matching, names or [DEFAULT_TEXT]))
    if not has_texts and all(each in results.first_rows for each in ids):
        return [(each, results.texts[results.first_rows[each]]) for each in ids]
    by_text = {key: row["id"] for key, row in zip(ours, results.rows, strict=True)}
    found = []
    for row, (named, key) in enumerate(zip(ids, text_keys(batch, names), strict=True)):
        if (number := results.first_rows.get(named)) is not None:
            is_other = key != ours[number] and by_text.get(key, named) != named
            if is_other or _letters(key) != _letters(ours[number]):
                raise BureauError(
                    f"{batch.place(row)}: this is not the text that has this {TASK!r}; a column "
                    "was edited, or sorted without the others"
                )
            found.append((named, results.texts[number]))
        elif identifier := by_text.get(key):
            found.append((identifier, results.texts[results.first_rows[identifier]]))
        elif results.job.answer_type.task(text := "\n\n".join(filter(None, key)))["id"] == named:
            found.append((named, text))  # The row has left the file, but is kept for training.
        else:
            raise BureauError(f"{batch.place(row)}: {sheet.source} has no such row")
    return found


def _read_labels(
    results: Results, store: Store, sheet: Sheet, batch: Sheet, texts: list[str], options: list[str]
) -> dict[int, Gold | None]:
    """Return each filled row's label, or None if it was skipped."""
    job, kind = results.job, results.job.answer_type
    label, *fields = names = _blank_columns(job, sheet)
    columns: list[list[object]] = [
        batch.column(name) if batch.matching(name) else [None] * len(texts) for name in names
    ]
    marks = kind.label_conventions(columns[1:], texts, results.plan["shared"]["conventions"])
    found: dict[int, Gold | None] = {}
    for row, its in enumerate(zip(*columns, strict=True)):
        cell, *cells = (None if kind.is_unlabelled(each, options) else each for each in its)
        with located(batch.place(row)):
            if as_text(cell).strip() == SKIP and SKIP not in options:
                found[row] = None
            elif not all(map(is_blank, (cell, *cells))):
                if as_text(cell).strip().removeprefix("'") == "-" and job.fields:
                    cells = [None] * len(job.fields)
                elif not is_blank(cell):
                    cells = [cell]
                found[row] = read_typed(store, cells, options, marks)
    if not found:
        wanted = ", ".join(map(repr, fields or [label]))
        raise BureauError(f"{batch.source}: no row has a label in {wanted}; {SKIP} skips a row")
    return found


def annotation(
    results: Results,
    store: Store,
    identifier: str,
    label: Gold | None,
    origin: Origin,
    batch: Record,
    annotator: str = "",
) -> Label:
    """Return a person's label for a row. `batch` is the batch that had the row, or is empty."""
    annotator = annotator or batch.get("annotator", "")
    if is_shared := identifier in batch.get("shared", []):
        batch = {"drawn": SHARED, "in_rounds": batch["in_rounds"]}
    drawn, prediction = batch.get("drawn", "chosen"), results.prediction(identifier)
    # People pick the rows that look wrong, so predictions for those are a biased measure.
    has_score = prediction.score is not None and results.plan["learned"] == "answers"
    is_measured = batch and has_score and not is_shared
    number = results.first_rows.get(identifier)
    return Label(
        identifier,
        "" if number is None else results.texts[number],
        label,
        origin,
        replaces=batch.get("conflicts", {}).get(identifier, []) if label is not None else [],
        columns=results.job.texts,
        annotator=annotator,
        drawn=drawn,
        audit=batch.get("audit", ""),
        predicted={"answer": prediction.answer, "merit": prediction.score} if is_measured else None,
        in_rounds=batch.get("in_rounds", not results.job.strictest),
        named=[x for x in results.job.answer_type.labels_in(label) if x in store.job.labels],
    )


def latest_batch(store: Store, identifier: str) -> Record:
    return next((x for x in reversed(store.batches.values()) if identifier in x["ids"]), {})


def import_batch(
    results: Results, store: Store, sheet: Sheet, batch: Sheet, annotator: str = ""
) -> list[str]:
    """Add a batch's labels to the store, and return what to tell the user about them."""
    names, source = _cells(batch, BATCH), source_name(store, batch.source)
    for row, name in enumerate(names):
        if name and name not in store.batches:
            raise BureauError(
                f"{batch.place(row)}: this batch is from another job; import it there"
            )
    options, rows = options_of(results, store), _texts(results, sheet, batch)
    known, ids = len(options), [identifier for identifier, _ in rows]
    filled = _read_labels(results, store, sheet, batch, [text for _, text in rows], options)
    # Blank rows before the last filled one were skipped. Those after it were never looked at.
    order = store.batches.get(names[0], latest_batch(store, ids[0]))
    handed = order.get("ids", []) if {*ids} <= {*order.get("ids", [])} else []
    last = max((handed.index(ids[row]) for row in filled if handed), default=0)
    blank = {*ids[: max(filled)], *({*handed[:last]} - {*ids})} - {ids[row] for row in filled}
    entries = [(*rows[row], label, names[row]) for row, label in filled.items()]
    entries += [(i, "", None, names[0]) for i in sorted(blank) if not store.standing(i)]
    given_before = {(x.id, x.batch, str(x.label), x.annotator) for x in store.history if x.source}
    # Two people may have filled copies of one batch. An unnamed copy counts as a repeat.
    given_before |= {(i, name, label, "") for i, name, label, _ in given_before}
    current = {(each.id, each.slot): each for each in store.labels("batch")}
    labels, copies, changed, stale = list[Label](), Counter[str](), list[str](), list[str]()
    earlier = results.labels_by_text(store)
    taken = Counter[bool]()  # Keyed by whether the row was skipped.
    for identifier, text, label, name in entries:
        its_batch = store.batches.get(name) or latest_batch(store, identifier)
        if label is None and its_batch.get("drawn") == RECHECK:
            label = earlier.get(identifier)  # It keeps its label, and is not offered again.
        new = annotation(results, store, identifier, label, "batch", its_batch, annotator)
        new = replace(
            new, text=new.text or text, source=source, batch=name, copy=copies[identifier]
        )
        copies[identifier] += 1
        standing = [each.label for each in store.standing(identifier) if each.label is not None]
        own, row = current.get((identifier, new.slot)), results.first_rows.get(identifier, -1) + 1
        work = identifier, name, str(label), "" if own else annotator
        if label is None and standing and (own or identifier not in store.settled.conflicts):
            stale.append(f"row {row} keeps {standing[-1]!r}, and is not skipped")
        elif work not in given_before or not store.standing(identifier):
            labels.append(replace(new, replaces=[*new.replaces, *(own.replaces if own else [])]))
            taken[label is None] += 1
            if own and own.label is not None:
                changed.append(f"row {row} from {own.label!r} to {label!r}")
        elif label in standing and not own:
            labels.append(new)  # Keep it, in case the other file's labels are withdrawn.
        elif standing and label not in standing:
            stale.append(f"row {row} keeps {standing[-1]!r}, which is newer than {label!r}")
    store.add(*(each.to_event() for each in labels))
    notes = [
        f"Took {counted(taken[False], 'label')} from {batch.source}"
        + (f"; you skipped {counted(taken[True], 'row')}." if taken[True] else ".")
    ]
    if not taken:
        notes = [f"The labels of {batch.source} were imported before, so no label is changed."]
    if added := options[known:]:
        notes.append(f"New labels: {', '.join(map(repr, added))}.")
    if changed:
        notes.append(
            f"{Path(source).name} changed {len(changed):,} of its own labels: {some(changed)}."
        )
    if stale:
        notes.append(
            f"Warning: the labels of {counted(len(stale), 'row')} conflict: {some(stale)}."
        )
    return notes
