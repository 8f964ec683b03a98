"""The seven elements of the `design_bureau` policy, and how to switch each one off."""

from collections.abc import Callable, Collection
from copy import deepcopy
from dataclasses import dataclass

from bureau.cascade.types import Decision
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.studies.sections.names import SWARM, entrant

POLICY = "design_bureau"
WHOLE_BUREAU = entrant(POLICY, SWARM)


@dataclass(frozen=True)
class Element:
    unit: str  # A description of the problems that the element catches.
    count: Callable[[Decision], int]  # Counts those problems in one decision.


def _ballots(decision: Decision) -> list[Record]:
    return decision["votes"] or [dict(decision)]


def _at(step: str, count: Callable[[Decision], int]) -> Callable[[Decision], int]:
    return lambda decision: count(decision) if decision["step"].endswith(f"-{step}") else 0


def _per_ballot(count: Callable[[Record], int]) -> Callable[[Decision], int]:
    return _at("executors", lambda d: sum(count(b["facts"]) for b in _ballots(d) if b["facts"]))


def _is_outvoted(decision: Decision) -> bool:
    return any(each["answer"] not in (None, decision["answer"]) for each in _ballots(decision))


ELEMENTS = {
    "split": Element("", lambda _: 0),
    "executors": Element("records on which a model is outvoted", _at("executors", _is_outvoted)),
    "foreign_ids": Element(
        "IDs from outside the block", _per_ballot(lambda facts: len(facts["foreign"]))
    ),
    "cross_review": Element(
        "records on which a model's blocks disagree",
        _per_ballot(lambda facts: len(set(facts["blocks"].values())) > 1),
    ),
    "format_control": Element(
        "votes in replies that are no list", _per_ballot(lambda facts: len(facts["void"]))
    ),
    "chief": Element("disputed records asked about", _at("chief", lambda _: 1)),
    "revision": Element("uncertain records revised", _at("revision", lambda _: 1)),
}


def keeping(kept: Collection[str], policy: Record) -> Record:
    """Return the `design_bureau` policy with only the elements in `kept`.

    Without `split`, the models see the whole list, so there are no blocks to overlap. Without
    `executors`, the largest model answers alone in every step.
    """
    dropped = {"chief", "revision"} - {*kept}
    steps = [step for step in deepcopy(policy["steps"]) if step["name"] not in dropped]
    if not steps or steps[0]["name"] != "executors" or "filter" not in steps[0]:
        raise BureauError("the first step must be named 'executors', and take filter tasks")
    method = steps[0]["filter"]
    if "split" not in kept:
        method.pop("block", None)
    if "split" not in kept or "cross_review" not in kept:
        method.pop("overlap", None)
    method["own_ids_only"] = "foreign_ids" in kept
    method["strict_format"] = "format_control" in kept
    if "executors" not in kept:
        steps = [step | {"model": "largest"} for step in steps]
    return policy | {"steps": steps}


def switched_on(switches: dict[str, bool]) -> list[str]:
    return [name for name in ELEMENTS if switches[name]]


def variant_name(kept: Collection[str], everything: Collection[str]) -> str:
    """Name a variant by the study's numbers for its elements, unless it keeps all of them."""
    if len(kept) == len(everything):
        return WHOLE_BUREAU
    digits = "".join(str(number) for number, name in enumerate(ELEMENTS, 1) if name in kept)
    return f"elements-{digits or 'none'}"


def variants(switches: dict[str, bool]) -> dict[str, list[str]]:
    """Return the variants that add the elements one by one, and those that each omit one."""
    on = switched_on(switches)
    ladder = [on[:count] for count in range(len(on) + 1)]
    left_out = [[each for each in on if each != name] for name in on]
    return {variant_name(kept, on): kept for kept in ladder + left_out}
