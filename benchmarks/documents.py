"""Benchmarks of `--schema invoice` with no labelled rows, on receipts, scans and e-invoices."""

import json
import re
import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pypdf import PdfReader, PdfWriter

from benchmarks.extraction import gold_amount, gold_date
from benchmarks.harness import FOLDER, accuracy, empty_cache, half, run, run_on, shuffled_rows
from bureau.files.documents.pictures import page_count
from bureau.files.records import Record
from bureau.files.sheets.sheet import folded
from bureau.jobs.schema import job_keys

_INVOICE = ("--schema", "invoice", "--model")
Items = Counter[tuple[str, float | None]]


def _rupiahs(written: str | None) -> float | None:
    """Parse an amount in rupiahs independently of Bureau's parser, dropping any cents.

    Both the point and the comma separate thousands, unless one or two final digits follow.
    """
    whole = re.sub(r"[.,][0-9]{1,2}$", "", re.sub(r"[^0-9.,-]", "", written or "").strip(".,"))
    digits = re.sub(r"[^0-9]", "", whole)
    return (-1 if "-" in whole else 1) * float(digits) if digits else None


def _items(rows: Iterable[tuple[str | None, float | None]]) -> Items:
    return Counter((" ".join((text or "").casefold().split()), amount) for text, amount in rows)


def _found(answer: Record) -> Items:
    return _items((row["description"], row["amount"]) for row in answer["items"] or [])


def _amounts(items: Items) -> Counter[float | None]:
    return Counter(amount for _, amount in items.elements())


def _f1(pairs: list[tuple[Items, Items]]) -> float:
    right = sum((ours & theirs).total() for ours, theirs in pairs)
    return round(2 * right / max(1, sum(a.total() + b.total() for a, b in pairs)), 4)


def cord(file: Path, split: str = "test", rows: int = 1000, model: str = "none") -> Record:
    """Score CORD's totals and line items. An item needs the right description and amount."""
    chosen = half(shuffled_rows(file, ["text", "items", "total"], 0), split)[:rows]
    texts = [{"text": row["text"]} for row in chosen]
    answers, cost = run(f"cord-{split}", "extract", texts, *_INVOICE, model)
    pairs, totals, likely = [], [], []
    for answer, row in zip(answers, chosen, strict=True):
        labels = json.loads(row["items"])
        gold = _items((each.get("description"), _rupiahs(each.get("amount"))) for each in labels)
        pairs.append((_found(answer), gold))
        totals.append(answer["total"] is not None and answer["total"] == _rupiahs(row["total"]))
        if answer["status"] == "likely":
            likely.append(totals[-1] and _amounts(_found(answer)) == _amounts(gold))
    return {
        "items_f1": _f1(pairs),
        "totals": accuracy(totals),
        "likely": accuracy([answer["status"] == "likely" for answer in answers]),
        "likely_with_every_amount_right": accuracy(likely),
    } | cost


def _emptied(name: str) -> Path:
    shutil.rmtree(FOLDER / f"{name}-answers.jsonl.bureau", ignore_errors=True)
    shutil.rmtree(folder := FOLDER / name, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _letters(name: str | None) -> str:
    return "".join(filter(str.isalnum, folded(name or "")))


def scans(folder: Path, labels: Path, split: str = "test", model: str = "none") -> Record:
    """Score SROIE's totals, dates and companies from the images, with an empty cache."""
    rows = half(shuffled_rows(labels, ["file", "company", "date", "total"], 0), split)
    copies = _emptied(name := f"scans-{split}")
    for row in rows:
        shutil.copy(folder / row["file"], copies)
    with empty_cache():
        answers, cost = run_on(name, "extract", copies, *_INVOICE, model)
    pairs = list(zip(answers, sorted(rows, key=lambda row: row["file"]), strict=True))
    marks = {
        "total": [answer["total"] == gold_amount(row["total"]) for answer, row in pairs],
        "date": [answer["date"] == gold_date(row["date"]) for answer, row in pairs],
        "supplier": [_letters(a["supplier"]) == _letters(row["company"]) for a, row in pairs],
    }
    likely = [n for n, answer in enumerate(answers) if answer["status"] == "likely"]
    return {field: accuracy(its) for field, its in marks.items()} | {
        "likely": len(likely),
        "wrong_values_in_likely_rows": sum(not its[n] for its in marks.values() for n in likely),
        "seconds_a_page": round(cost["seconds"] / len(rows), 2),
        **cost,
    }


def _is_same(first: object, second: object) -> bool:
    """Return whether two values match, ignoring case, punctuation, leading zeros and sign.

    A page may pad a number with zeros, or print a credit note's amounts as negative.
    """
    if isinstance(first, str) and isinstance(second, str):
        return _letters(first).lstrip("0") == _letters(second).lstrip("0")
    if isinstance(first, float) and isinstance(second, float):
        return abs(first) == abs(second)
    return first == second


def e_invoices(folder: Path, split: str = "test", model: str = "none") -> Record:
    """Compare what the pages of e-invoices give with the values in their XML."""
    # The test set is every second file, in order of name.
    paths = sorted(folder.glob("*.pdf"))
    paths = {"dev": paths[1::2], "test": paths[::2]}.get(split, paths)
    whole, bare = _emptied(f"e-invoices-{split}"), _emptied(f"pages-{split}")
    for path in paths:
        for each in filter(Path.exists, (path, path.with_suffix(".xml"))):
            shutil.copy(each, whole)
        writer = PdfWriter()
        writer.append_pages_from_reader(PdfReader(path))
        writer.write(bare / path.name)
    declared = {x["file"]: x for x in run_on(whole.name, "extract", whole, *_INVOICE, "none")[0]}
    printed, cost = run_on(bare.name, "extract", bare, *_INVOICE, model)
    fields = [name for name in job_keys("invoice")["fields"] if name != "items"]
    files = {}
    for page in printed:
        xml = declared[page["file"]]
        files[page["file"]] = found = {"pages_alone": page["reason"] or page["status"]}
        if xml["text"] != page["text"]:
            found["with_xml"] = xml["reason"] or xml["status"]
            found["fields_that_differ"] = [x for x in fields if not _is_same(xml[x], page[x])]
            amounts = [
                Counter(abs(x["amount"]) for x in each["items"] or []) for each in (page, xml)
            ]
            found["rows_in_xml"], found["rows_on_page"] = (each.total() for each in amounts[::-1])
            found["rows_with_same_amount"] = (amounts[0] & amounts[1]).total()
    return {"files": files, "pages": sum(map(page_count, paths))} | cost
