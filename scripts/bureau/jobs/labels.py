"""The user's labels, from a column, a sample or files of examples, in normal form."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from pathlib import Path

from bureau.cascade.comparing import label_key, same_label, wrong_fields
from bureau.cascade.kinds.candidates import NUMERIC
from bureau.cascade.kinds.yes_no import NO, YES
from bureau.cascade.types import Task
from bureau.cascade.values.conventions import read_span
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError, located, suggest
from bureau.files.records import Record
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import Sheet, as_text, folded, is_blank
from bureau.jobs import sample
from bureau.jobs.job import Job
from bureau.jobs.rows import main_column, make_task, text_column, text_keys, tidy

ABSENT_VALUE = "-"  # Labels a row that has none of the fields.
_YES_OR_NO = dict.fromkeys(("yes", "y", "true", "1", "sim", "s", "verdadeiro"), YES)
_YES_OR_NO |= dict.fromkeys(("no", "n", "false", "0", "nao", "falso"), NO)

Gold = str | Record


@dataclass(frozen=True)
class Example:
    task: Task
    gold: Gold


@dataclass(frozen=True)
class Labels:
    own: dict[int, Gold]  # Of the input's rows, by index.
    examples: list[Example]
    drawn_from: int = 0  # The rows that the file had when the sample was drawn.
    skipped: tuple[int, ...] = ()  # Rows with no label that were drawn before a labelled one.
    foreign: bool = False  # The sample is of another file.
    unordered: bool = False  # The order in which the sample was drawn is not known.


def read_label(job: Job, cell: object) -> str:
    # A column of whole numbers with gaps is saved as 1.0, 2.0 by many programs.
    label = " ".join(tidy(as_text(cell)).split())
    label = (
        label.removesuffix(".0") if label[:-2].isdecimal() and label not in job.labels else label
    )
    if job.command == "filter":
        if (key := folded(label_key(label))) not in _YES_OR_NO:
            raise BureauError(f"the label is {label[:60]!r}; write yes or no")
        return _YES_OR_NO[key]
    if not job.labels or label in job.labels:
        return label
    known = {label_key(each): each for each in job.labels}
    if label_key(label) not in known:
        raise BureauError(f"{label[:60]!r} is not among --labels; {suggest(label, job.labels)}")
    return known[label_key(label)]


def read_value(name: str, kind: str, cell: object, conventions: list[str]) -> str | None:
    text = as_text(cell).strip()
    if text in ("", ABSENT_VALUE):
        return None
    if kind == "text":
        return text
    if kind == "date" and isinstance(cell, date):
        return text[:10]
    if kind in NUMERIC and type(cell) in (int, float, Decimal) and text[-1].isdigit():
        return f"{Decimal(text):f}"
    spans = spans_in(text, kind, name)
    # A label is one value, so the spaces in 4 780 part its thousands.
    spans = tuple(s for s in spans if s.end - s.start == len(text)) or spans
    if len(spans) != 1:
        raise BureauError(f"{text[:60]!r} cannot be read as one {kind} for '{name}'")
    value, doubt = read_span(replace(spans[0], doubt=""), conventions)
    if doubt:
        raise BureauError(f"{text!r} for '{name}' can be read in two ways; give --locale")
    return value


def _fields(job: Job, cells: list[object], conventions: list[str]) -> Record:
    only = cells[0]
    if len(cells) == 1 and (len(job.fields) > 1 or as_text(only).lstrip().startswith("{")):
        try:
            given = {folded(key): value for key, value in json.loads(as_text(only)).items()}
        except (ValueError, AttributeError, RecursionError):
            raise BureauError(
                "the label is no JSON object; give --gold one column for each field"
            ) from None
        if not given.keys() & map(folded, job.fields):
            raise BureauError(f"the label has none of the keys {', '.join(job.fields)}")
        cells = [given.get(folded(name)) for name in job.fields]
    return {
        name: read_value(name, field["type"], cell, conventions)
        for (name, field), cell in zip(job.fields.items(), cells, strict=True)
    }


def labels_in(
    job: Job, sheet: Sheet, columns: list[str], conventions: list[str]
) -> dict[int, Gold]:
    found: dict[int, Gold] = {}
    for row, cells in enumerate(zip(*map(sheet.column, columns), strict=True)):
        if not all(map(is_blank, cells)):
            with located(sheet.place(row)):
                is_fields = job.command == "extract"
                found[row] = (
                    _fields(job, [*cells], conventions) if is_fields else read_label(job, *cells)
                )
    return found


def _text_names(job: Job, other: Sheet) -> list[str]:
    """Examples may have their whole text in the default column."""
    has_all = all(other.has(name) or other.matching(name) for name in job.texts)
    return job.texts if has_all else []


def _other_file(
    job: Job, name: str, conventions: list[str]
) -> tuple[Sheet, list[str], dict[int, Gold]]:
    sheet = read_sheet(Path(name), main_column(job.texts))
    texts = text_column(sheet, _text_names(job, sheet))
    choices = [job.gold, list(job.fields), [sample.LABEL]]
    columns = next((c for c in choices if c and all(map(sheet.matching, c))), choices[-1])
    if sheet.matching(sample.ROW):
        columns = [sample.filled_column(sheet, each) for each in columns]
    if not (labels := labels_in(job, sheet, columns, conventions)):
        raise BureauError(f"{name}: no row has a label in {', '.join(map(repr, columns))}")
    return sheet, texts, labels


def _examples(job: Job, texts: list[str], labels: dict[int, Gold]) -> list[Example]:
    return [Example(make_task(job, texts[i]), g) for i, g in labels.items() if texts[i].strip()]


def read_labels(job: Job, sheet: Sheet, conventions: list[str]) -> Labels:
    examples = [
        example
        for name in job.examples
        for example in _examples(job, *_other_file(job, name, conventions)[1:])
    ]
    if not job.sample:
        return Labels(labels_in(job, sheet, job.gold, conventions), examples)
    drawn, texts, labels = _other_file(job, job.sample, conventions)
    origins, total = sample.origins(drawn)
    ours, theirs = text_keys(sheet, job.texts), text_keys(drawn, _text_names(job, drawn))
    if total > len(ours) or any(
        row >= len(ours) or ours[row] != key for row, key in zip(origins, theirs, strict=True)
    ):
        return Labels({}, examples + _examples(job, texts, labels), foreign=True)
    own = {origins[i]: gold for i, gold in labels.items()}
    known = sample.drawn_rows(drawn, origins, total)
    order = known or origins
    last = max(position for position, row in enumerate(order) if row in own)
    skipped = tuple(row for row in order[:last] if row not in own)
    return Labels(own, examples, total, skipped, unordered=not known)


def spellings(labels: list[Gold]) -> dict[str, str]:
    """Each label's key, with its commonest spelling."""
    counted = Counter(map(str, labels)).most_common()
    return {label_key(label): label for label, _ in reversed(counted)}


def portable(job: Job, gold: Gold) -> Gold:
    """With numbers as numbers, which read the same in a job of another locale."""
    if isinstance(gold, str):
        return gold
    numeric = {name for name, field in job.fields.items() if field["type"] in NUMERIC}
    return {name: float(v) if v and name in numeric else v for name, v in gold.items()}


def is_right(job: Job, answer: Gold | None, gold: Gold) -> bool:
    """An extracted row is right only if all of its fields are."""
    if isinstance(gold, dict):
        return not wrong_fields(answer, gold, {n: each["type"] for n, each in job.fields.items()})
    return same_label(answer, gold, job.labels)
