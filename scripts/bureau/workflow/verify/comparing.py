"""Find where a stored file first differs from its recomputed copy."""

import json
from itertools import repeat, zip_longest
from pathlib import Path

import numpy as np

from bureau.models.learners.saving import read_saved

# Another processor's sums round differently. An edit this small still changes the file's hash.
_TOLERANCE = 2e-4
_FITTED_TOLERANCE = 2e-2  # Solving for a learner's weights magnifies that rounding.
_TIMED_RULES = ("judge_step", "fit_calibration", "fit_learner")


def alike(first: object, second: object, tolerance: float = _TOLERANCE) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        keys = first.keys()
        return keys == second.keys() and all(alike(first[k], second[k], tolerance) for k in keys)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(alike, first, second, repeat(tolerance)))
    if isinstance(first, float | np.ndarray) and isinstance(second, float | np.ndarray):
        return np.shape(first) == np.shape(second) and np.allclose(first, second, 0, tolerance)
    return first == second


def _repeatable(rule: str, line: bytes) -> object:
    """Parse a record, leaving out its timing and output path, which differ between runs."""
    try:
        record = dict(json.loads(line))
    except (ValueError, TypeError, RecursionError):
        return line
    if rule in _TIMED_RULES:
        record.pop("seconds", None)
    if rule == "deliver_job" and isinstance(record.get("lines"), list):
        record["lines"] = record["lines"][1:]
    return record


def _same_learner(stored: Path, again: Path) -> bool:
    (name, state), (its_name, its_state) = read_saved(stored), read_saved(again)
    return name == its_name and alike(state, its_state, _FITTED_TOLERANCE)


def difference(rule: str, stored: Path, again: Path) -> str:
    """Describe the first difference between the two files, or return "" if they agree."""
    if stored.suffix == ".npz":
        return "" if _same_learner(stored, again) else "differs from the refitted learner"
    with stored.open("rb") as ours, again.open("rb") as theirs:
        for number, lines in enumerate(zip_longest(ours, theirs, fillvalue=b""), 1):
            if lines[0] != lines[1] and not alike(
                _repeatable(rule, lines[0]), _repeatable(rule, lines[1])
            ):
                return f"line {number} differs from the recomputed result"
    return ""
