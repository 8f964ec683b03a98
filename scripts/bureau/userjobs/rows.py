"""The rows of a user's table as tasks. Equal rows are one task, named by its content."""

import ast
import builtins
import json
import re
import unicodedata
from contextlib import suppress

from bureau.errors import BureauError, located
from bureau.files.records import Record, digest
from bureau.kinds import all_kinds
from bureau.sheets.sheet import Sheet, as_text, is_blank
from bureau.userjobs.job import Job

MOST_TEXT_CHARACTERS = 1_000_000
_MOST_NAME_CHARACTERS = 100
RECORD = "row"  # A filter task's one record.


def text_column(sheet: Sheet, name: str) -> list[str]:
    name = name or (sheet.columns[0] if len(sheet.columns) == 1 else "text")
    texts = list(map(as_text, sheet.column(name)))
    for row, text in enumerate(texts):
        if len(text) > MOST_TEXT_CHARACTERS:
            raise BureauError(
                f"{sheet.place(row)}: the text is past the limit of "
                f"{MOST_TEXT_CHARACTERS:,} characters"
            )
    return texts


def row_names(sheet: Sheet, job: Job) -> list[str]:
    """The first column, if it tells the rows apart as a ticket's number does. Else none."""
    taken = (job.text or "text", job.tests or "tests", *job.gold)
    if len(sheet.columns) == 1 or any(0 in sheet.matching(name) for name in taken):
        return []
    names = [as_text(row[0]).strip() for row in sheet.rows]
    are_short = all(0 < len(name) <= _MOST_NAME_CHARACTERS for name in names)
    return names if are_short and len({*names}) == len(names) else []


def tidy(text: str) -> str:
    """Without what differs between two savings of the same text."""
    return re.sub(r"[^\S\n]+", " ", _unix_lines(unicodedata.normalize("NFC", text)))


def make_task(job: Job, text: str, **keys: object) -> Record:
    # Evidence gives positions in the cell, and indentation matters in code.
    content: Record = {"text": tidy(text) if job.has_options else text, **keys}
    if job.command == "filter":
        content = {"records": {RECORD: content["text"]}}
    return {"id": digest(content)[:20], "kind": job.kind, **content}


def text_of(task: Record) -> str:
    return str(task["records"][RECORD] if "records" in task else task["text"])


def item_of(task: Record) -> str:
    return RECORD if "records" in task else ""


def tasks_of(job: Job, sheet: Sheet) -> list[Record | None]:
    """One for each row; None where it has no text."""
    texts = text_column(sheet, job.text)
    if job.command != "code":
        return [make_task(job, text) if text.strip() else None for text in texts]
    tests = sheet.column(job.tests or "tests")
    functions = sheet.column("function") if sheet.matching("function") else [""] * len(texts)
    tasks: list[Record | None] = []
    for row, (text, its_tests, function) in enumerate(zip(texts, tests, functions, strict=True)):
        with located(sheet.place(row)):
            keys = _code_keys(its_tests, function) if text.strip() else None
        tasks.append(keys and make_task(job, text, **keys))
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
