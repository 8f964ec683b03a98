"""New inputs on which to compare two functions that both pass the tests."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest

from bureau.cascade.sandbox.runner import Sandbox

MOST_CALLS = 24
FAILED = "-----"
# The sandbox reports one short line, so each result is reduced to five characters.
_EXAMINATION = f"""
import zlib
marks = ""
for call in [{{calls}}]:
    try:
        result = call()
        result = sorted(result, key=repr) if isinstance(result, set) else result
        marks += "%05x" % (zlib.crc32(ascii(result).encode()) >> 12)
    except Exception:
        marks += "{FAILED}"
raise LookupError(marks)
"""


def _literal_calls(function: str, tests: list[str]) -> Iterator[list[object]]:
    for node in (node for test in tests for node in ast.walk(ast.parse(test))):
        match node:
            case ast.Call(func=ast.Name(id=name), keywords=[]) if name == function:
                with suppress(ValueError, TypeError):
                    yield list(map(ast.literal_eval, node.args))


def _near(value: object) -> list[object]:
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [value + 1, value - 1, 0 * value]
        case str():
            return [value[1:], value[:-1], value.swapcase(), ""]
        case list() | tuple():
            return [value[::-1], value[1:], value[:0]]
    return []


def new_calls(function: str, tests: list[str]) -> list[str]:
    """Return variants of the tests' calls, with one argument altered or taken from another test."""
    known = list(_literal_calls(function, tests))
    changes = [
        [
            [*arguments[:place], value, *arguments[place + 1 :]]
            for value in [*_near(own), *(each[place] for each in known if place < len(each))]
        ]
        for arguments in known
        for place, own in enumerate(arguments)
    ]
    fresh = (each for turn in zip_longest(*changes) for each in turn if each and each not in known)
    calls = (f"{function}({', '.join(map(repr, arguments))})" for arguments in fresh)
    return list(dict.fromkeys(calls))[:MOST_CALLS]


def behaviour(sandbox: Sandbox, code: str, function: str, calls: list[str]) -> list[str]:
    """Return a short hash of each call's result. If one call hangs, all count as failed."""
    test = _EXAMINATION.format(calls=", ".join(f"lambda: {call}" for call in calls))
    report, size = sandbox.run_tests(code, function, [test])[0]["actual"], len(FAILED)
    marks = report.removeprefix("LookupError: ")
    if marks == report or len(marks) != size * len(calls):
        return [FAILED] * len(calls)
    return [marks[start : start + size] for start in range(0, len(marks), size)]


def agreements(first: list[str], second: list[str]) -> int:
    return sum(a == b != FAILED for a, b in zip(first, second, strict=True))


def conflicts(first: list[str], second: list[str]) -> list[int]:
    """Return the indices of the calls on which the two functions return different results."""
    pairs = enumerate(zip(first, second, strict=True))
    return [index for index, (a, b) in pairs if a != b and FAILED not in (a, b)]
