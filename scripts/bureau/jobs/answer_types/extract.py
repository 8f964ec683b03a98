"""Typed fields, each with the words that it was read from."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from bureau.cascade.comparing import wrong_fields
from bureau.cascade.kinds.candidates import NUMERIC, spans_of
from bureau.cascade.kinds.extract import MOST_FIELDS
from bureau.cascade.kinds.quoting import quotes_of
from bureau.cascade.types import Decision, Task
from bureau.cascade.values import lists
from bureau.cascade.values.conventions import read_span, settle
from bureau.cascade.values.labelled import conventions_of_labels
from bureau.cascade.values.locales import conventions_of
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.files.sheets.cells import items_of
from bureau.files.sheets.sheet import Sheet, Values, as_text, folded, with_floats
from bureau.jobs.answer_types import LABELLED_KEYS, VERDICT_COLUMNS, AnswerType, Gold
from bureau.jobs.rows import text_cells

_ABSENT_VALUE = "-"  # Labels a row that has none of the fields.
_MOST_VOTERS = 2000  # Texts that show which conventions a file follows.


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
    spans = spans_in(text, kind, name)
    # A label is one value, so the spaces in 4 780 part its thousands.
    spans = tuple(s for s in spans if s.end - s.start == len(text)) or spans
    if len(spans) != 1:
        raise BureauError(f"{text[:60]!r} cannot be read as one {kind} for '{name}'")
    value, doubt = read_span(replace(spans[0], doubt=""), conventions)
    if doubt:
        raise BureauError(f"{text!r} for '{name}' can be read in two ways; give --locale")
    return value


def listed(cell: object) -> list[object]:
    """The values in a list field's cell. Round brackets hold no list, but a negative amount."""
    cells = [cell] if as_text(cell).lstrip().startswith("(") else items_of(cell)
    items = (lists.parted(each) if isinstance(each, str) else [each] for each in cells)
    return [value for values in items for value in values if value is not None]


def read_field(name: str, field: Record, cell: object, conventions: list[str]) -> str | None:
    if not field.get("list"):
        return _read_value(name, field["type"], cell, conventions)
    return lists.joined(
        _read_value(name, field["type"], each, conventions) for each in listed(cell)
    )


def cell_of(field: Record, value: str | None) -> object:
    def typed(text: str | None) -> object:
        return Decimal(text) if text and field["type"] in NUMERIC else text

    return Values(map(typed, lists.parted(value))) if field.get("list") else typed(value)


class Extract(AnswerType):
    kind, policy, ask = "extract", "job_extract", "spans"
    keys = ("fields", "question", "locale", *LABELLED_KEYS)
    example_characters = 1000

    def faults(self) -> dict[str, bool]:
        count = len(self.job.fields)
        return {f"extract needs 1 to {MOST_FIELDS} of --field": not 1 <= count <= MOST_FIELDS}

    def tasks(self, sheet: Sheet, texts: list[str]) -> list[Task | None]:
        """A text whose numbers a program wrote is marked. Its id stays, as corrections go by it."""
        tasks, columns = super().tasks(sheet, texts), text_cells(sheet, self.job.texts)
        for row, (task, cells) in enumerate(zip(tasks, columns, strict=True)):
            is_typed = row in sheet.xml_rows or all(isinstance(c, float | Decimal) for c in cells)
            if task and is_typed:
                task["typed"] = True
        return tasks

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
                    "the label is no JSON object; give --gold one column for each field"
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
            quotes = ['"{quote}" at {start}:{end}'.format(**q) for q in quotes_of(reading or {})]
            answers.append(verdict["answer"] and cell_of(field, verdict["answer"].get(name)))
            answers.append(Values(quotes) if field.get("list") else next(iter(quotes), None))
            confidences.append(reading and round(reading["confidence"], 4))
        return [*answers, *super().cells(verdict)[1:], *confidences, verdict["reason"] or None]


ANSWER_TYPE = Extract
