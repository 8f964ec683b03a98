"""The chosen points of the frontier as policies, and a summary of each candidate."""

import yaml

from bureau.files.records import Record
from bureau.studies.frontier.cascades import Cascade, Outcomes
from bureau.studies.frontier.selection import Point, alone, cheapest_within, frontier

ON_FRONTIER, ONE_MODEL, BASELINE = "frontier", "one model", "baseline"
_SPACES = 6


def as_policy(cascades: dict[str, Cascade]) -> Record:
    """Merge the cascades of all kinds into one policy.

    Kinds share a step where they can, because every step has to load its model.
    """
    left, steps = {kind: list(each) for kind, each in cascades.items()}, list[Record]()
    while waiting := {kind: each for kind, each in left.items() if each}:
        heads = [each[0].candidate["model"] for each in waiting.values()]
        later = [option.candidate["model"] for each in waiting.values() for option in each[1:]]
        model = min(heads, key=later.count)
        methods = {
            kind: each.pop(0).method()
            for kind, each in waiting.items()
            if each[0].candidate["model"] == model
        }
        steps.append({"name": "escalate" if steps else "answer", "model": model, **methods})
    return {"steps": steps}


def _record(name: str, role: str, point: Point, unsearched: dict[str, Cascade]) -> Record:
    options = [option for cascade in point.cascades.values() for option in cascade]
    return {
        "policy": name,
        "role": role,
        "cv_accuracy": point.accuracy,
        "dev_cost": point.cost,
        "candidates": [option.candidate["name"] for option in options],
        "content": as_policy(point.cascades | unsearched),
    }


def named_points(
    by_kind: dict[str, Outcomes], unsearched: dict[str, Cascade], within: dict[str, float]
) -> list[Record]:
    """Return the frontier's points, cheapest first, followed by each model alone.

    Each name in `within` goes to the cheapest point whose accuracy is within that margin of the
    highest. Up to seven other points are kept.
    """
    points, records = frontier(by_kind), []
    # Each point is run on the test tasks, so only a few evenly spaced ones are kept.
    span = points[-1].accuracy - points[0].accuracy
    spaced = [cheapest_within(points, span * step / _SPACES) for step in range(_SPACES + 1)]
    for number, point in enumerate(points, 1):
        names = [name for name, loss in within.items() if cheapest_within(points, loss) is point]
        if not names and (point in spaced or len(points) <= len(spaced)):
            names = [f"point-{number}"]
        records += [_record(name, ON_FRONTIER, point, unsearched) for name in names]
    steps = [each[0].candidate["step"] for its in by_kind.values() for each in its.cascades]
    for model in dict.fromkeys(model for step in steps for model in step["models"]):
        if its_point := alone(by_kind, model):
            records.append(_record(f"only-{model}", ONE_MODEL, its_point, {}))
    return records


def policy_text(record: Record) -> str:
    heading = (
        "# Chosen by the search behind frontier.csv. Its cross-validated accuracy on the\n"
        f"# development tasks is {record['cv_accuracy']:.1%}, at a cost of "
        f"{record['dev_cost']:.0f} for each.\n"
    )
    return heading + yaml.safe_dump(
        record["content"], sort_keys=False, allow_unicode=True, default_flow_style=None, width=100
    )


def candidate_rows(by_kind: dict[str, Outcomes], points: list[Record]) -> list[Record]:
    """Return each candidate's figures as a first step, and the points that use it."""
    rows: dict[str, Record] = {}
    for kind, outcomes in by_kind.items():
        for cascade, right, cost in zip(
            outcomes.cascades, outcomes.right, outcomes.cost, strict=True
        ):
            candidate = cascade[-1].candidate
            if (name := candidate["name"]) in rows:
                continue
            using = [p for p in points if p["role"] == ON_FRONTIER and name in p["candidates"]]
            rows[name] = {
                "candidate": name,
                "kind": kind,
                "model": "+".join(candidate["step"]["models"]),
                "prompt": candidate["method"]["prompt"],
                "dev_correct": int(right.sum()) if len(cascade) == 1 else None,
                "dev_total": len(right),
                "dev_cost": round(float(cost.mean()), 2) if len(cascade) == 1 else None,
                "used_by": " ".join(point["policy"] for point in using),
            }
    return list(rows.values())


def unpaid(candidates: list[Record], policy: str) -> dict[str, list[str]]:
    """Return, for each kind, the models that were tried but that this policy does not use."""
    left_out = {}
    for kind in dict.fromkeys(row["kind"] for row in candidates):
        rows = [row for row in candidates if row["kind"] == kind]
        used = {row["model"] for row in rows if policy in row["used_by"].split()}
        if models := [m for m in dict.fromkeys(row["model"] for row in rows) if m not in used]:
            left_out[kind] = models
    return left_out
