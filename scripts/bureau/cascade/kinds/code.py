"""The kind `code`: writing or repairing a Python function so that it passes its tests."""

import ast
import keyword
import re
from typing import Any, ClassVar

from bureau.cascade.kinds.base import Attempt, Case, Context, Kind, Question, Score, require_text
from bureau.cascade.kinds.new_inputs import agreements, behaviour, new_calls
from bureau.cascade.kinds.yes_no import YES_OR_NO, probability_of_yes
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.types import Task
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.request import Reply

MOST_TESTS = 100
_FENCED = re.compile(r"^```[^\n]*\n(.*?)(?:^```|\Z)", re.DOTALL | re.MULTILINE)


def code_in(reply: str) -> str:
    """Return the first fenced code block, even if it is unclosed, or else the whole reply."""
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


def _rivals(case: Case) -> dict[str, Record]:
    """Return the distinct functions that tie for the most merit, keyed by their model."""
    assert case.best, "a vote has min_merit"
    equals: list[Record] = [
        each for each in case.best["votes"] if each["merit"] == case.best["merit"]
    ]
    distinct = {each["answer"]: each for each in equals or [dict(case.best)]}
    return {each["model"]: each for each in distinct.values()}


def _tested(task: Task, code: str, sandbox: Sandbox) -> Attempt:
    results = sandbox.run_tests(code, task["function"], task["tests"])
    passed = sum(result["passed"] for result in results)
    return Attempt(code or None, passed / len(results), {"tests": results})


def _most_agreed(case: Case, best: Attempt, attempts: list[Attempt], sandbox: Sandbox) -> Attempt:
    """Return the passing function that agrees most with the others on new inputs."""
    function, codes = case.task["function"], [each.answer for each in attempts if each.merit == 1]
    if (earlier := case.best) and earlier["merit"] == 1:
        codes[:0] = [each["code"] for each in earlier["facts"].get("passing", [])] or [
            earlier["answer"]
        ]
        best = Attempt(earlier["answer"], 1.0, {"tests": earlier["facts"]["tests"]})
    calls = new_calls(function, case.task["tests"])
    marks = {code: behaviour(sandbox, code, function, calls) for code in dict.fromkeys(codes)}
    ranked = sorted(codes, key=lambda code: -sum(agreements(marks[code], marks[c]) for c in codes))
    passing = [{"code": code, "marks": marks[code]} for code in ranked]
    facts = best.facts | {"passing": passing, "new_calls": calls}
    return Attempt(ranked[0] if ranked else best.answer, best.merit, facts)


class Code(Kind):
    keys = ("text", "function", "tests")
    variables = ("text", "function", "tests", "code", "counterexample")
    settings: ClassVar = {
        "ask": {"enum": ["write", "vote"]},
        "samples": {"type": "integer", "minimum": 1, "maximum": 64},
        "shown_tests": {"type": "integer", "minimum": 1},
    }
    runs_code = True

    def clean(self, task: Record) -> Record:
        function = require_text(task["function"], "function").strip()
        if not function.isidentifier() or keyword.iskeyword(function):
            raise BureauError(f"'function' is {function!r}, which is not a Python name")
        return {"function": function, "tests": _asserts(task["tests"], "tests")}

    def clean_gold(self, task: Record, gold: object) -> object:
        return _asserts(gold, "gold")

    def check_method(self, method: Record) -> None:
        if method.get("samples", 1) > 1 and not method["prompt"].get("temperature"):
            raise BureauError("samples needs a temperature, or all would be the same")
        if method.get("ask") != "vote":
            super().check_method(method)
        elif "samples" in method or "second_opinion" in method["checks"]:
            raise BureauError("a vote takes no samples and no second_opinion")
        elif method["prompt"].get("max_tokens") or "note" in method:
            raise BureauError("a vote writes nothing: it takes no max_tokens and no note")
        elif not method.get("min_merit"):
            raise BureauError("a vote needs min_merit, so that it has functions to choose among")

    def questions(self, case: Case) -> dict[str, Question]:
        best = case.best
        results = best["facts"].get("tests", []) if best else []
        variables: Record = {key: case.task[key] for key in ("text", "function")}
        variables["tests"] = case.task["tests"][: case.method.get("shown_tests")]
        variables["code"] = (best and best["answer"]) or ""
        variables["counterexample"] = next((each for each in results if not each["passed"]), None)
        if case.method.get("ask") != "vote":
            function = "" if "note" in case.method else case.task["function"]
            return {
                f"sample {number + 1}" if number else "answer": Question(
                    variables, sample=number, function=function
                )
                for number in range(case.method.get("samples", 1))
            }
        return {
            part: Question(variables | {"code": rival["answer"]}, YES_OR_NO)
            for part, rival in _rivals(case).items()
        }

    def read(self, case: Case, replies: dict[str, Reply], context: Context) -> Attempt:
        if case.method.get("ask") == "vote":
            rivals = _rivals(case)
            approval = {part: probability_of_yes(replies[part]) for part in rivals}
            chosen = rivals[max(approval, key=approval.__getitem__)]
            facts = chosen["facts"] | {"approval": approval}
            return Attempt(chosen["answer"], chosen["merit"], facts)
        written = [code_in(reply["text"]) for reply in replies.values()]
        attempts = {
            code: _tested(case.task, code, context.sandbox) for code in dict.fromkeys(written)
        }
        best = max(attempts.values(), key=lambda attempt: attempt.merit)
        if "second_opinion" not in case.method["checks"]:
            return best
        return _most_agreed(case, best, [attempts[code] for code in written], context.sandbox)

    def score(self, task: Task, answer: Any, gold: Any, sandbox: Sandbox) -> Score:
        visible = sandbox.run_tests(answer or "", task["function"], task["tests"])
        unseen = sandbox.run_tests(answer or "", task["function"], gold)
        correct = all(result["passed"] for result in visible)
        return Score(correct, correct and all(result["passed"] for result in unseen), unseen)


KIND = Code()
