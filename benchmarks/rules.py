"""The accuracy of each rule that avoids a model call, for `MEASURED` in `kinds/candidates.py`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.extraction import gold_amount, gold_date, receipts_of
from benchmarks.harness import shuffled_rows
from bureau.cascade.kinds.candidates import MEASURED, candidates_of
from bureau.cascade.kinds.quoting import reading_of
from bureau.cascade.types import Task
from bureau.cascade.values.conventions import settle
from bureau.cascade.values.locales import conventions_of
from bureau.cascade.values.spans import spans_in
from bureau.files.records import Record

_FIELDS = {"money": "total", "date": "date"}
Question = tuple[str, str, list[str], object]  # A text, a type, conventions and the right value.


def _of_receipts(rows: list[Record]) -> Iterator[Question]:
    texts = [row["text"] for row in rows]
    conventions = settle([*spans_in(text, "number"), *spans_in(text, "date")] for text in texts)
    for row in rows:
        golds = {"money": gold_amount(row["total"]), "date": gold_date(row["date"])}
        # Every receipt has both values, so an empty label means that it was not annotated.
        yield from ((row["text"], k, conventions, g) for k, g in golds.items() if g is not None)


def _of_cases(path: Path) -> Iterator[Question]:
    for row in shuffled_rows(path, ["text", "type", "locale", "right"], 0):
        if row["type"] in _FIELDS:
            right = float(row["right"]) if row["type"] == "money" else row["right"]
            conventions = conventions_of(row["locale"]) if row["locale"] else []
            yield row["text"], row["type"], conventions, right


def _counted(questions: Iterator[Question]) -> Record:
    counts: dict[str, Counter[str]] = {rule: Counter(right=0, answered=0) for rule in MEASURED}
    for text, kind, conventions, right in questions:
        field = _FIELDS[kind]
        task: Task = {"text": text, "fields": {field: kind}, "conventions": conventions}
        if (found := candidates_of(task, field)).rule:
            reading = reading_of(task, field, found.spans[0], 1)
            value = float(reading["value"]) if kind == "money" else reading["value"]
            if not reading["doubt"]:
                counts[found.rule].update(right=int(value == right), answered=1)
    return {rule: dict(its) for rule, its in counts.items()}


def rules(receipts: Path, cases: Path) -> Record:
    """Score the rules that need no model, on each split of SROIE and on made-up cases."""
    splits = {split: receipts_of(receipts, split) for split in ("dev", "spare", "test")}
    counts = {split: _counted(_of_receipts(rows)) for split, rows in splits.items()}
    return counts | {"cases": _counted(_of_cases(cases))}
