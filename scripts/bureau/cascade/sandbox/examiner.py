"""Running one test against generated code that lives in another process."""

import ast
import builtins
import importlib
import sys
from contextlib import suppress

from bureau.cascade.sandbox.wire import Channel, PeerGone

MOST_SHOWN = 200
_WATCH = "__watch__"


def examine(test: str, function: str, channel: Channel) -> dict[str, object]:
    """Run a test, and return whether it passed and what the code returned.

    The result's key `gone` is true if the code's process ended.
    """
    tree = ast.parse(test)
    watched: list[object] = []

    def watch(value: object) -> object:
        watched.append(value)
        return value

    if sides := compared_sides(tree, function):
        comparison, ours, _ = sides
        call = ast.Call(ast.Name(_WATCH, ast.Load()), [ours], [])
        if comparison.left is ours:
            comparison.left = call
        else:
            comparison.comparators = [call]

    passed, actual = False, ""
    try:
        names = _borrow_names(tree, function, channel) | {_WATCH: watch}
        exec(compile(ast.fix_missing_locations(tree), "<test>", "exec"), names)
        passed = True
    except PeerGone:
        pass
    except Exception as error:
        actual = f"{type(error).__name__}: {error}"
        if isinstance(error, AssertionError) and watched:
            actual = _show(watched[-1])
        elif isinstance(error, AssertionError) and channel.results and not sides:
            actual = f"False, as {function} returned {_show(channel.results[-1])}"
    if len(actual) > MOST_SHOWN:
        actual = actual[:MOST_SHOWN] + "…"
    return {"passed": passed and not channel.broken, "gone": channel.broken, "actual": actual}


def compared_sides(
    tree: ast.Module, function: str
) -> tuple[ast.Compare, ast.expr, ast.expr] | None:
    """Split a single `assert A == B` into the comparison, the calling side and the other side."""
    match tree.body:
        case [ast.Assert(test=ast.Compare(ops=[ast.Eq() | ast.Is()]) as comparison)]:
            left, right = comparison.left, comparison.comparators[0]
            if function in _names(left) - _names(right):
                return comparison, left, right
            if function in _names(right) - _names(left):
                return comparison, right, left
    return None


def _show(value: object) -> str:
    try:
        return repr(value)
    except ValueError:
        return "a number too long to print"


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _borrow_names(tree: ast.Module, function: str, channel: Channel) -> dict[str, object]:
    """Return the names that a test needs. The code cannot replace built-ins or standard modules."""
    channel.ask("load")
    names = {function: channel.ask("lookup", function)}
    for name in sorted(_names(tree) - {function, *vars(builtins)}):
        with suppress(NameError, ImportError):
            is_module = name in sys.stdlib_module_names - {"this", "antigravity"}
            names[name] = (
                importlib.import_module(name) if is_module else channel.ask("lookup", name)
            )
    return names
