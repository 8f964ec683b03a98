"""A candidate step, and the settings of it that the search may choose among."""

from itertools import product
from typing import TypedDict

from bureau.cascade.history import CONDITIONS
from bureau.cascade.types import Step
from bureau.files.records import Record


class Candidate(TypedDict):
    """One way of asking one step's models about one kind of task."""

    name: str
    kind: str
    entry: int  # Its place in the config. Numbers of samples that are listed together share it.
    model: str | list[str]
    method: Record  # As the config has it, with a list wherever there is a choice.
    step: Step  # With every check, so that it asks all that any of them needs.


def alternatives(setting: object) -> list[object]:
    return setting if isinstance(setting, list) else [setting]


def _combinations(choices: Record) -> list[Record]:
    """Return each way to take one alternative of every key. `false` leaves a key out."""
    return [
        {key: each for key, each in zip(choices, chosen, strict=True) if each is not False}
        for chosen in product(*map(alternatives, choices.values()))
    ]


def settings_of(method: Record) -> list[Record]:
    """Return each choice of checks and conditions, as a policy file would have it."""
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
    """Further samples of a function are drawn only where a first one was rejected."""
    return method.keys().isdisjoint(CONDITIONS) and method.get("samples", 1) == 1


def first_settings(candidate: Candidate) -> list[Record]:
    method = candidate["method"]
    return [each for each in settings_of(method) if can_go_first(with_setting(method, each))]
