"""Benchmarks of extraction from receipts, Brazilian invoices and contracts."""

import json
import random
import re
from contextlib import suppress
from pathlib import Path

from dateutil.parser import parse

from benchmarks.harness import accuracy, half, micro_f1, run, scores, shuffled_rows
from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record
from bureau.files.sheets.sheet import folded
from bureau.studies.invoices import make_invoices

DEVELOPMENT_ROWS = 100
_SPLITS = ("dev", "test", "spare")
_FIELDS = {"total": "money", "date": "date", "company": "text"}


def gold_date(written: str) -> str | None:
    """Parse a gold date independently of Bureau, so that a parsing bug cannot score as correct."""
    with suppress(ValueError, OverflowError):
        starts_with_year = re.match(r"20\d\d(\D|[01]\d[0-3]\d$)", written.strip("()"))
        return str(parse(written.strip("()"), dayfirst=not starts_with_year).date())
    return None


def gold_amount(written: str) -> float | None:
    found = re.search(r"-?\d+(\.\d+)?", written.replace(",", ""))
    return float(found[0]) if found else None


def _is_right(field: str, value: object, label: str) -> bool:
    if field == "company":
        return str(value or "").split() == label.split()
    return value == (gold_date(label) if field == "date" else gold_amount(label))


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


def receipts_of(file: Path, split: str) -> list[Record]:
    """Return one split of the receipts, which are shuffled and cut into dev, test and spare."""
    if split not in _SPLITS:
        raise BureauError(f"--split is {split!r}; {suggest(split, _SPLITS)}")
    everything = shuffled_rows(file, ["text", "date", "total", "company"], 0)
    return everything[_SPLITS.index(split) * DEVELOPMENT_ROWS :][:DEVELOPMENT_ROWS]


def receipts(
    file: Path,
    rows: int = 100,
    labels: int = 0,
    split: str = "test",
    model: str = "default",
    fields: str = "total,date,company",
) -> Record:
    """Score SROIE's fields. Any labelled rows are the first of the development split."""
    chosen = [*receipts_of(file, split), *receipts_of(file, "spare") * (split == "test")][:rows]
    if not {*(names := fields.split(","))} <= _FIELDS.keys():
        raise BureauError(f"--fields is {fields!r}; give some of {','.join(_FIELDS)}")
    flags = [word for name in names for word in ("--field", f"{name}:{_FIELDS[name]}")]
    texts: list[Record] = [{"text": row["text"]} for row in chosen]
    if labels > (DEVELOPMENT_ROWS if split == "test" else 0):
        raise BureauError(f"only the test split takes labels, and at most {DEVELOPMENT_ROWS}")
    flags += ["--gold", "label"] * bool(labels)
    texts += [
        {
            "text": r["text"],
            "label": r | {"date": gold_date(r["date"]), "total": gold_amount(r["total"])},
        }
        for r in receipts_of(file, "dev")[:labels]
    ]
    name = f"receipts-{split}-{labels}-{len(names)}"
    answers, cost = run(name, "extract", texts, *flags, "--model", model)
    answers = answers[: len(chosen)]
    pairs = list(zip(answers, chosen, strict=True))
    marks = {name: [_is_right(name, a[name], row[name]) for a, row in pairs] for name in names}
    return _scored(answers, marks) | cost


def invoices(
    rows: int = 60, labels: int = 0, split: str = "test", model: str = "default"
) -> Record:
    """Score the issuer's CNPJ in texts that also have the recipient's."""
    made = make_invoices(split, rows + labels)
    known = set(random.Random(0).sample(range(len(made)), labels))
    texts = [{"text": r["text"], "label": r["issuer"] * (n in known)} for n, r in enumerate(made)]
    flags = ["--field", "issuer_cnpj:tax_id", "--model", model, *["--gold", "label"] * bool(labels)]
    answers, cost = run(f"invoices-{split}-{labels}", "extract", texts, *flags)
    pairs = [(a, row) for a, row in zip(answers, made, strict=True) if a["status"] != "given"]
    marks = [answer["issuer_cnpj"] == row["issuer"] for answer, row in pairs]
    return _scored([answer for answer, _ in pairs], {"issuer_cnpj": marks}) | cost


def _bare(name: object) -> str:
    """Normalise a name like the gold labels: no case or punctuation, and "and" for "&"."""
    return "".join(filter(str.isalnum, folded(str(name or "")).replace("&", "and")))


def _place(name: object) -> str:
    """Normalise a jurisdiction like the gold labels, without "State of" or "Commonwealth of"."""
    return re.sub("^(the)?(state|commonwealth)of", "", _bare(name))


def contracts(file: Path, rows: int = 40, split: str = "test", model: str = "default") -> Record:
    """Score the parties and the jurisdiction of Kleister's NDAs, with no labelled rows."""
    chosen = half(shuffled_rows(file, ["text", "parties", "jurisdiction"], 0), split)[:rows]
    flags = ["--list-field", "parties:text:the full names of the companies and people who agree"]
    flags += ["--field", "jurisdiction:text:the state whose law governs the agreement"]
    texts = [{"text": row["text"]} for row in chosen]
    answers, cost = run(f"contracts-{split}", "extract", texts, *flags, "--model", model)
    pairs = list(zip(answers, chosen, strict=True))
    sets = [
        ({*map(_bare, answer["parties"] or [])}, {*map(_bare, json.loads(row["parties"]))})
        for answer, row in pairs
    ]
    states = [
        _place(answer["jurisdiction"]) == _place(row["jurisdiction"]) for answer, row in pairs
    ]
    whole = [state and ours == theirs for state, (ours, theirs) in zip(states, sets, strict=True)]
    return {
        "parties_f1": micro_f1(sets),
        "jurisdiction": accuracy(states),
        "whole_rows": scores(answers, whole),
    } | cost
