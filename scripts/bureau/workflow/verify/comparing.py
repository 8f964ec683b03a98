"""Where a stored file first differs from the same file made again."""

import json
import math
from itertools import zip_longest
from pathlib import Path

# Another processor's sums round differently. An edit this small still changes the file's hash.
_TOLERANCE = 2e-4
_REWORDED = ("labelled rows that fitted nothing", "held-out rows")  # In an earlier summary.
_TIMED_RULES = ("judge_step", "fit_calibration")


def alike(first: object, second: object) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(alike(first[k], second[k]) for k in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(alike, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, abs_tol=_TOLERANCE)
    return first == second


def _repeatable(rule: str, line: bytes) -> object:
    """A record without the time that it took, or the path to which it was written."""
    try:
        record = dict(json.loads(line))
    except (ValueError, TypeError, RecursionError):
        return line
    if rule in _TIMED_RULES:
        record.pop("seconds", None)
    if rule == "deliver_job" and isinstance(record.get("lines"), list):
        record["lines"] = [str(each).replace(*_REWORDED) for each in record["lines"][1:]]
    return record


def first_difference(rule: str, stored: Path, again: Path) -> int | None:
    """The number of the line."""
    with stored.open("rb") as ours, again.open("rb") as theirs:
        for number, lines in enumerate(zip_longest(ours, theirs, fillvalue=b""), 1):
            if lines[0] != lines[1] and not alike(*(_repeatable(rule, each) for each in lines)):
                return number
    return None
