"""The user's labels, from a column, a sample or files of examples, in normal form."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from bureau.cascade.comparing import label_key
from bureau.cascade.types import Task
from bureau.files.errors import BureauError, located
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.missing import labelled_cells
from bureau.files.sheets.sheet import Sheet, with_floats
from bureau.jobs import sample
from bureau.jobs.answer_types import Gold
from bureau.jobs.answer_types.extract import cell_of
from bureau.jobs.job import Job
from bureau.jobs.rows import main_column, text_column, text_keys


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


def labels_in(
    job: Job, sheet: Sheet, columns: list[str], conventions: list[str], known: Collection[str] = ()
) -> dict[int, Gold]:
    """Return each labelled row's label. A `known` label never marks a missing value."""

    def read(cells: list[object]) -> Gold:
        return job.answer_type.read_label(cells, conventions)

    found: dict[int, Gold] = {}
    is_input = Path(sheet.source) == Path(job.input)
    for row, cells in labelled_cells(sheet, columns, read, {*known, *job.labels}, is_input):
        with located(sheet.place(row)):
            found[row] = read(cells)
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
    return [
        Example(job.answer_type.task(texts[i]), g) for i, g in labels.items() if texts[i].strip()
    ]


def _by_text(
    origins: list[int], theirs: list[tuple[str, ...]], ours: list[tuple[str, ...]]
) -> dict[int, int]:
    """Where each row of a sample is in a file that was sorted since. Empty, if one is missing."""
    places = defaultdict(list)
    for row, key in enumerate(ours):
        places[key].append(row)
    if Counter(theirs) - Counter(ours):
        return {}
    return {row: places[key].pop() for row, key in zip(origins, theirs, strict=True)}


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
    known = sample.drawn_rows(drawn, origins, total)
    if total > len(ours) or any(
        row >= len(ours) or ours[row] != key for row, key in zip(origins, theirs, strict=True)
    ):
        # A row that was deleted from the sample counts as wrong, and its text is then unknown.
        is_whole = total == len(ours) and len(known) <= len(origins)
        if not (moved := _by_text(origins, theirs, ours) if is_whole else {}):
            return Labels({}, examples + _examples(job, texts, labels), foreign=True)
        origins, known = ([moved[row] for row in each] for each in (origins, known))
    own = {origins[i]: gold for i, gold in labels.items()}
    order = known or origins
    last = max(position for position, row in enumerate(order) if row in own)
    skipped = tuple(row for row in order[:last] if row not in own)
    return Labels(own, examples, total, skipped, unordered=not known)


def speller(job: Job, fitting: list[Example]) -> Callable[[Gold], Gold]:
    """It gives each label the spelling that is commonest in the fitting rows."""
    kind = job.answer_type
    if job.labels or not kind.has_named_labels:
        return lambda gold: gold
    counted = kind.label_counts(each.gold for each in fitting)
    spelt = {label_key(label): label for label, _ in reversed(counted.most_common())}
    return lambda gold: kind.holding([spelt.get(label_key(x), x) for x in kind.labels_in(gold)])


def portable(job: Job, gold: Gold) -> Gold:
    """With numbers as numbers, which read the same in a job of another locale."""
    if isinstance(gold, str):
        return gold
    cells = (cell_of(job.fields[name], value) for name, value in gold.items())
    return dict(zip(gold, map(with_floats, cells), strict=True))
