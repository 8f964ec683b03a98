"""Extraction in the app: finding the clickable values in a text, and parsing typed values.

The page identifies each input by a path, which is either a field's name, or a table's name, a row
number and a column name.
"""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import cast

from bureau.cascade.comparing import comparable
from bureau.cascade.kinds.candidates import NUMERIC, spans_of
from bureau.cascade.values import lists
from bureau.cascade.values.conventions import read_span, shown_by, upheld
from bureau.cascade.values.readings import Span
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.files.sheets.sheet import folded
from bureau.jobs.answer_types.extract import read_field
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results

_SEPARATOR = "\x1f"  # Between the parts of a path.
_MOST_MARKS, _MOST_NAMES = 2000, 300


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", folded(text))


def _exact(kind: str, text: str) -> object:
    """Parse a number or date in Bureau's own format, so that no locale can misread it."""
    with suppress(InvalidOperation, ValueError):
        if kind in NUMERIC:
            return Decimal(text)
        if kind == "date":
            return date.fromisoformat(text)
    return text


def _column_of(path: str) -> str:
    """Return the path without a row's number."""
    name, *rest = path.split(_SEPARATOR)
    return _SEPARATOR.join([name, *rest[1:]])


@dataclass(frozen=True)
class Document:
    results: Results
    text: str

    @cached_property
    def _fields(self) -> dict[str, Record]:
        """Return the job's fields, with each table replaced by its columns."""
        found: dict[str, Record] = {}
        for name, field in self.results.job.fields.items():
            columns = {f"{name}{_SEPARATOR}{k}": x for k, x in field.get("columns", {}).items()}
            found |= columns or {name: field}
        return found

    def _spans(self, name: str) -> list[Span]:
        kind = self._fields[name]["type"]
        return [] if kind == "text" else [*spans_of({"text": self.text}, kind, name)]

    def _conventions(self, name: str) -> list[str]:
        spans = self._spans(name)
        return [*shown_by(spans), *upheld(self.results.plan["shared"]["conventions"], spans)]

    def pieces(self) -> list[tuple[str, Record]]:
        """Split the text into pieces, each with the value that a click gives each field or column.

        An ambiguous value is returned as printed, so that the user is asked which reading is meant.
        """
        marks: dict[tuple[int, int], Record] = {}
        for name in self._fields:
            conventions = self._conventions(name)
            for span in self._spans(name)[:_MOST_MARKS]:
                value, doubt = read_span(span, conventions)
                entry = {"text": self.text[span.start : span.end] if doubt else value}
                marks.setdefault((span.start, span.end), {})[name] = entry | {"isExact": not doubt}
        pieces, done = list[tuple[str, Record]](), 0
        for (start, end), entries in sorted(marks.items(), key=lambda x: (x[0][0], -x[0][1])):
            if start >= done:
                pieces += [(self.text[done:start], {}), (self.text[start:end], entries)]
                done = end
        return [*pieces, (self.text[done:], {})]

    def _is_in_text(self, name: str, value: str) -> bool:
        if (kind := self._fields[name]["type"]) == "text":
            return _letters(value) in _letters(self.text)
        printed = (each for span in self._spans(name) for each in span.readings.values())
        return comparable(kind, value) in {comparable(kind, each) for each in printed}

    def read(self, path: str, entry: Record) -> Record:
        """Parse an input, and return its `value` or an `error`.

        The result also has a `query` for the user if the value is not in the text. An entry marked
        `isExact` is in Bureau's own format. An entry marked `isUnchanged` is never queried, because
        it may come from an e-invoice's XML or be a sum of printed amounts.
        """
        field, text = self._fields[name := _column_of(path)], entry["text"].strip()
        kind, conventions, is_exact = field["type"], self._conventions(name), entry["isExact"]
        spans = () if kind == "text" or is_exact else spans_in(text, kind, name)
        readings = spans[0].readings if len(spans) == 1 else {}
        if len(readings) > 1 and readings.keys().isdisjoint(conventions) and kind != "currency":
            return {"error": "Which is meant?", "readings": list(readings.values())}
        items = lists.parted(text) if field.get("list") else [text]
        cells = [_exact(kind, each) if is_exact else each for each in items]
        try:
            cell = cells if field.get("list") else cells[0]
            value = cast(
                str | None, read_field(name.rpartition(_SEPARATOR)[2], field, cell, conventions)
            )
        except BureauError as error:
            return {"error": str(error)}
        values = lists.parted(value) if field.get("list") else filter(None, [value])
        missing = [
            x for x in values if not entry.get("isUnchanged") and not self._is_in_text(name, x)
        ]
        query = {"query": f"{missing[0]} is not in the text."} if missing else {}
        return {"value": value} | query


def label_of(fields: Record, readings: Record) -> Record:
    """Combine the parsed inputs into the row's label, leaving out empty table rows."""
    tables: dict[str, dict[str, Record]] = defaultdict(lambda: defaultdict(dict))
    for path, reading in readings.items():
        if _SEPARATOR in path:
            name, row, column = path.split(_SEPARATOR)
            tables[name][row][column] = reading["value"]
    return {
        name: [row for row in tables[name].values() if any(row.values())] or None
        if "columns" in field
        else readings[name]["value"]
        for name, field in fields.items()
    }


def names_used(store: Store, field: str) -> list[str]:
    """Return a text field's values in the labelled rows, the most frequent first."""
    labels = (each.label for each in store.labels() if isinstance(each.label, dict))
    counts = Counter(str(label[field]) for label in labels if label.get(field))
    return [name for name, _ in counts.most_common(_MOST_NAMES)]
