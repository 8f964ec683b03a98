"""Recall and false positive rates by a record's position in the list."""

from collections import Counter
from collections.abc import Container

from bureau.cascade.types import Task
from bureau.files.records import Record
from bureau.studies.outcomes import Outcome
from bureau.studies.sections.names import method_and_team
from bureau.studies.sections.transactions import RECORDS
from bureau.studies.statistics import share, wilson

EVERYWHERE = range(1, RECORDS + 1)
_THIRD = RECORDS // 3
_SPANS = {
    **{str(position): [position] for position in EVERYWHERE},
    "start": EVERYWHERE[:_THIRD],
    "middle": EVERYWHERE[_THIRD:-_THIRD],
    "end": EVERYWHERE[-_THIRD:],
}


def rates(
    outcome: Outcome, tasks: dict[str, Task], gold: Record, positions: Container[int]
) -> Record:
    """Return the counts and rates for the records at these positions.

    `tasks` and `gold` are keyed by the task's ID.
    """
    cells = Counter(
        (identifier in gold[answer["id"]], identifier in answer["answer"])
        for answer in outcome.answers
        for position, identifier in enumerate(tasks[answer["id"]]["records"], 1)
        if position in positions
    )
    found, wrongly = cells[True, True], cells[False, True]
    matching, total = found + cells[True, False], cells.total()
    low, high = wilson(found, matching) if matching else (None, None)
    return {
        "records": total,
        "matching": matching,
        "wrong_records": matching - found + wrongly,
        "recall": share(found, matching),
        "recall_ci_low": low,
        "recall_ci_high": high,
        "yes_rate": share(found + wrongly, total),
        "false_positive_rate": share(wrongly, total - matching),
    }


def position_rows(
    outcomes: dict[str, Outcome], tasks: dict[str, Task], gold: Record
) -> list[Record]:
    return [
        {"model": team, "method": method, "position": label, **rates(outcome, tasks, gold, span)}
        for name, outcome in outcomes.items()
        for method, team in [method_and_team(name)]
        if team
        for label, span in _SPANS.items()
    ]
