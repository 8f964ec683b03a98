"""Typed fields, each with the words that it was read from."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any, cast

from bureau.cascade.comparing import wrong_fields
from bureau.cascade.forms.memory import remembered
from bureau.cascade.kinds.candidates import NUMERIC, spans_of
from bureau.cascade.kinds.extract import MOST_FIELDS
from bureau.cascade.kinds.quoting import quotes_of
from bureau.cascade.types import Decision, Task
from bureau.cascade.values import lists
from bureau.cascade.values.conventions import read_span, settle
from bureau.cascade.values.currencies import parse_currency
from bureau.cascade.values.labelled import conventions_of_labels
from bureau.cascade.values.locales import conventions_of, currency_of
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError, located
from bureau.files.records import Record
from bureau.files.sheets.cells import items_of
from bureau.files.sheets.sheet import Objects, Sheet, Values, as_text, folded, with_floats
from bureau.jobs.answer_types import LABELLED_KEYS, VERDICT_COLUMNS, AnswerType, Gold
from bureau.jobs.rows import text_cells
from bureau.jobs.schema import usual_xml

Rows = list[dict[str, str | None]]  # A table in an answer or a label: each cell as text.
_ABSENT_VALUE = "-"  # Labels a row that has none of the fields.
_OF_DOCUMENTS = ("pages", "unsure", "doubt", "xml", "is_scanned")
_MOST_VOTERS = 2000  # The most texts read to detect a file's conventions.


def _read_value(name: str, kind: str, cell: object, conventions: list[str]) -> str | None:
    text = as_text(cell).strip()
    if text in ("", _ABSENT_VALUE):
        return None
    if kind == "text":
        return text
    if kind == "date" and isinstance(cell, date):
        return text[:10]
    if kind in NUMERIC and type(cell) in (int, float, Decimal) and text[-1].isdigit():
        return f"{Decimal(text):f}"
    if kind == "currency" and (code := parse_currency(text)):
        return code
    spans = spans_in(text, kind, name)
    # A label is a single value, so the space in 4 780 is a thousands separator.
    spans = tuple(s for s in spans if s.end - s.start == len(text)) or spans
    if len(spans) != 1:
        raise BureauError(f"{text[:60]!r} cannot be read as one {kind} for '{name}'")
    value, doubt = read_span(replace(spans[0], doubt=""), conventions)
    if doubt:
        raise BureauError(f"{text!r} for '{name}' can be read in two ways; give --locale")
    return value


def listed(cell: object) -> list[object]:
    """Return the values in a list field's cell. Round brackets mean a negative amount."""
    cells = [cell] if as_text(cell).lstrip().startswith("(") else items_of(cell)
    items = (lists.parted(each) if isinstance(each, str) else [each] for each in cells)
    return [value for values in items for value in values if value is not None]


def _typed_rows(name: str, columns: list[str], cell: object) -> list[Record]:
    """Return the rows in a table's cell: JSON objects, or lines with a bar between their cells."""
    rows = [] if as_text(cell).strip() in ("", _ABSENT_VALUE) else items_of(cell)
    if all(isinstance(row, dict) for row in rows):
        return cast(list[Record], rows)
    lines = [line.split("|") for line in as_text(cell).splitlines() if line.strip()]
    if any(len(cells) != len(columns) for cells in lines):
        form = " | ".join(columns)
        raise BureauError(f"write each row of '{name}' on a line of its own, as {form}")
    return [dict(zip(columns, cells, strict=True)) for cells in lines]


def _read_table(name: str, columns: Record, cell: object, conventions: list[str]) -> Rows | None:
    rows = []
    for number, typed in enumerate(_typed_rows(name, list(columns), cell), 1):
        given = {folded(str(key)): each for key, each in typed.items()}
        with located(f"row {number} of '{name}'"):
            if not given.keys() & map(folded, columns):
                raise BureauError(f"has none of the keys {', '.join(columns)}")
            row = {
                k: _read_value(k, x["type"], given.get(folded(k)), conventions)
                for k, x in columns.items()
            }
        rows += [row] if any(row.values()) else []
    return rows or None


def read_field(name: str, field: Record, cell: object, conventions: list[str]) -> str | Rows | None:
    if "columns" in field:
        return _read_table(name, field["columns"], cell, conventions)
    if not field.get("list"):
        return _read_value(name, field["type"], cell, conventions)
    return lists.joined(
        _read_value(name, field["type"], each, conventions) for each in listed(cell)
    )


def cell_of(field: Record, value: Any) -> object:
    def typed(text: str | None) -> object:
        return Decimal(text) if text and field["type"] in NUMERIC else text

    if columns := field.get("columns"):
        return Objects(
            {k: cell_of(x, row.get(k)) for k, x in columns.items()} for row in value or []
        )
    return Values(map(typed, lists.parted(value))) if field.get("list") else typed(value)


def evidence_of(reading: Record) -> list[str]:
    """Return each place that a reading rests on, as the output's columns of evidence show it."""
    quotes = [
        '"{quote}" at {start}:{end}'.format(**each)
        + (f", page {each['page']}" if "page" in each else "")
        for each in quotes_of(reading)
    ]
    if not quotes and "path" in reading:
        return ['"{quote}" in the XML at {path}'.format(**reading)]
    return quotes or ([f"from {reading['by']}"] if reading.get("value") and "by" in reading else [])


def _evidence_cell(field: Record, reading: Record) -> object:
    if "columns" in field:
        rows = reading.get("rows", [])
        return Objects(
            {k: "; ".join(evidence_of(x)) or None for k, x in row.items()} for row in rows
        )
    quotes = evidence_of(reading)
    return Values(quotes) if field.get("list") else "; ".join(quotes) or None


class Extract(AnswerType):
    kind, policy, ask = "extract", "job_extract", "spans"
    keys = ("fields", "checks", "lines", "question", "locale", *LABELLED_KEYS)
    example_characters = 1000

    def faults(self) -> dict[str, bool]:
        count = len(self.job.fields)
        return {
            f"extract needs 1 to {MOST_FIELDS} of --field, or a --schema": not 1
            <= count
            <= MOST_FIELDS
        }

    def tasks(self, sheet: Sheet, texts: list[str]) -> list[Task | None]:
        """Return each row's task, marking the texts whose numbers were written by a program.

        The mark does not change a task's id, because corrections refer to that id.
        """
        tasks, columns = super().tasks(sheet, texts), text_cells(sheet, self.job.texts)
        for row, (task, cells) in enumerate(zip(tasks, columns, strict=True)):
            is_typed = "is_xml" in sheet.documents.get(row, {}) or all(
                isinstance(c, float | Decimal) for c in cells
            )
            if task and is_typed:
                task["typed"] = True
            document = sheet.documents.get(row, {}) if self.job.texts in ([], ["text"]) else {}
            if task and (own := {key: document[key] for key in _OF_DOCUMENTS if key in document}):
                task.update(cast(Task, own | {"text": texts[row]}))  # Offsets refer to this text.
        return tasks

    def shared_keys(self, tasks: list[Task], training: Sequence[tuple[Task, Gold]]) -> Task:
        job, keys = self.job, Task()
        if job.locale:
            keys["currency"] = currency_of(job.locale)
        if job.has_schema:
            keys["schema"] = {"fields": job.fields, "checks": job.checks, "lines": job.lines}
            keys["remembered"] = remembered(keys, cast(Sequence[tuple[Task, Record]], training))
            # A correction must not change the prompts, or every document would be asked again.
            keys["examples"] = []
        elif not job.question and any("xml" in task for task in tasks):
            keys["xml_paths"] = usual_xml(job.fields)
        return keys

    def conventions(self, tasks: dict[str, Task]) -> list[str]:
        if self.job.locale:
            return conventions_of(self.job.locale)
        # An id is a hash, so the first ones are a random sample.
        voters = [tasks[each] for each in sorted(tasks)[:_MOST_VOTERS]]
        return settle([*spans_of(task, "number"), *spans_of(task, "date")] for task in voters)

    def label_conventions(
        self, columns: list[list[object]], texts: list[str], conventions: list[str]
    ) -> list[str]:
        cells = (
            (cell, kind, text)
            for kind, column in zip(self.job.field_types.values(), columns, strict=False)
            for cell, text in zip(column, texts, strict=True)
            if kind in (*NUMERIC, "date") and isinstance(cell, str) and not cell.startswith("{")
        )
        return conventions_of_labels(cells, conventions)

    def read_label(self, cells: list[object], conventions: list[str]) -> Gold:
        types, only = self.job.field_types, as_text(cells[0])
        if len(cells) == 1 and (len(types) > 1 or only.lstrip().startswith("{")):
            try:
                given = {folded(key): value for key, value in json.loads(only).items()}
            except (ValueError, AttributeError, RecursionError):
                raise BureauError(
                    "the label is not a JSON object; give --gold one column for each field"
                ) from None
            if not given.keys() & map(folded, types):
                raise BureauError(f"the label has none of the keys {', '.join(types)}")
            cells = [given.get(folded(name)) for name in types]
        named = zip(self.job.fields.items(), cells, strict=True)
        return {name: read_field(name, field, cell, conventions) for (name, field), cell in named}

    def portable(self, label: Gold) -> Gold:
        assert isinstance(label, dict)
        return {name: with_floats(cell_of(self.job.fields[name], x)) for name, x in label.items()}

    def is_right(self, answer: Gold | None, gold: Gold) -> bool:
        types, listing = self.job.field_types, self.job.lists
        return isinstance(gold, dict) and not wrong_fields(answer, gold, types, listing)

    def answer(self, decision: Decision) -> Gold | None:
        return {name: field["value"] for name, field in decision["facts"]["fields"].items()}

    def columns(self) -> list[str]:
        answers = [name for field in self.job.fields for name in (field, f"{field}_evidence")]
        return [*answers, *VERDICT_COLUMNS, *(f"{f}_confidence" for f in self.job.fields), "reason"]

    def cells(self, verdict: Mapping[str, Any]) -> list[object]:
        answers, confidences = list[object](), list[object]()
        for name, field in self.job.fields.items():
            reading = verdict["evidence"].get(name)
            answers.append(verdict["answer"] and cell_of(field, verdict["answer"].get(name)))
            answers.append(_evidence_cell(field, reading or {}))
            confidences.append(reading and round(reading["confidence"], 4))
        return [*answers, *super().cells(verdict)[1:], *confidences, verdict["reason"] or None]


ANSWER_TYPE = Extract
