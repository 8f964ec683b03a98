"""The sections study's accuracy tables, for methods, the swarm and paired comparisons.

The swarm is the ensemble's majority vote on each record. The oracle is correct wherever any
member's whole answer is correct. Emergence counts the tasks that only the swarm gets right.
"""

from collections import defaultdict
from itertools import combinations

from bureau.files.records import Record
from bureau.studies.outcomes import COST_COLUMNS, Outcome, pair_row
from bureau.studies.sections.names import CASCADE, ORACLE, SWARM, TEAMS, entrant, method_and_team
from bureau.studies.statistics import proportion

Outcomes = dict[str, Outcome]


def exact(marks: list[bool]) -> Record:
    return {"exact": sum(marks), "total": len(marks), **proportion(sum(marks), len(marks))}


def members_by_method(outcomes: Outcomes) -> dict[str, Outcomes]:
    grouped: dict[str, Outcomes] = defaultdict(dict)
    for name, outcome in outcomes.items():
        method, team = method_and_team(name)
        if team and team not in TEAMS:
            grouped[method][team] = outcome
    return grouped


def any_right(members: Outcomes) -> list[bool]:
    return list(map(any, zip(*(member.marks() for member in members.values()), strict=True)))


def best_member(members: Outcomes) -> str:
    """Return the member with the best test score, as the study does. The last one wins a tie."""
    return max(reversed(members), key=lambda model: sum(members[model].marks()))


def _summed_cost(members: Outcomes) -> Record:
    return {key: round(sum(m.costs[key] for m in members.values()), 2) for key in COST_COLUMNS}


def method_rows(outcomes: Outcomes) -> list[Record]:
    members = members_by_method(outcomes)
    rows = []
    for name, outcome in outcomes.items():
        method, team = method_and_team(name)
        if not team:
            continue
        row = {"model": team, "method": method, **exact(outcome.marks()), **outcome.cost()}
        rows.append(row | {"accepted": outcome.accepted(), **outcome.provenance()})
        if team == SWARM and method in members:
            oracle = exact(any_right(members[method])) | _summed_cost(members[method])
            rows.append(rows[-1] | oracle | {"model": ORACLE, "accepted": None})
    return rows


def swarm_rows(outcomes: Outcomes) -> list[Record]:
    """Compare each swarm with its own members, and then with members that saw the whole list."""
    members = members_by_method(outcomes)
    comparisons = [("same pipeline", method, method) for method in members]
    if "whole" in members:
        swarms = [m for m, team in map(method_and_team, outcomes) if team == SWARM and m != "whole"]
        comparisons += [("unfair: members see the whole list", m, "whole") for m in swarms]
    rows = []
    for label, method, theirs in comparisons:
        swarm, best = outcomes[entrant(method, SWARM)], best_member(members[theirs])
        single, oracle = members[theirs][best], any_right(members[theirs])
        emergent = [ours and not one for ours, one in zip(swarm.marks(), oracle, strict=True)]
        for name, marks, cost in (
            (SWARM, swarm.marks(), swarm.cost()),
            ("best_single", single.marks(), single.cost()),
            (ORACLE, oracle, _summed_cost(members[theirs])),
            ("emergence", emergent, swarm.cost()),
        ):
            labels = {"comparison": label, "swarm_method": method, "members_method": theirs}
            models = (single if name == "best_single" else swarm).costs["models"]
            rows.append(labels | {"measure": name, **exact(marks), **cost, "models": models})
    return rows


def pair_rows(outcomes: Outcomes) -> list[Record]:
    """Compare the methods of each model or team, and each team with the best single members."""
    members = members_by_method(outcomes)
    named = [(name, *method_and_team(name)) for name in outcomes]
    pairs = [(b, a) for (a, _, one), (b, _, two) in combinations(named, 2) if one and one == two]
    best = {method: entrant(method, best_member(its)) for method, its in members.items()}
    pairs += [(entrant(method, SWARM), single) for method, single in best.items()]
    pairs += [(n, single) for n, _, team in named if team == CASCADE for single in best.values()]
    return [pair_row(first, second, outcomes) for first, second in pairs]


def answer_rows(outcomes: Outcomes, gold: Record) -> list[Record]:
    return [
        {
            "policy": name,
            "id": answer["id"],
            "answer": ", ".join(answer["answer"]),
            "gold": ", ".join(gold[answer["id"]]),
            "correct": int(answer["correct"]),
            **{key: answer[key] for key in ("status", "model", "step", "reason")},
        }
        for name, outcome in outcomes.items()
        for answer in outcome.answers
    ]
