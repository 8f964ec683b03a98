"""Asking a model about the fields that a schema's rules left open, and checking its answers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from bureau.cascade.forms.form import Form, form_of
from bureau.cascade.forms.letterhead import is_ruled_out
from bureau.cascade.forms.page import Line, Page, Token, has_grouping_spaces
from bureau.cascade.forms.proposing import propose
from bureau.cascade.forms.readings import (
    IN_DOUBT,
    LABELLED,
    OPEN,
    absent,
    doubted,
    left_open,
    number_at,
    quotes_of,
    reading_at,
    table_of,
)
from bureau.cascade.forms.rows import Row, RowReader, factor_pairs
from bureau.cascade.forms.till import TillReader
from bureau.cascade.forms.verifying import FAILED, adjustments_of, attempt_of, results_of
from bureau.cascade.kinds import quoting
from bureau.cascade.kinds.base import Attempt, Case, Question, Subject
from bureau.cascade.kinds.candidates import candidates_of
from bureau.cascade.kinds.label_words import spoken
from bureau.cascade.kinds.rivals import rival_of
from bureau.cascade.types import Task
from bureau.cascade.values.fields import TABLE
from bureau.files.records import Record
from bureau.models.grammar import literal
from bureau.models.request import Reply

_SECTION_LINES = 12
_MOST_SECTIONS = 8  # A small model would not get all the rows of a longer table right.
_MOST_TRIALS = 256


def _so_far(case: Case) -> Record:
    return case.best["facts"] if case.best and case.best["answer"] else propose(case.task).facts


def _open(case: Case) -> list[str]:
    """Return the fields and tables to ask about. A model cannot overrule an e-invoice."""
    facts, form = _so_far(case), form_of(case.task)
    failed = {*facts[FAILED]}
    if failed & {*form.finals}:  # The check may fail because the rules missed a term.
        failed |= {*form.checked}
    return [
        name
        for name, reading in facts["fields"].items()
        if (reading.get(OPEN) or name in failed) and "by" not in reading
    ]


def _narrowed(case: Case) -> Case:
    """Return a copy of the case that has only the open fields, and no tables."""
    tables = form_of(case.task).tables
    fields = {name: case.task["fields"][name] for name in _open(case) if name not in tables}
    method = {key: each for key, each in case.method.items() if key != "cues"}
    return replace(case, task=case.task | {"fields": fields}, method=method)


def _sections(case: Case, form: Form, name: str) -> Iterator[tuple[str, Page, list[Line]]]:
    """Yield the parts of the text in which the table's rows could be."""
    if name not in _open(case) or not (form.amount_column(name) and form.text_column(name)):
        return
    task, fields = case.task, _so_far(case)["fields"]
    if any(each.equation.table == name for each in results_of(form, fields, [])):
        return  # A row fails its own check, and a model could only hide that by omitting a number.
    text = task["text"]
    page = Page(text, has_grouping_spaces(text), task.get("is_scanned", False))
    rows = [each["start"] for each in quotes_of(fields[name])] or [0]
    sums = (each["start"] for field in form.checked for each in quotes_of(fields[field]))
    end = min((each for each in sums if each > max(rows)), default=len(text) + 1)
    lines = [line for line in page.lines if min(rows) < line.cells[-1].end < end]
    priced = [line.number for line in lines if _amounts(page, [line])]
    if not priced or priced[-1] - priced[0] > _SECTION_LINES * _MOST_SECTIONS:
        return
    lines = page.lines[max(0, priced[0] - 1) : min(lines[-1].number, priced[-1] + 1) + 1]
    for first in range(0, len(lines), _SECTION_LINES):
        if _amounts(page, its := lines[first : first + _SECTION_LINES]):
            yield f"{name} from {its[0].start}", page, its


def _amounts(page: Page, lines: list[Line]) -> dict[str, list[tuple[Line, Token]]]:
    """Return the positions of each amount, keyed by its printed form."""
    found = defaultdict(list)
    for line in lines:
        for token in filter(page.is_amount, line.tokens):
            found[page.text[token.start : token.end]].append((line, token))
    return found


def _table_question(case: Case, form: Form, name: str, page: Page, lines: list[Line]) -> Question:
    """Ask for each row's text and amount. The quantity and price are found by arithmetic."""
    text = "\n".join(line.text for line in lines)
    rows = f'row ("; " row){{0,{len(lines) - 1}}}'
    grammar = [
        rf'root ::= ({rows} | {literal(quoting.ABSENT)}) "\"" [,}}]',
        f'row ::= span ": " ({" | ".join(map(literal, _amounts(page, lines)))})',
    ]
    columns = [spoken(form.text_column(name)), spoken(form.amount_column(name))]
    variables = {"text": text, "question": case.task["question"], "examples": [], "is_list": False}
    variables |= {"field": spoken(name), "type": TABLE, "columns": columns}
    variables |= {"description": form.fields[name].get("description", "")}
    # A quotation cannot cross a backslash, so backslashes fence off the amounts and lines.
    words = (" ".join("\\" if page.is_amount(x) else x.text for x in its.tokens) for its in lines)
    source = re.sub("[;:]", r"\\", "\\".join(words))
    return Question(variables, grammar="\n".join(grammar), source=source, weighed=True, length=4)


def subjects(case: Case) -> dict[str, Subject]:
    return quoting.subjects(_narrowed(case))


def questions(case: Case) -> dict[str, Question]:
    form = form_of(case.task)
    return quoting.questions(_narrowed(case)) | {
        part: _table_question(case, form, name, page, lines)
        for name in form.tables
        for part, page, lines in _sections(case, form, name)
    }


def _rows(task: Task, reader: RowReader, lines: list[Line], reply: str) -> Iterator[Record]:
    """Yield the rows of a reply. Each amount must be printed, and can be used only once."""
    amounts, text, at = _amounts(reader.page, lines), task["text"], lines[0].start
    for written in reply.split("; ") if reply != quoting.ABSENT else []:
        words, _, amount = written.rpartition(": ")
        cells = {column: absent() for column in reader.types}
        quote = re.compile(r"\s*".join(map(re.escape, words.split())))
        found, places = quote.search(text, at, lines[-1].cells[-1].end), amounts[amount]
        if not (words and found and places):
            yield cells | {reader.text: doubted(absent(), reader.text, "is not printed as given")}
            continue
        at = found.end()
        cells[reader.text] = reading_at(task, reader.text, words, *found.span(), LABELLED)
        # If the amount occurs several times, take the last one in the line nearest the text.
        own = max((n for n, each in enumerate(lines) if each.start <= found.start()), default=0)
        line, token = min(places, key=lambda x: (abs(x[0].number - lines[own].number), -x[1].start))
        places.remove((line, token))
        row = Row(token.value, line.number, line.number + 1, {reader.amount: (token, token.value)})
        reader.multiply(row, factor_pairs([each for each in line.tokens if each is not token]))
        cells |= {name: number_at(task, name, *each) for name, each in row.numbers.items()}
        cause = "" if row.amount else "is 0, so the total cannot confirm this item"
        yield cells | {reader.amount: doubted(cells[reader.amount], reader.amount, cause)}


def _merged(case: Case, form: Form, name: str, ours: Record, said: Record) -> Record:
    """Merge the rules' and the model's readings of a field that is in no check."""
    field = form.fields[name]
    is_refused = said["value"] and (
        is_ruled_out(field, said["value"])
        or not re.fullmatch(field.get("pattern", "(?s).*"), said["value"])
    )
    if is_refused or (ours["value"] and ours["value"] != said["value"]):
        return ours
    # A small model picks the first name on the page, so its agreement confirms nothing.
    if field.get("letterhead"):
        return ours if ours["value"] else left_open(said, name, "is a model's guess")
    if ours["value"]:
        return said if said["doubt"] else ours | {"doubt": "", "confidence": LABELLED, OPEN: False}
    if rival := rival_of(case.task, name, candidates_of(case.task, name), said):
        return left_open(said, name, f"could also be {rival[:60]!r}, which nothing rules out")
    if said["value"] is None and field.get("labels"):
        return ours  # The label is printed, so the model may have overlooked the value.
    return left_open(
        said, name, "has too low a confidence" if said["confidence"] < IN_DOUBT else ""
    )


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    task, form, facts = case.task, form_of(case.task), _so_far(case)
    fields, narrowed = dict(facts["fields"]), _narrowed(case)
    said = quoting.read(narrowed, replies).facts["fields"] if narrowed.task["fields"] else {}
    for name in form.tables:
        rows = [
            row
            for part, page, lines in _sections(case, form, name)
            for row in _rows(task, TillReader(form, page, name), lines, replies[part]["text"])
        ]
        said[name] = table_of(rows, name)
    options = {}
    for name, reading in said.items():
        if name not in form.checked and name not in form.tables:
            fields[name] = _merged(case, form, name, fields[name], reading)
        elif reading["value"] and reading["value"] != (ours := fields[name])["value"]:
            # A misprinted total must not pass because another number happens to fit the sum.
            if name in form.checked and ours["value"] and not ours["doubt"]:
                reading = doubted(reading, name, f"could also be {ours['value']}")
            options[name] = (ours, reading)

    def standing(attempt: Attempt) -> tuple[int, int]:
        """Rank an attempt. A model's value wins only if it has no doubt and no check fails."""
        readings = attempt.facts["fields"]
        taken = [name for name in options if readings[name]["value"] != fields[name]["value"]]
        starts = [
            x["start"] for name in (*form.checked, *form.tables) for x in quotes_of(readings[name])
        ]
        needed = [
            n
            for n in taken
            if fields[n]["value"] is None and (n in form.tables or n in form.finals)
        ]
        if len({*starts}) < len(starts):
            return -1, 0  # One printed number cannot confirm itself.
        is_sound = not attempt.facts[FAILED] and not any(readings[x]["doubt"] for x in taken)
        return int(is_sound), 2 * len(needed) - len(taken)

    trials = islice(product(*options.values()), _MOST_TRIALS)
    chosen = (fields | dict(zip(options, each, strict=True)) for each in trials)
    return max((attempt_of(task, form, x, adjustments_of(facts)) for x in chosen), key=standing)
