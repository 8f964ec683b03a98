"""Candidate steps, and the settings that the search may choose for each."""

from itertools import product
from typing import TypedDict

from bureau.cascade.history import CONDITIONS
from bureau.cascade.types import Step
from bureau.files.records import Record


class Candidate(TypedDict):
    """One way of asking one step's models about one kind of task."""

    name: str
    kind: str
    entry: int  # Its index in the config, shared by sample counts that are listed together.
    model: str | list[str]
    method: Record  # As written in the config, with a list wherever there is a choice.
    step: Step  # Has every check enabled, so that its replies serve any choice of checks.


def alternatives(setting: object) -> list[object]:
    return setting if isinstance(setting, list) else [setting]


def _combinations(choices: Record) -> list[Record]:
    """Return every combination of the keys' alternatives, omitting keys that are `false`."""
    return [
        {key: each for key, each in zip(choices, chosen, strict=True) if each is not False}
        for chosen in product(*map(alternatives, choices.values()))
    ]


def settings_of(method: Record) -> list[Record]:
    """Return every combination of checks and conditions, in the format of a policy file."""
    conditions = {key: method[key] for key in CONDITIONS if key in method}
    return [
        its_conditions | {"checks": checks}
        for its_conditions in _combinations(conditions)
        for checks in _combinations(method["checks"])
        if checks
    ]


def with_setting(method: Record, setting: Record) -> Record:
    return {k: v for k, v in method.items() if k not in (*CONDITIONS, "checks")} | setting


def can_go_first(method: Record) -> bool:
    """Return whether a method can be the first step of a cascade.

    A condition needs an earlier attempt, and extra samples are drawn only after a rejection.
    """
    return method.keys().isdisjoint(CONDITIONS) and method.get("samples", 1) == 1


def first_settings(candidate: Candidate) -> list[Record]:
    method = candidate["method"]
    return [each for each in settings_of(method) if can_go_first(with_setting(method, each))]
