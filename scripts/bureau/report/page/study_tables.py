"""Stored tables as shown in the report, with each figure linked to the rows that it counts."""

import csv
from collections.abc import Callable, Collection
from pathlib import Path

from bureau.report.page.parts import Cell, link
from bureau.studies.sections.names import ORACLE, SWARM, TEAMS, entrant, method_and_team

Line = dict[str, str]

# For each column, the filters that select the answers it counts within the line's policy.
_CORRECT, _AUDITED = {"correct": "yes"}, {"audited": "yes"}
_ACCEPTED_CODE = {"status": "accepted", "kind": "code"}
_COUNTED: dict[str, dict[str, str]] = {
    **dict.fromkeys(("correct", "accuracy", "passed_first_assert"), _CORRECT),
    **dict.fromkeys(("audited_correct", "audited_accuracy", "exact", "solved"), _AUDITED),
    **dict.fromkeys(("tasks_accepted", "cases_passed", "cases_total"), _ACCEPTED_CODE),
    "accepted": {"status": "accepted"},
    "accepted_correct": {"status": "accepted"} | _AUDITED,
    "tasks_passed": _ACCEPTED_CODE | _AUDITED,
    "false_acceptance": _ACCEPTED_CODE | {"audited": "no"},
}
_NAMING = ("policy", "combination", "model", "method", "block", "total", "measure", "element")


def read_lines(path: Path) -> list[Line]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _members(method: str, policies: Collection[str]) -> list[str]:
    named = [(name, *method_and_team(name)) for name in policies]
    return [name for name, its, team in named if its == method and team and team not in TEAMS]


def policies_of(line: Line, policies: Collection[str]) -> list[str]:
    """Return the policies whose answers were used to compute a line of a table."""
    if "first" in line:
        return [line["first"], line["second"]]
    if "element" in line:
        return [name for name in policies if not method_and_team(name)[1]]
    if "swarm_method" in line:
        swarm, members = entrant(line["swarm_method"], SWARM), line["members_method"]
        return {SWARM: [swarm], "emergence": [swarm, *_members(members, policies)]}.get(
            line["measure"], _members(members, policies)
        )
    if line.get("model") == ORACLE:
        return _members(line["method"], policies)
    own = line.get("policy") or line.get("combination") or line.get("method")
    own = own or line.get("block", "")
    return [name for name in (own, entrant(own, line.get("model", ""))) if name in policies]


def linker(study: str, policies: Collection[str]) -> Callable[[Line, str], str]:
    """Return a function that gives a cell's link to its rows, or "" if it counts no rows."""

    def link_of(line: Line, column: str) -> str:
        own = policies_of(line, policies) if policies else []
        kind, _, measure = column.partition("_")
        if measure in ("correct", "total", "accuracy") and f"{kind}_total" in line:
            counted = {"kind": kind} | _COUNTED.get(measure, {})
        elif column in ("first", "second") and own:
            own, counted = [line[column]], {}
        elif column in _COUNTED or column in _NAMING:
            # With several policies, the number of correct answers would not match the figure.
            counted = _COUNTED.get(column, {}) if len(own) == 1 else {}
            counted = _AUDITED if (study, column) == ("mbpp", "accuracy") else counted
        else:
            return ""
        return link(study=study, policy=own, **counted) if own else ""

    return link_of


def cells(lines: list[Line], link_of: Callable[[Line, str], str]) -> list[dict[str, Cell]]:
    return [
        {name: Cell(text, link_of(line, name)) for name, text in line.items()} for line in lines
    ]
