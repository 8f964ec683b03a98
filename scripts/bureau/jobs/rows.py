"""The rows of a user's table as tasks. Equal rows are one task, named by its content."""

import ast
import builtins
import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import cast

from bureau.cascade.kinds import all_kinds
from bureau.cascade.types import Task
from bureau.files.errors import BureauError, located
from bureau.files.records import Record, digest
from bureau.files.sheets.sheet import (
    MOST_TEXT_CHARACTERS,
    ErrorCell,
    Sheet,
    as_text,
    is_blank,
    shortened,
)
from bureau.jobs.job import Job

_MOST_NAME_CHARACTERS = 100
RECORD = "row"  # A filter task's one record.
DEFAULT_TEXT = "text"


def main_column(names: Sequence[str]) -> str:
    """The one by which a file's header is found."""
    return names[0] if names else DEFAULT_TEXT


def _text_cells(sheet: Sheet, names: Sequence[str]) -> list[tuple[object, ...]]:
    default = sheet.columns[0] if len(sheet.columns) == 1 else DEFAULT_TEXT
    return list(zip(*map(sheet.column, names or [default]), strict=True))


def _joined(cells: tuple[object, ...]) -> str:
    if any(isinstance(cell, ErrorCell) for cell in cells):
        return ""
    parts = list(map(as_text, cells))
    return parts[0] if len(parts) == 1 else "\n\n".join(filter(str.strip, parts))


def text_column(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Each row's text. Several columns are read as the paragraphs of one."""
    texts = list(map(_joined, _text_cells(sheet, names)))
    for row, text in enumerate(texts):
        if len(text) > MOST_TEXT_CHARACTERS:
            raise BureauError(
                f"{sheet.place(row)}: the text is past the limit of "
                f"{MOST_TEXT_CHARACTERS:,} characters"
            )
    return texts


def text_keys(sheet: Sheet, names: Sequence[str]) -> list[tuple[str, ...]]:
    """The same for a row and for our copy of it, where a cell may be guarded or shortened."""
    return [
        tuple(tidy(shortened(as_text(cell))).lstrip("' ") for cell in cells)
        for cells in _text_cells(sheet, names)
    ]


def unreadable_rows(sheet: Sheet, names: Sequence[str]) -> dict[int, str]:
    """Why a row that is not empty has no text."""
    return sheet.unreadable | {
        row: f"the text is the error {cell}"
        for row, cells in enumerate(_text_cells(sheet, names))
        for cell in cells
        if isinstance(cell, ErrorCell)
    }


def header_notes(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """A lone column that nobody named may be a list whose first text is no header."""
    if names or len(sheet.columns) > 1 or not sheet.header_line or sheet.matching(DEFAULT_TEXT):
        return []
    return [f"Warning: {sheet.columns[0][:60]!r} was taken as the header, and got no answer."]


def row_names(sheet: Sheet, job: Job) -> list[str]:
    """The first column, if it tells the rows apart as a ticket's number does. Else none."""
    taken = (*(job.texts or [DEFAULT_TEXT]), job.tests or "tests", *job.gold)
    if len(sheet.columns) == 1 or any(0 in sheet.matching(name) for name in taken):
        return []
    names = [as_text(row[0]).strip() for row in sheet.rows]
    are_short = all(0 < len(name) <= _MOST_NAME_CHARACTERS for name in names)
    return names if are_short and len({*names}) == len(names) else []


def tidy(text: str) -> str:
    """Without what differs between two savings of the same text."""
    return re.sub(r"[^\S\n]+", " ", _unix_lines(unicodedata.normalize("NFC", text)))


def make_task(job: Job, text: str, **keys: object) -> Task:
    # Evidence gives positions in the cell, and indentation matters in code.
    content: Record = {"text": tidy(text) if job.has_options else text, **keys}
    if job.command == "filter":
        content = {"records": {RECORD: content["text"]}}
    return cast(Task, {"id": digest(content)[:20], "kind": job.kind, **content})


def tasks_of(job: Job, sheet: Sheet) -> list[Task | None]:
    """One for each row; None where it has no text."""
    texts = text_column(sheet, job.texts)
    if job.command != "code":
        made = [make_task(job, text) if text.strip() else None for text in texts]
        return _with_typed_numbers(job, sheet, made) if job.command == "extract" else made
    tests = sheet.column(job.tests or "tests")
    functions = sheet.column("function") if sheet.matching("function") else [""] * len(texts)
    tasks: list[Task | None] = []
    for row, (text, its_tests, function) in enumerate(zip(texts, tests, functions, strict=True)):
        with located(sheet.place(row)):
            keys = _code_keys(its_tests, function) if text.strip() else None
        tasks.append(make_task(job, text, **keys) if keys else None)
    return tasks


def _with_typed_numbers(job: Job, sheet: Sheet, tasks: list[Task | None]) -> list[Task | None]:
    """Mark the texts whose numbers a program wrote. The ids stay, as corrections go by them."""
    for row, (task, cells) in enumerate(zip(tasks, _text_cells(sheet, job.texts), strict=True)):
        if task and (row in sheet.xml_rows or all(isinstance(c, float | Decimal) for c in cells)):
            task["typed"] = True
    return tasks


def _code_keys(cell: object, function: object) -> Record:
    if isinstance(cell, str):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            cell = _statements(_unix_lines(cell))
    code = all_kinds()["code"]
    tests = code.clean({"function": "unknown", "tests": cell})["tests"]
    name = _called(tests[0]) if is_blank(function) else function
    return code.clean({"function": name, "tests": tests})


def _unix_lines(source: str) -> str:
    return re.sub("\r\n?", "\n", source).strip()


def _statements(source: str) -> list[str]:
    """One test for each assert, unless they need the lines between them."""
    with suppress(SyntaxError, ValueError, RecursionError):
        body = ast.parse(source).body
        if all(isinstance(each, ast.Assert) for each in body):
            return [ast.get_source_segment(source, each) or "" for each in body]
    return [source]


def _called(test: str) -> str:
    names = {
        node.func.id
        for node in ast.walk(ast.parse(test))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    } - vars(builtins).keys()
    if len(names) != 1:
        raise BureauError(
            "the first test does not show the function's name; add a column 'function'"
        )
    return names.pop()
