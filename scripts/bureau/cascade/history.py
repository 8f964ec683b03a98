"""What the earlier steps of a policy decided about each task."""

from collections import defaultdict
from collections.abc import Iterable

from bureau.checks import Verdict
from bureau.files.records import Record


def by_id(records: Iterable[Record]) -> dict[str, list[Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record["id"]].append(record)
    return grouped


def attempts(decisions: list[Record]) -> list[Record]:
    return [decision for decision in decisions if decision["outcome"] != "skipped"]


def best_of(decisions: list[Record]) -> Record | None:
    """The accepted decision, or else the attempt of most merit: the latest, among equals."""
    return max(
        reversed(attempts(decisions)),
        key=lambda decision: (decision["outcome"] == "accepted", decision["merit"]),
        default=None,
    )


def is_open(decisions: list[Record]) -> bool:
    return all(decision["outcome"] != "accepted" for decision in decisions)


def gate(method: Record, decisions: list[Record]) -> Verdict | None:
    """The failed condition, if the last attempt was too poor for this step to be worth taking."""
    least = method.get("min_merit", 0)
    earlier = attempts(decisions)
    merit = earlier[-1]["merit"] if earlier else 0.0
    if merit >= least:
        return None
    reason = f"the last attempt's merit is {merit:.2f}, below {least}"
    return Verdict(False, reason, {"merit": merit, "threshold": least})
