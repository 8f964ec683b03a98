"""The files that `all` stands for, and those that the report waits for."""

from pathlib import Path
from typing import Any

from bureau.files.records import file_stamp
from bureau.report.stored import TABLES
from bureau.workflow.plan import Plan
from bureau.workflow.variants import STUDY_POLICIES

_SHOWN = (".csv", ".png")


def is_own(rule: Any, plan: Plan) -> bool:
    """As against a user's rule, or one of another module."""
    return rule.module_globals.get("plan") is plan


def default_tables(plan: Plan) -> list[str]:
    return plan.job.outputs if plan.job else [f"{plan.results}/table3.csv"]


def study_tables(plan: Plan) -> list[str]:
    if plan.job:
        return plan.job.outputs
    names = ["table3", *["table3_pairs"] * plan.has_gold, "table2", *STUDY_POLICIES]
    return [f"{plan.results}/{name}.csv" for name in names]


def awaited(plan: Plan, workflow: Any) -> list[str]:
    """The tables that this run was asked for, or that a user's rule names as its input.

    Any other, as an input of the report, would be built again.
    """
    targets = workflow.dag_settings.targets or {workflow.default_target}
    own = [rule for rule in workflow.rules if is_own(rule, plan)]
    asking = [r for r in workflow.rules if (r.norun and r.name in targets) or r not in own]
    inputs = [each for rule in asking for each in rule.input if isinstance(each, str)]
    named = {Path(each) for each in (*targets, *inputs)}
    tables = [str(p) for p in named if p.parent == Path(plan.results) and p.suffix in _SHOWN]
    return sorted(name for name in tables if any(rule.is_producer(name) for rule in own))


def other_tables(plan: Plan, workflow: Any) -> dict[str, list[int]]:
    """The stamps of what other runs built, so that the report follows them."""
    others = {Path(plan.results, name) for name in TABLES} - {*map(Path, awaited(plan, workflow))}
    return {path.name: file_stamp(path) for path in sorted(others) if path.exists()}
