"""The files that `all` stands for, and those that the report waits for."""

from pathlib import Path

from bureau.files.records import file_stamp
from bureau.jobs.discovery.spec import MADE
from bureau.report.stored import TABLES
from bureau.workflow.host import Host
from bureau.workflow.plan import Plan
from bureau.workflow.variants import STUDY_POLICIES

_SHOWN = (".csv", ".png")


def default_tables(plan: Plan) -> list[str]:
    if plan.discovery:
        return [f"{plan.results}/{MADE}"]
    return plan.job.outputs if plan.job else [f"{plan.results}/table3.csv"]


def report(plan: Plan) -> list[str]:
    return [] if plan.discovery else [f"{plan.results}/report.html"]


def study_tables(plan: Plan) -> list[str]:
    if plan.job or plan.discovery:
        return default_tables(plan)
    names = ["table3", *["table3_pairs"] * plan.has_gold, "table2", *STUDY_POLICIES]
    return [f"{plan.results}/{name}.csv" for name in names]


def awaited(plan: Plan, host: Host) -> list[str]:
    """Return the tables that this run was asked for, or that a user's rule has as an input.

    The report waits only for these. Any other table would be rebuilt if it were an input.
    """
    rules = host.rules(plan)
    inputs = [each for r in rules if r.is_requested or not r.is_own for each in r.inputs]
    named = {Path(each) for each in (*host.targets(), *inputs)}
    tables = [str(p) for p in named if p.parent == Path(plan.results) and p.suffix in _SHOWN]
    return sorted(name for name in tables if any(r.is_own and r.makes(name) for r in rules))


def other_tables(plan: Plan, host: Host) -> dict[str, list[int]]:
    """Return the stamps of tables from other runs, so that the report reruns if they change."""
    others = {Path(plan.results, name) for name in TABLES} - {*map(Path, awaited(plan, host))}
    return {path.name: file_stamp(path) for path in sorted(others) if path.exists()}
