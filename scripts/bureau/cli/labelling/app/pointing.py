"""An extraction in the app: the values that can be pointed at, and reading those that are typed."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, InvalidOperation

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

_MOST_MARKS, _MOST_NAMES = 2000, 300


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", folded(text))


@dataclass(frozen=True)
class Document:
    results: Results
    text: str

    def _spans(self, name: str) -> list[Span]:
        job = self.results.job
        kind = job.field_types[name]
        return [] if kind == "text" else [*spans_of(job.answer_type.task(self.text), kind, name)]

    def _conventions(self, name: str) -> list[str]:
        spans = self._spans(name)
        return [*shown_by(spans), *upheld(self.results.plan["shared"]["conventions"], spans)]

    def pieces(self) -> list[tuple[str, Record]]:
        """Return the text in pieces, each with what a click on it gives to each field.

        A value that can be read in two ways is given as printed, so that the person is asked.
        """
        marks: dict[tuple[int, int], Record] = {}
        for name in self.results.job.fields:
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
        if (kind := self.results.job.field_types[name]) == "text":
            return _letters(value) in _letters(self.text)
        printed = (each for span in self._spans(name) for each in span.readings.values())
        return comparable(kind, value) in {comparable(kind, each) for each in printed}

    def read(self, name: str, text: str, is_exact: bool) -> Record:
        """Return a field's `value`, with a `query` if the text lacks it, or else an `error`.

        A text `is_exact` if it is in Bureau's own format, as a prediction is.
        """
        field = self.results.job.fields[name]
        kind, conventions = field["type"], self._conventions(name)
        items = lists.parted(text) if field.get("list") else [text.strip()]
        spans = () if kind == "text" or is_exact else spans_in(text.strip(), kind, name)
        readings = spans[0].readings if len(spans) == 1 else {}
        if len(readings) > 1 and readings.keys().isdisjoint(conventions):
            return {"error": "Which is meant?", "readings": list(readings.values())}
        try:
            cells = [_exact(kind, each) if is_exact and each else each for each in items]
            value = read_field(name, field, cells if field.get("list") else cells[0], conventions)
        except BureauError as error:
            return {"error": str(error)}
        values = lists.parted(value) if field.get("list") else [value] if value else []
        missing = [each for each in values if not self._is_in_text(name, each)]
        return {"value": value} | (
            {"query": f"{missing[0]} is not in the text."} if missing else {}
        )


def _exact(kind: str, text: str) -> object:
    try:
        return (
            Decimal(text)
            if kind in NUMERIC
            else date.fromisoformat(text)
            if kind == "date"
            else text
        )
    except (InvalidOperation, ValueError):
        return text


def names_used(store: Store, field: str) -> list[str]:
    """Return the values that a text field has had, the most frequent first."""
    labels = (each.label for each in store.labels() if isinstance(each.label, dict))
    counts = Counter(str(label[field]) for label in labels if label.get(field))
    return [name for name, _ in counts.most_common(_MOST_NAMES)]
