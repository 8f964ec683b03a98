"""A Python function that passes the row's tests."""

import ast
import builtins
import json
from contextlib import suppress

from bureau.cascade.kinds import all_kinds
from bureau.cascade.types import Task
from bureau.files.errors import BureauError, located
from bureau.files.records import Record
from bureau.files.sheets.sheet import Sheet, is_blank
from bureau.jobs.answer_types import AnswerType
from bureau.jobs.rows import unix_lines


def _code_keys(cell: object, function: object) -> Record:
    if isinstance(cell, str):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            cell = _statements(unix_lines(cell))
    code = all_kinds()["code"]
    tests = code.clean({"function": "unknown", "tests": cell})["tests"]
    name = _called(tests[0]) if is_blank(function) else function
    return code.clean({"function": name, "tests": tests})


def _statements(source: str) -> list[str]:
    """Split the source into one test per assert, unless it has other statements too."""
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


class Code(AnswerType):
    kind, policy, keys = "code", "job_code", ("tests",)

    def tasks(self, sheet: Sheet, texts: list[str]) -> list[Task | None]:
        tests = sheet.column(self.job.tests or "tests")
        functions = sheet.column("function") if sheet.matching("function") else [""] * len(texts)
        tasks = []
        for row, (text, *cells) in enumerate(zip(texts, tests, functions, strict=True)):
            with located(sheet.place(row)):
                tasks.append(self.task(text, **_code_keys(*cells)) if text.strip() else None)
        return tasks


ANSWER_TYPE = Code
