"""A batch of rows to label as a spreadsheet, and the labels that come back in it."""

from dataclasses import replace

from bureau.cascade.comparing import label_key
from bureau.files.errors import BureauError, located
from bureau.files.sheets.sheet import Sheet, as_text, is_blank
from bureau.jobs.answer_types import Gold
from bureau.jobs.job import Job
from bureau.jobs.ledger import Ledger
from bureau.jobs.results import Results
from bureau.jobs.rows import text_keys
from bureau.jobs.sample import LABEL, TASK
from bureau.jobs.slips import letters_of, looks_joined, near_label

SKIP, NEW = "?", "+"


def default_size(ledger: Ledger) -> int:
    """A job with few labels gains most from being fitted again."""
    return min(100, max(30, len(ledger.labels) // 50 * 10))


def options_of(results: Results, ledger: Ledger) -> list[str]:
    """With the labels that were added since the run."""
    labels_in = results.job.answer_type.labels_in
    later = sorted({label for each in ledger.labels.values() for label in labels_in(each)})
    return list(dict.fromkeys([*results.tuning["shared"]["options"], *later]))


def first_rows(results: Results) -> dict[str, int]:
    """The index of each task's first row."""
    return {row["id"]: n for n, row in reversed(list(enumerate(results.rows))) if row["id"]}


def read_typed(job: Job, cells: list[object], options: list[str], conventions: list[str]) -> Gold:
    """A new label joins `options`. One that is near a known label needs a + before it."""
    if not (kind := job.answer_type).has_named_labels:
        return kind.read_label(cells, conventions)
    return kind.holding([_option_meant(job, text, options) for text in kind.typed_labels(cells[0])])


def _option_meant(job: Job, text: str, options: list[str]) -> str:
    text = text if text in options else text.removeprefix("'")
    if text in options:
        return text
    label = str(
        replace(job, labels={}, multi=False).answer_type.read_label([text.removeprefix(NEW)], [])
    )
    for spelling in (label_key, *[letters_of] * (not text.startswith(NEW))):
        if len(same := [each for each in options if spelling(each) == spelling(label)]) == 1:
            return same[0]
    if not label:
        raise BureauError(f"write the new label after the {NEW}")
    if not text.startswith(NEW) and (
        label == SKIP or looks_joined(label, [*map(letters_of, options)])
    ):
        remedy = f"join labels with ';', or write {SKIP} alone" if job.multi else "give one"
        raise BureauError(f"{label!r} is not one label; {remedy}. To add it, write {NEW}{label}")
    if not text.startswith(NEW) and (near := near_label(label, options)):
        raise BureauError(f"is {label!r} a slip for {near!r}? To add it, write {NEW}{label}")
    options.append(label)
    return label


def _blank_columns(job: Job, sheet: Sheet) -> list[str]:
    """The names that `label` and each field have in a batch. The job's own are used again."""
    taken = Sheet("", list(sheet.columns), [])
    own = {index for name in job.gold for index in sheet.matching(name)}
    return [
        name if own & {*sheet.matching(name)} else taken.add_column(name, [])
        for name in (LABEL, *(field for field in job.fields if field != LABEL))
    ]


def batch_sheet(results: Results, sheet: Sheet, ids: list[str], options: list[str]) -> Sheet:
    """It has none of the job's answers, so that they cannot sway an audit."""
    rows = list(map(first_rows(results).__getitem__, ids))
    batch = replace(sheet, columns=list(sheet.columns), rows=[list(sheet.rows[n]) for n in rows])
    batch.places, batch.choices = [sheet.places[n] for n in rows], {}
    label, *fields = _blank_columns(results.job, sheet)
    for name in (*fields, label):
        if not batch.matching(name):
            batch.add_column(name, [None] * len(ids))
        batch.choices[column := batch.matching(name)[0]] = options if name == label else []
        for row in batch.rows:  # A copy of the row's text may have a label there.
            row[column] = None
    batch.add_column(TASK, list(ids))
    return batch


def _ids(results: Results, sheet: Sheet, batch: Sheet) -> list[str]:
    """By each row's id, or by its text where a spreadsheet has taken the id for a number."""
    known, names = (
        first_rows(results),
        results.job.texts or sheet.columns[:1] * (len(sheet.columns) == 1),
    )
    cells = batch.column(TASK) if batch.matching(TASK) else [""] * len(batch.rows)
    ids = [as_text(cell).strip().lower() for cell in cells]
    if not all(each in known for each in ids):
        by_text = {
            key: row["id"] for key, row in zip(text_keys(sheet, names), results.rows, strict=True)
        }
        for row, key in enumerate(text_keys(batch, names)):
            ids[row] = ids[row] if ids[row] in known else by_text.get(key) or ""
            if not ids[row]:
                raise BureauError(f"{batch.place(row)}: {sheet.source} has no such row")
    return ids


def read_batch(
    results: Results, ledger: Ledger, sheet: Sheet, batch: Sheet, options: list[str]
) -> dict[str, Gold | None]:
    """By task; None for a row that was skipped. The blank rows at its end are asked again."""
    job, ids = results.job, _ids(results, sheet, batch)
    label, *fields = names = _blank_columns(job, sheet)
    columns = [batch.column(name) if batch.matching(name) else [None] * len(ids) for name in names]
    found: dict[str, Gold | None] = {}
    for row, (cell, *cells) in enumerate(zip(*columns, strict=True)):
        with located(batch.place(row)):
            if as_text(cell).strip() == SKIP and SKIP not in options:
                found[ids[row]] = None
            elif not all(map(is_blank, (cell, *cells))):
                if as_text(cell).strip().removeprefix("'") == "-" and job.fields:
                    cells = [None] * len(job.fields)
                elif not is_blank(cell):
                    cells = [cell]
                conventions = results.tuning["shared"]["conventions"]
                found[ids[row]] = read_typed(job, cells, options, conventions)
    if not found:
        wanted = ", ".join(map(repr, fields or [label]))
        raise BureauError(f"{batch.source}: no row has a label in {wanted}; {SKIP} skips a row")
    last = max(row for row, each in enumerate(ids) if each in found)
    deleted = {*ledger.batch["ids"]} - {*ids} if {*ids} <= {*ledger.batch["ids"]} else set()
    # Rows that were cut from the end of the batch were never looked at.
    order = ledger.batch["ids"]
    deleted &= {*order[: max((n for n, each in enumerate(order) if each in found), default=0)]}
    skipped = [i for i in (*ids[:last], *sorted(deleted)) if i not in ledger.labels]
    return dict.fromkeys(skipped) | found
