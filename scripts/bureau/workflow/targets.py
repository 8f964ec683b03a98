"""The files that `all` stands for, and those that the report waits for."""

from collections.abc import Collection
from pathlib import Path

from bureau.audit.stored import TABLES
from bureau.files.records import file_stamp
from bureau.workflow.lineups import LINEUPS
from bureau.workflow.plan import Plan

_SHOWN = (".csv", ".png")


def default_tables(plan: Plan) -> list[str]:
    return [] if plan.job else [f"{plan.results}/table3.csv"]


def study_tables(plan: Plan) -> list[str]:
    if plan.job:
        return []
    names = ["table3", *["table3_pairs"] * plan.has_gold, "table2", *LINEUPS]
    return [f"{plan.results}/{name}.csv" for name in names]


def awaited(plan: Plan, targets: Collection[str]) -> list[str]:
    """The tables that this run was asked for. Any other, as an input, would be built again."""
    tables = study_tables(plan) if "all" in targets else [] if targets else default_tables(plan)
    named = [Path(target) for target in targets]
    tables += [str(p) for p in named if p.parent == Path(plan.results) and p.suffix in _SHOWN]
    return sorted({*tables})


def other_tables(plan: Plan, targets: Collection[str]) -> dict[str, list[int]]:
    """The stamps of what other runs built, so that the report follows them."""
    others = {Path(plan.results, name) for name in TABLES} - {*map(Path, awaited(plan, targets))}
    return {path.name: file_stamp(path) for path in sorted(others) if path.exists()}
