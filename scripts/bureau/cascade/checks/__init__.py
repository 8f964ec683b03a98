"""The checks that accept or reject an answer.

To add a check, add a module that defines `CHECK`; the module's name is the check's name. A check
sees the task and the attempt, but never the gold answer.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from bureau.cascade.kinds.base import Attempt, Case
from bureau.files.plugins import discover
from bureau.files.records import Record


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: str
    values: Record
    flags: list[str] = field(default_factory=list)  # Warnings that do not reject the answer.


@dataclass(frozen=True)
class Check:
    kinds: tuple[str, ...]
    run: Callable[[Case, Attempt, Any], Verdict]
    # The JSON Schema of what a policy writes after the check's name.
    setting: Record = field(default_factory=lambda: {"const": True})


@cache
def all_checks() -> dict[str, Check]:
    return discover(__name__, "CHECK")
