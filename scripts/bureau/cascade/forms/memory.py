"""Reusing a user's label, such as a supplier's name, for the same issuer's other documents."""

import re
from collections import Counter
from collections.abc import Iterable

from bureau.cascade.forms.form import Form, form_of
from bureau.cascade.forms.letterhead import companies_in, name_key, recipient_cells
from bureau.cascade.forms.page import Page
from bureau.cascade.forms.readings import CONFIRMED, absent, doubted, reading_at
from bureau.cascade.forms.vocabulary import plain
from bureau.cascade.types import Task
from bureau.files.records import Record

# An identifying mark: a bank account, tax id, telephone number, or web or mail address.
_MARK = re.compile(
    r"\b[A-Z]{2} ?[0-9]{2}(?: ?[0-9A-Z]{4}){2,7}(?: ?[0-9]{1,3})?\b"
    r"|\b(?:[A-Z]{2}|ATU|CHE-) ?[0-9][0-9 .B]{6,14}[0-9]\b"
    r"|\b[0-9]{2}\.[0-9]{3}\.[0-9]{3}/[0-9]{4}-[0-9]{2}\b"
    r"|(?i:\b(?:t[eé]l\w*|phone|fone?|fax|siret|siren|kvk|abn|gst)\b[^0-9\n]{0,12})"
    r"\(?[0-9][0-9 ()/.-]{5,}[0-9]"
    r"|\b[\w.-]+@[\w.-]+\w|(?i:www\.)[\w.-]+\w"
)
_HEAD_LINES, _FOOT_LINES, _NAME_CELLS = 8, 4, 3
_MOST_FOR_A_VALUE = 4
_ALIKE = 0.6


def _traits(form: Form, page: Page, name: str) -> Record:
    """Return the marks, fixed wording and company names that identify a document's issuer."""
    theirs = {cell.end for cell in recipient_cells(form, page, name)}
    cells = [cell for line in page.lines for cell in line.cells if cell.end not in theirs]
    marks = {re.sub(r"\W", "", x).lower() for cell in cells for x in _MARK.findall(cell.text)}
    outer = (x for x in cells if not _HEAD_LINES <= x.line < len(page.lines) - _FOOT_LINES)
    fixed = (
        x for x in outer if not any(t.is_number and t.has_cents for t in page.lines[x.line].tokens)
    )
    words = (re.sub("[0-9 ]", "", plain(cell.text)) for cell in fixed)
    return {
        "marks": sorted(marks),
        "cells": list(dict.fromkeys(filter(None, words))),
        "companies": sorted(companies_in(page)),
    }


def _is_printed(value: str, text: str) -> bool:
    return name_key(value) in name_key(text)


def remembered(shared: Task, examples: Iterable[tuple[Task, Record]]) -> dict[str, list[Record]]:
    """Return each remembered field's labelled values, with the traits of their documents."""
    form = form_of(shared)
    found: dict[str, list[Record]] = {n: [] for n, x in form.fields.items() if x.get("remember")}
    counts = Counter[tuple[str, str]]()
    for task, label in examples:
        for name in (each for each in found if label.get(each)):
            counts[name, label[name]] += 1
            if counts[name, label[name]] <= _MOST_FOR_A_VALUE:
                traits = _traits(form, Page(task["text"], False, False), name)
                traits["is_printed"] = _is_printed(label[name], task["text"])
                found[name].append({"id": task["id"], "value": label[name], **traits})
    return found


def memories_for(task: Task, name: str) -> list[Record]:
    """Return the remembered values, except the document's own, which would leak its label."""
    return [each for each in task.get("remembered", {}).get(name, []) if each["id"] != task["id"]]


def _share(first: Iterable[str], second: Iterable[str]) -> float:
    ours, theirs = {*first}, {*second}
    return len(ours & theirs) / max(1, len(ours), len(theirs))


def _is_same_issuer(memory: Record, own: Record, common: set[str], text: str) -> bool:
    """Return whether a document has the same issuer as a remembered one.

    A similar layout is not enough, because two suppliers may share a template. The `common` marks
    are ignored, because all suppliers print the user's own name and numbers.
    """
    ours, theirs = ({*each["marks"]} - common for each in (own, memory))
    if own["companies"] != memory["companies"] or (ours and theirs and not ours & theirs):
        return False
    has_marks, is_alike = (
        _share(ours, theirs) > 0.5,
        _share(own["cells"], memory["cells"]) >= _ALIKE,
    )
    if memory["is_printed"]:
        return _is_printed(memory["value"], text) and (has_marks or is_alike)
    has_same_head = own["cells"][:_NAME_CELLS] == memory["cells"][:_NAME_CELLS]
    return has_same_head and (has_marks or (is_alike and not ours and not theirs))


def recalled(task: Task, form: Form, page: Page, name: str, proposed: Record) -> Record:
    """Return the value of the labelled documents of the same issuer, or else the `proposed` one."""
    if not (memories := memories_for(task, name)):
        return proposed
    own, key = _traits(form, page, name), name_key(proposed["value"] or "")
    # A mark shared by several suppliers, such as the user's own tax id, identifies none of them.
    owners = Counter(mark for mark, _ in {(x, m["value"]) for m in memories for x in m["marks"]})
    common = {mark for mark, count in owners.items() if count > 1}
    sure, unsure = [], []
    for memory in memories:
        is_proposed = key == name_key(memory["value"]) and not proposed["doubt"]
        if is_proposed or _is_same_issuer(memory, own, common, page.text):
            sure.append(memory["value"])
        elif {*own["marks"]} & {*memory["marks"]} - common and (proposed["doubt"] or not key):
            unsure.append(memory["value"])
    if not (values := list(dict.fromkeys(sure or unsure))):
        return proposed
    reading = absent(CONFIRMED) | {"value": values[0]}
    if found := re.search(r"\s+".join(map(re.escape, values[0].split())), page.text, re.IGNORECASE):
        reading = reading_at(task, name, values[0], *found.span(), CONFIRMED)
    if len({*map(name_key, values)}) > 1:
        reading = doubted(
            reading, name, f"is also {values[1][:60]!r} in your labels for this issuer"
        )
    cause = "" if sure else "is taken from your label of a similar document"
    return doubted(reading, name, cause) | {"by": "your label of another document"}
