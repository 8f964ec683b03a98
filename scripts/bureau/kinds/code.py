"""Write a Python function that passes its tests, or repair one that does not."""

import ast
import keyword
import re
from typing import Any

from bureau.errors import BureauError
from bureau.files.records import Record
from bureau.kinds.base import Attempt, Bench, Kind, Question, Score, require_text
from bureau.sandbox.runner import Sandbox

MOST_TESTS = 100
_FENCED = re.compile(r"^```[^\n]*\n(.*?)(?:^```|\Z)", re.DOTALL | re.MULTILINE)


def code_in(reply: str) -> str:
    """The first fenced block, closed or not, or else the whole reply."""
    block = _FENCED.search(reply)
    return (block[1] if block else reply).strip("\n").rstrip()


def _asserts(value: object, name: str) -> list[str]:
    if not isinstance(value, list) or not 1 <= len(value) <= MOST_TESTS:
        raise BureauError(f"'{name}' must be a list of 1 to {MOST_TESTS} Python asserts")
    tests = [require_text(test, name).strip() for test in value]
    for number, test in enumerate(tests, 1):
        try:
            tree = ast.parse(test)
            compile(tree, name, "exec")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = error.msg if isinstance(error, SyntaxError) else "it cannot be parsed"
            raise BureauError(f"'{name}', test {number}, is not Python: {cause}") from None
        if not any(isinstance(node, ast.Assert | ast.Raise) for node in ast.walk(tree)):
            raise BureauError(f"'{name}', test {number}, asserts nothing")
    return tests


class Code(Kind):
    keys = ("function", "tests")
    variables = ("text", "function", "tests", "code", "counterexample")
    runs_code = True

    def clean(self, task: Record) -> Record:
        function = require_text(task["function"], "function").strip()
        if not function.isidentifier() or keyword.iskeyword(function):
            raise BureauError(f"'function' is {function!r}, which is not a Python name")
        return {"function": function, "tests": _asserts(task["tests"], "tests")}

    def clean_gold(self, task: Record, gold: object) -> object:
        return _asserts(gold, "gold")

    def questions(self, task: Record, method: Record, best: Record | None) -> dict[str, Question]:
        results = best["facts"].get("tests", []) if best else []
        variables = {key: task[key] for key in ("text", "function", "tests")}
        variables["code"] = (best and best["answer"]) or ""
        variables["counterexample"] = next((each for each in results if not each["passed"]), None)
        return {"answer": Question(variables)}

    def read(self, task: Record, replies: dict[str, Record], bench: Bench) -> Attempt:
        code = code_in(replies["answer"]["text"])
        results = bench.sandbox.run_tests(code, task["function"], task["tests"])
        passed = sum(result["passed"] for result in results)
        return Attempt(code or None, passed / len(results), {"tests": results})

    def score(self, task: Record, answer: Any, gold: Any, sandbox: Sandbox) -> Score:
        visible = sandbox.run_tests(answer or "", task["function"], task["tests"])
        unseen = sandbox.run_tests(answer or "", task["function"], gold)
        correct = all(result["passed"] for result in visible)
        return Score(correct, correct and all(result["passed"] for result in unseen), unseen)


KIND = Code()
