"""The policies that each study compares. Each is a policy file, or a variant of one."""

from collections.abc import Callable
from functools import partial

from bureau.cascade.types import Step
from bureau.files.records import Record
from bureau.studies.sections import elements
from bureau.studies.sections.names import CASCADE, SWARM, entrant
from bureau.workflow.policies import load_policy

Policies = dict[str, list[Step]]


def _alone(settings: Record, model: str) -> Record:
    return settings | {"ensemble": [model]}


def _methods(settings: Record) -> Policies:
    """Return each method with each model alone and with all of them voting, and the cascade."""
    study = settings["sections"]
    teams = {model: _alone(settings, model) for model in settings["ensemble"]} | {SWARM: settings}
    policies = {
        entrant(method, team): load_policy(method, its_settings, {"filter"})
        for method in study["methods"]
        for team, its_settings in teams.items()
    }
    cascade = load_policy(study["cascade"], settings, {"filter"})
    return policies | {entrant(study["cascade"], CASCADE): cascade}


def _sections(settings: Record) -> Policies:
    return _methods(settings) | {
        name: load_policy(elements.POLICY, settings, {"filter"}, partial(elements.keeping, kept))
        for name, kept in elements.variants(settings["sections"]["elements"]).items()
    }


def _with_block_size(size: int, policy: Record) -> Record:
    first, *rest = policy["steps"]
    resized = first | {"filter": first.get("filter", {}) | {"block": size}}
    return policy | {"steps": [resized, *rest]}


def _sweep(settings: Record) -> Policies:
    sweep = settings["sweep"]
    return {
        entrant(str(size), model): load_policy(
            "blocks", _alone(settings, model), {"filter"}, partial(_with_block_size, size)
        )
        for size in sweep["sizes"]
        for model in sweep["models"] or settings["ensemble"]
    }


def _mbpp(settings: Record) -> Policies:
    study = settings["mbpp"]
    return {
        name: load_policy(name, settings, {"code"}, lambda p: p | {"budget": study["budget"]})
        for name in study["policies"]
    }


STUDY_POLICIES: dict[str, Callable[[Record], Policies]] = {
    "sections": _sections,
    "sections_sentences": _methods,
    "sections_sweep": _sweep,
    "mbpp": _mbpp,
}
