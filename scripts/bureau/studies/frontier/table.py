"""The rows of frontier.csv."""

from bureau.files.records import Record
from bureau.studies.frontier.points import BASELINE, ON_FRONTIER
from bureau.studies.outcomes import Outcome
from bureau.studies.policies.tables import table3_row


def _left_out(point: Record) -> str:
    by_kind = point["left_out"] if point.get("role") == ON_FRONTIER else {}
    return "; ".join(f"{kind}: {', '.join(models)}" for kind, models in by_kind.items())


def _beats(first: Record, second: Record) -> bool:
    gain = first["audited_correct"] - second["audited_correct"]
    saving = second["cost"] - first["cost"]
    return bool(min(gain, saving) >= 0 and max(gain, saving) > 0)


def frontier_rows(outcomes: dict[str, Outcome], points: list[Record]) -> list[Record]:
    chosen = {point["policy"]: point for point in points}
    rows = [table3_row(name, each.answers, each.costs) for name, each in outcomes.items()]
    return [
        {
            "policy": row["policy"],
            "role": point.get("role", BASELINE),
            "cost": row["cost"],
            "pareto": int(not any(_beats(other, row) for other in rows)),
            "cv_accuracy": point.get("cv_accuracy"),
            "dev_cost": point.get("dev_cost"),
            "left_out": _left_out(point),
        }
        | row
        for row in rows
        for point in [chosen.get(row["policy"], {})]
    ]
