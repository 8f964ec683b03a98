"""Reading the rows of an output that the user has changed or confirmed, as labels.

A row that still has Bureau's own answer is not a label, or a model would learn its own mistakes.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bureau.cascade.comparing import comparable, label_key
from bureau.cascade.kinds.candidates import NUMERIC
from bureau.cascade.values.fields import TABLE
from bureau.cascade.values.lists import parted
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError, counted, located
from bureau.files.records import Record
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import Sheet, as_text, folded, is_blank
from bureau.jobs.answer_types import Gold
from bureau.jobs.answer_types.extract import Rows, cell_of, listed, read_field
from bureau.jobs.labels.importers.sample import TASK
from bureau.jobs.labels.importers.table_edits import EditedTable, table_sheet
from bureau.jobs.names import has_arrays, table_file
from bureau.jobs.output.written import read_written
from bureau.jobs.rows import text_column, text_keys
from bureau.jobs.spec import WORK_SUFFIX, Job

_CONFIRMING = ("accepted", "given")
_UNREAD = object()  # Stands for a table whose sheet or file is missing.


class Correction(NamedTuple):
    id: str
    label: Gold
    seen: Gold | None  # The earlier label that the person saw and changed.


def _history(job: Job, path: Path) -> dict[str, list[Record]]:
    """Return the answers that Bureau has written for each text.

    The work folders beside the file are read too, since this run may have another output.
    """
    works = [*sorted(path.parent.glob(f"*{WORK_SUFFIX}")), Path(job.work)]
    history: dict[str, list[Record]] = defaultdict(list)
    for work in reversed(dict.fromkeys(reversed(works))):
        for identifier, its in read_written(work).answers.items():
            history[identifier] += [each for each in its if _suits(job, each["answer"])]
    return history


def _suits(job: Job, answer: object) -> bool:
    if isinstance(answer, dict):
        return bool(job.fields) and job.fields.keys() <= answer.keys()
    return answer is None or not job.fields


def _as_written(history: list[Record], confidence: object) -> list[Record]:
    """Return the written answers that match a row's confidence, the latest last."""
    shown = None
    with suppress(ValueError):
        shown = float(as_text(confidence).replace(",", "."))
    same = [each for each in history if each["confidence"] == shown]
    return same if same or shown is not None else history


def _readings(kind: str, cell: object, shown: list[str]) -> list[str]:
    """Return a cell's possible values, given the conventions `shown` by the other cells."""
    spans = spans_in(as_text(cell).strip().removeprefix("'"), kind)
    readings = [each for span in spans for each in span.readings.items()]
    return [value for key, value in readings if key in shown] or [value for _, value in readings]


def _is_ambiguous(job: Job, cells: list[object], before: Gold | None, shown: list[str]) -> bool:
    """Return whether a cell could be either an edit or our value reformatted by a spreadsheet."""
    values = before if isinstance(before, dict) else {}
    return any(
        isinstance(cell, str)
        and cell.strip() != values.get(name)
        and field["type"] in (*NUMERIC, "date")
        and not field.get("list")
        and len(_readings(field["type"], cell, shown)) > 1
        and _is_unchanged(field["type"], cell, values.get(name), shown)
        for (name, field), cell in zip(job.fields.items(), cells, strict=False)
    )


def _is_unchanged(kind: str, cell: object, value: str | None, shown: list[str]) -> bool:
    """Return whether the cell still has the value, which a spreadsheet may have reformatted."""
    text = as_text(cell).strip().removeprefix("'")
    if value is None or not text:
        return value is None and not text
    if kind not in (*NUMERIC, "date"):
        return comparable(kind, text) == comparable(kind, value.removeprefix("'"))
    readings = _readings(kind, cell, shown if isinstance(cell, str) else [])
    return text == value or comparable(kind, value) in (comparable(kind, r) for r in readings)


def _with_kept_cells(
    columns: Record, cell: object, before: Rows | None, shown: list[str]
) -> object:
    """Return a table's rows, with each unchanged cell restored to an unambiguous form."""

    def kept(name: str, typed: object) -> object:
        kind, values = columns[name]["type"], [row[name] for row in before or [] if row[name]]
        if kind == "text":  # A text that looks like a formula was written after an apostrophe.
            return bare if (bare := as_text(typed).removeprefix("'")) in values else typed
        same = (each for each in values if _is_unchanged(kind, typed, each, shown))
        return cell_of(columns[name], next(same, None)) or typed

    if not isinstance(cell, list) or not all(isinstance(row, dict) for row in cell):
        return cell
    return [{k: kept(k, x) if k in columns else x for k, x in row.items()} for row in cell]


def _is_kept(field: Record, cell: object, value: str | None, shown: list[str]) -> bool:
    if not field.get("list"):
        return _is_unchanged(field["type"], cell, value, shown)
    cells, values = listed(cell), parted(value)
    pairs = zip(cells, values, strict=False)
    return len(cells) == len(values) and all(_is_unchanged(field["type"], *p, shown) for p in pairs)


def _answer(
    job: Job, cells: list[object], before: Gold | None, shown: list[str], marks: list[str]
) -> Gold | None:
    """Return the answer in these cells, which is the object `before` if they are unchanged."""
    if not job.fields:
        if is_blank(cells[0]):
            return None
        is_same = before and label_key(as_text(cells[0]).strip()) == label_key(before)
        return before if is_same else job.answer_type.read_label(cells, marks)
    values, edited = before if isinstance(before, dict) else {}, Record()
    for (name, field), cell in zip(job.fields.items(), cells, strict=True):
        if name in job.tables and cell is not _UNREAD:
            typed = _with_kept_cells(field["columns"], cell, values.get(name), shown)
            rows = read_field(name, field, typed, marks)
            if comparable(TABLE, rows) != comparable(TABLE, values.get(name)):
                edited[name] = rows
        elif name not in job.tables and not _is_kept(field, cell, values.get(name), shown):
            edited[name] = read_field(name, field, cell, marks)
    return {name: values.get(name) for name in job.fields} | edited if edited else before


def _read_copy(job: Job, path: Path, wanted: str) -> Sheet:
    """Read an output, using the input's sheet and encoding if --like-input wrote it."""
    is_copy = job.like_input and path.suffix.lower() == Path(job.input).suffix.lower()
    return read_sheet(path, wanted, *((job.sheet, job.encoding) if is_copy else ()))


def _read_output(job: Job, path: Path, source: Sheet) -> tuple[Sheet, list[list[object]]]:
    """Return an output, together with its columns of statuses, confidences and answers."""
    taken = Sheet("", list(source.columns), [])
    names = [taken.add_column(name, []) for name in job.answer_type.columns()]
    count = 2 * len(job.fields) or 1
    wanted = [*names[count : count + 2], *names[:count:2]]
    sheet = _read_copy(job, path, wanted[1])
    apart = [
        x
        for x, name in zip(wanted[2:], job.fields, strict=False)
        if name in job.tables and not has_arrays(path)
    ]
    if missing := [name for name in wanted if not sheet.matching(name) and name not in apart]:
        raise BureauError(
            f"{path}: is neither a file of corrections (it has no column {TASK!r}) nor this job's "
            f"output (it has no column {missing[0]!r}); give other labelled rows with --examples"
        )
    return sheet, [[_UNREAD] * len(sheet.rows) if x in apart else sheet.column(x) for x in wanted]


def read_edits(
    job: Job, path: Path, source: Sheet, labelled: Collection[str | None], conventions: list[str]
) -> tuple[list[Correction], list[str]]:
    """Return the corrections, and any warnings.

    `source` is the job's input, and `labelled` has the ids of the texts that have a label.
    """
    sheet, (statuses, confidences, *answers) = _read_output(job, path, source)
    history, kind, no_texts = _history(job, path), job.answer_type, [""] * len(statuses)
    # The spreadsheet that saved these columns may have another locale than the texts.
    shown, marks = (kind.label_conventions(answers, no_texts, x) for x in ([], conventions))
    names = job.texts or (source.columns if len(source.columns) == 1 else [])
    originals = dict(zip(text_keys(source, job.texts), text_column(source, job.texts), strict=True))
    texts = zip(text_keys(sheet, names), text_column(sheet, names), strict=True)
    sheets = {name: table_sheet(path, sheet, name) for name in job.tables if not has_arrays(path)}
    ids = [kind.task(text)["id"] for text in text_column(source, job.texts)] if sheets else []
    tables = {
        name: EditedTable(its, job.tables[name], ids, lambda each: bool(history[each]))
        for name, its in sheets.items()
        if its
    }
    found: list[Correction] = []
    known = unknown = ambiguous = emptied = 0
    for row, (key, text) in enumerate(texts):
        if not text.strip():
            continue
        if not history[identifier := job.answer_type.task(text)["id"]]:
            identifier = job.answer_type.task(originals.get(key, text))["id"]
        status = folded(as_text(statuses[row]))
        written = _as_written(history[identifier], confidences[row])
        if not written and status != "given":
            unknown += 1
            continue
        known += 1
        before = written[-1] if written else {"answer": None, "status": status}
        cells = [column[row] for column in answers]
        for name, table in tables.items():
            cells[[*job.fields].index(name)] = table.next_rows(identifier)
        ambiguous += _is_ambiguous(job, cells, before["answer"], shown)
        with located(sheet.place(row)):
            answer = _answer(job, cells, before["answer"], shown, marks)
        emptied += bool(job.multi and before["answer"] and not answer)
        # An older output must not be read as edits just because a later run wrote something else.
        is_confirmed = status in _CONFIRMING and all(status != x["status"] for x in written)
        is_older = any(answer == each["answer"] for each in written[:-1])
        is_changed = answer is not before["answer"] and (status == "given" or not is_older)
        if answer and (
            is_changed or is_confirmed or (status == "given" and identifier not in labelled)
        ):
            seen = before["answer"] if before["status"] == "given" and not is_older else None
            found.append(Correction(identifier, answer, seen))
    if unknown and not known:
        raise BureauError(
            f"{path}: no work folder beside it wrote these answers, so your edits cannot be told "
            "from them; name that folder with --work, or set the status of your rows to given"
        )
    lacking = [name for name in sheets if name not in tables]
    warnings = {
        f"{path.name} came without the rows of {', '.join(lacking)}, which stay as they were. Keep "
        f"their sheet, or their file under the name {table_file(path, 'TABLE').name}.": lacking,
        f"no answer in {path.name} has been changed or confirmed.": not found,
        f"ignored {counted(unknown, 'row')} of {path.name} whose text and confidence match no "
        "earlier output. Set a row's status to given to have it read.": unknown,
        f"in {counted(ambiguous, 'row')} of {path.name}, a value has two readings, one of which "
        "Bureau wrote, so it counts as unchanged. Write a change as 2026-05-03 or 1.20.": ambiguous,
        f"ignored {counted(emptied, 'row')} of {path.name} with a blank answer. Write - for "
        "a row that has no label.": emptied,
    }
    return found, [f"Warning: {each}" for each, applies in warnings.items() if applies]
