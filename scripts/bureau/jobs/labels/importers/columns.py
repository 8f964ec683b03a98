"""Reading labels from a table: a column of the input, a sample, examples or corrections."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from bureau.files.errors import BureauError, located
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.missing import labelled_cells
from bureau.files.sheets.sheet import Sheet, as_text
from bureau.jobs.answer_types import Gold
from bureau.jobs.labels.importers import sample
from bureau.jobs.labels.importers.edits import Correction
from bureau.jobs.rows import main_column, text_column, text_key, text_keys
from bureau.jobs.spec import Job

CORRECTIONS_FORMAT = 1
REPLACES = "replaces"  # The column in which the report says which label a correction changed.


@dataclass(frozen=True)
class GoldRows:
    """The gold labels of the input's rows, and how those rows were drawn."""

    labels: dict[int, Gold]
    is_random: bool = True
    drawn_from: int = 0  # How many rows the file had when the sample was drawn.
    skipped: list[int] = field(default_factory=list)  # Left blank before a labelled row.
    strays: list[tuple[str, Gold]] = field(default_factory=list)  # Texts that the file lacks.
    is_unordered: bool = False  # The order in which the sample was drawn is not known.


def labels_in(
    job: Job,
    sheet: Sheet,
    columns: list[str],
    texts: list[str],
    conventions: list[str],
    known: Collection[str] = (),
) -> dict[int, Gold]:
    """Return each labelled row's label. A `known` label is never read as a missing value."""
    kind, found = job.answer_type, {}
    marks = kind.label_conventions(list(map(sheet.column, columns)), texts, conventions)

    def read(cells: list[object]) -> Gold:
        return kind.read_label(cells, marks)

    is_input = Path(sheet.source) == Path(job.input)
    for row, cells in labelled_cells(sheet, columns, read, {*known, *job.labels}, is_input):
        with located(sheet.place(row)):
            found[row] = read(cells)
    return found


def _text_names(job: Job, other: Sheet) -> list[str]:
    """Return the job's text columns if the other file has them all, and otherwise none."""
    has_all = all(other.has(name) or other.matching(name) for name in job.texts)
    return job.texts if has_all else []


def read_labelled(
    job: Job, name: str, conventions: list[str], known: Collection[str] = ()
) -> tuple[Sheet, list[str], dict[int, Gold]]:
    """Return a sample or a file of examples, with its texts and its labels."""
    sheet = read_sheet(Path(name), main_column(job.texts))
    texts = text_column(sheet, _text_names(job, sheet))
    choices = [job.gold, list(job.fields), [sample.LABEL]]
    columns = next((c for c in choices if c and all(map(sheet.matching, c))), choices[-1])
    if sheet.matching(sample.ROW):
        columns = [sample.filled_column(sheet, each) for each in columns]
    if not (labels := labels_in(job, sheet, columns, texts, conventions, known)):
        raise BureauError(f"{name}: no row has a label in {', '.join(map(repr, columns))}")
    return sheet, texts, labels


def read_sample(
    job: Job,
    sheet: Sheet,
    conventions: list[str],
    earlier_texts: Callable[[], dict[int, str]] = dict,
) -> GoldRows:
    """Return the gold labels of the job's sample, matched to the input's rows.

    `earlier_texts` returns the documents' texts as an earlier release wrote them into a sample.
    """
    drawn, texts, labels = read_labelled(job, job.sample, conventions)
    origins, total = sample.origins(drawn)
    ours, theirs = text_keys(sheet, job.texts), text_keys(drawn, _text_names(job, drawn))
    if not {*theirs} <= {*ours}:
        renewed: dict[tuple[str, ...], tuple[str, ...]]
        renewed = {(text_key(text),): ours[row] for row, text in earlier_texts().items()}
        theirs = [renewed.get(key, key) for key in theirs]
    known, pairs = sample.drawn_rows(drawn, origins, total), list(zip(origins, theirs, strict=True))
    if total > len(ours) or any(row >= len(ours) or ours[row] != key for row, key in pairs):
        places = defaultdict(list)
        for row, key in enumerate(ours):
            places[key].append(row)
        moved = {row: places[key].pop() for row, key in pairs if places[key]}
        # A sample stays random after sorting, but may not if either file has lost a row.
        if total != len(ours) or len(moved) < max(len(origins), len(known)):
            found = {moved[origins[i]]: gold for i, gold in labels.items() if origins[i] in moved}
            strays = [(texts[i], gold) for i, gold in labels.items() if origins[i] not in moved]
            return GoldRows(found, is_random=False, strays=strays)
        origins, known = ([moved[row] for row in each] for each in (origins, known))
    own, order = {origins[i]: gold for i, gold in labels.items()}, known or origins
    last = max(position for position, row in enumerate(order) if row in own)
    skipped = [row for row in order[:last] if row not in own]
    return GoldRows(own, drawn_from=total, skipped=skipped, is_unordered=not known)


def read_saved(
    job: Job, sheet: Sheet, texts: dict[str, str], conventions: list[str], known: Collection[str]
) -> list[Correction]:
    """Return the labels in a file of corrections. `texts` maps ids to the input's texts."""
    for row, cell in enumerate(sheet.column("format") if sheet.matching("format") else []):
        if (version := as_text(cell).strip().removesuffix(".0")) not in (
            "",
            str(CORRECTIONS_FORMAT),
        ):
            cause = f"the format is {version[:20]!r}, and this Bureau reads {CORRECTIONS_FORMAT}"
            raise BureauError(f"{sheet.place(row)}: {cause}")
    ids = [as_text(cell).strip().lower() for cell in sheet.column(sample.TASK)]
    own = [texts.get(each, "") for each in ids]
    seen = (
        labels_in(job, sheet, [REPLACES], own, conventions, known)
        if sheet.matching(REPLACES)
        else {}
    )
    labels = labels_in(job, sheet, [sample.LABEL], own, conventions, known)
    return [Correction(ids[row], gold, seen.get(row)) for row, gold in labels.items()]
