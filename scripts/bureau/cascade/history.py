"""What the earlier steps of a policy decided about each item of each task."""

from collections import defaultdict
from collections.abc import Iterable

from bureau.cascade.checks import Verdict
from bureau.cascade.types import Decision
from bureau.files.records import Record

# Both a method's key and the name of the note that lists the chosen sections.
SECTIONS = "sections"
CONDITIONS = ("min_merit", "below_merit")  # The method's keys that depend on the last attempt.


def by_item(decisions: Iterable[Decision]) -> dict[tuple[str, str], list[Decision]]:
    grouped = defaultdict(list)
    for decision in decisions:
        grouped[decision["id"], decision["item"]].append(decision)
    return grouped


def attempts(decisions: list[Decision]) -> list[Decision]:
    return [decision for decision in decisions if decision["outcome"] in ("accepted", "rejected")]


def _is_learned(decision: Decision) -> bool:
    return decision["step"].startswith("0-")


def _standing(decision: Decision) -> tuple[bool, bool, bool, float]:
    # A model outranks the learner, because it is asked only where it does better, or it has already
    # combined the learner's probabilities with its own.
    is_accepted, has_answer = decision["outcome"] == "accepted", decision["answer"] is not None
    return is_accepted, has_answer, not _is_learned(decision), decision["merit"]


def best_of(decisions: list[Decision]) -> Decision | None:
    """Return the accepted decision, or else the attempt with the most merit.

    A model's answer is preferred to the learner's, and the latest attempt wins a tie.
    """
    return max(reversed(attempts(decisions)), key=_standing, default=None)


def other_opinions(decisions: list[Decision], models: list[str]) -> list[Decision]:
    """Return the earlier attempts that can independently confirm an answer of these models.

    The learned tier is excluded, because later answers already include its probabilities.
    """
    return [
        each
        for each in attempts(decisions)
        if not (each["model"] in models or each["doubt"] or _is_learned(each))
    ]


def learned_in(decisions: list[Decision]) -> Decision | None:
    return next(filter(_is_learned, attempts(decisions)), None)


def notes_in(decisions: list[Decision]) -> dict[str, str]:
    """Return the latest note of each name. A missing note is an empty string."""
    noted = [decision["facts"] for decision in decisions if decision["outcome"] == "noted"]
    return defaultdict(str, {name: text for facts in noted for name, text in facts.items()})


def sections_in(decisions: list[Decision]) -> dict[str, list[list[int]]]:
    noted = (each["facts"] for each in reversed(decisions) if each["outcome"] == "noted")
    return next((f[SECTIONS] for f in noted if isinstance(f.get(SECTIONS), dict)), {})


def is_open(decisions: list[Decision]) -> bool:
    return all(decision["outcome"] != "accepted" for decision in decisions)


def is_pending(decisions: list[Decision]) -> bool:
    return any(decision["outcome"] == "pending" for decision in decisions)


def compute_in(decisions: list[Decision]) -> float:
    return sum(decision["compute"] for decision in decisions)


def gates(method: Record, decisions: list[Decision]) -> dict[str, Verdict]:
    """Return the failed conditions that make an item skip this step."""
    earlier = attempts(decisions)
    merit = earlier[-1]["merit"] if earlier else 0.0
    spent = round(compute_in(decisions), 1)
    failed = {}
    if is_pending(decisions):
        failed["pending"] = Verdict(False, "an earlier step has not been run", {"pending": True})
    if merit < (least := method.get("min_merit", 0)):
        reason = f"the last attempt's merit is {merit:.2f}, below {least}"
        failed["min_merit"] = Verdict(False, reason, {"merit": merit, "threshold": least})
    if merit >= (limit := method.get("below_merit", float("inf"))):
        reason = f"the last attempt's merit is {merit:.2f}, not below {limit}"
        failed["below_merit"] = Verdict(False, reason, {"merit": merit, "threshold": limit})
    if earlier and spent >= (budget := method.get("budget", float("inf"))):
        reason = f"{spent} of the budget of {budget} is spent"
        failed["budget"] = Verdict(False, reason, {"spent": spent, "budget": budget})
    return failed
