"""The user's table, with the answers beside it."""

from collections.abc import Collection
from decimal import Decimal

from bureau.cascade.kinds.candidates import NUMERIC
from bureau.files.records import Record
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.job import Job


def _value(kind: str, answer: Record | None, name: str) -> object:
    value = answer and answer[name]
    return Decimal(value) if value and kind in NUMERIC else value


def _evidence(field: Record | None) -> str | None:
    if not field or field["value"] is None:
        return None
    return '"{quote}" at {start}:{end}'.format(**field)


def answer_columns(fields: Collection[str]) -> list[str]:
    answers = [name for field in fields for name in (field, f"{field}_evidence")] or ["answer"]
    doubts = [*(f"{field}_confidence" for field in fields), "reason"] if fields else []
    return [*answers, "status", "confidence", "model", *doubts]


def _cells(job: Job, verdict: Record) -> list[object]:
    answer, evidence = verdict["answer"], verdict["evidence"]
    values = [
        cell
        for name, field in job.fields.items()
        for cell in (_value(field["type"], answer, name), _evidence(evidence.get(name)))
    ]
    confidences = [round(evidence[n]["confidence"], 4) if evidence else None for n in job.fields]
    return [
        *(values or [answer]),
        verdict["status"],
        verdict["confidence"],
        verdict["model"] or None,
        *([*confidences, verdict["reason"] or None] if job.fields else []),
    ]


def add_answers(job: Job, sheet: Sheet, verdicts: list[Record]) -> list[str]:
    """Gives the names that the added columns got."""
    del sheet.rows[len(verdicts) :]
    columns = zip(*(_cells(job, verdict) for verdict in verdicts), strict=True)
    named = zip(answer_columns(job.fields), columns, strict=True)
    return [sheet.add_column(name, list(cells)) for name, cells in named]
