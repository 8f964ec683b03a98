"""Extraction, from receipts and from Brazilian invoices."""

import random
import re
from contextlib import suppress
from pathlib import Path

from dateutil.parser import parse

from bureau.benchmarks.harness import accuracy, run, scores, shuffled_rows
from bureau.errors import BureauError
from bureau.files.records import Record
from bureau.studies.invoices import make_invoices

DEVELOPMENT_ROWS = 100  # Of the shuffled receipts. The test rows follow them.


def _date(written: str) -> str | None:
    """By another parser than Bureau's, so that a fault in that cannot score itself right."""
    with suppress(ValueError, OverflowError):
        starts_with_year = re.match(r"20\d\d(\D|[01]\d[0-3]\d$)", written.strip("()"))
        return str(parse(written.strip("()"), dayfirst=not starts_with_year).date())
    return None


def _amount(written: str) -> float | None:
    found = re.search(r"-?\d+(\.\d+)?", written.replace(",", ""))
    return float(found[0]) if found else None


def _not_in_source(answers: list[Record], fields: list[str]) -> int:
    def is_quoted(answer: Record, field: str) -> bool:
        quote, _, place = (answer[f"{field}_evidence"] or '"" at 0:0').rpartition(" at ")
        start, end = map(int, place.split(":"))
        return start < end and bool(answer["text"][start:end] == quote[1:-1])

    return sum(a[f] is not None and not is_quoted(a, f) for a in answers for f in fields)


def _scored(answers: list[Record], marks: dict[str, list[bool]]) -> Record:
    whole = list(map(all, zip(*marks.values(), strict=True)))
    return {field: accuracy(its) for field, its in marks.items()} | {
        "whole_rows": scores(answers, whole),
        "not_in_source": _not_in_source(answers, list(marks)),
    }


def receipts(
    file: Path, rows: int = 100, labels: int = 0, split: str = "test", model: str = "default"
) -> Record:
    """SROIE's date, total and company. Labelled rows, if any, are the first development ones."""
    everything = shuffled_rows(file, ["text", "date", "total", "company"], 0)
    chosen = (everything[:DEVELOPMENT_ROWS] if split == "dev" else everything[DEVELOPMENT_ROWS:])[
        :rows
    ]
    fields = [w for f in ("total:money", "date:date", "company:text") for w in ("--field", f)]
    texts: list[Record] = [{"text": row["text"]} for row in chosen]
    if labels > (DEVELOPMENT_ROWS if split == "test" else 0):
        raise BureauError(f"only the test split takes labels, and at most {DEVELOPMENT_ROWS}")
    fields += ["--gold", "label"] * bool(labels)
    texts += [
        {"text": r["text"], "label": r | {"date": _date(r["date"]), "total": _amount(r["total"])}}
        for r in everything[:labels]
    ]
    answers, cost = run(f"receipts-{split}-{labels}", "extract", texts, *fields, "--model", model)
    answers = answers[: len(chosen)]
    pairs = list(zip(answers, chosen, strict=True))
    marks = {
        "date": [a["date"] == _date(row["date"]) for a, row in pairs],
        "total": [a["total"] == _amount(row["total"]) for a, row in pairs],
        "company": [(a["company"] or "").split() == row["company"].split() for a, row in pairs],
    }
    return _scored(answers, marks) | cost


def invoices(
    rows: int = 60, labels: int = 0, split: str = "test", model: str = "default"
) -> Record:
    """The issuer's CNPJ, in texts that also have the recipient's. Labelled rows are extra ones."""
    made = make_invoices(split, rows + labels)
    known = set(random.Random(0).sample(range(len(made)), labels))
    texts = [{"text": r["text"], "label": r["issuer"] * (n in known)} for n, r in enumerate(made)]
    flags = ["--field", "issuer_cnpj:tax_id", "--model", model, *["--gold", "label"] * bool(labels)]
    answers, cost = run(f"invoices-{split}-{labels}", "extract", texts, *flags)
    pairs = [(a, row) for a, row in zip(answers, made, strict=True) if a["status"] != "given"]
    marks = [answer["issuer_cnpj"] == row["issuer"] for answer, row in pairs]
    return _scored([answer for answer, _ in pairs], {"issuer_cnpj": marks}) | cost
