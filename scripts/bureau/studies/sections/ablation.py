"""The ablation of the seven elements: the effect of adding each and of leaving each out."""

from bureau.cascade.types import Decision, Task
from bureau.files.records import Record
from bureau.studies.outcomes import Outcome
from bureau.studies.sections.elements import ELEMENTS, switched_on, variant_name
from bureau.studies.sections.positions import EVERYWHERE, rates
from bureau.studies.statistics import paired


def element_rows(
    switches: dict[str, bool],
    outcomes: dict[str, Outcome],
    decisions: list[Decision],
    tasks: dict[str, Task],
    gold: Record,
) -> list[Record]:
    """Return a row for each element. `decisions` come from the run with all enabled elements."""
    on = switched_on(switches)
    rows = []
    for number, (name, element) in enumerate(ELEMENTS.items(), 1):
        row: Record = {"number": number, "element": name, "on": int(name in on)}
        rows.append(row)
        if name not in on:
            continue
        variants = {
            "before": on[: on.index(name)],
            "after": on[: on.index(name) + 1],
            "without": [each for each in on if each != name],
            "with_all": on,
        }
        ran = {label: outcomes[variant_name(kept, on)] for label, kept in variants.items()}
        for label, outcome in ran.items():
            row[f"exact_{label}"] = sum(outcome.marks())
            row[f"wrong_records_{label}"] = rates(outcome, tasks, gold, EVERYWHERE)["wrong_records"]
        added = paired(ran["after"].marks(), ran["before"].marks())
        row |= {key: added[key] for key in ("total", "difference", "ci_low", "ci_high", "p_value")}
        row["caught"] = sum(map(element.count, decisions)) if element.unit else None
        row["caught_what"] = element.unit
        row |= {f"{key}_after": ran["after"].costs[key] for key in ("seconds", "tokens")}
        row["models"] = ran["with_all"].costs["models"]
    return rows
