"""The input of a study's tables: each policy's answers, scores and cost."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from bureau.files.errors import warn
from bureau.files.records import Record, read_record, read_records
from bureau.models.recording import RECORDED
from bureau.studies.statistics import paired

COST_COLUMNS = ("seconds", "tokens", "processed_tokens", "load_seconds")


@dataclass(frozen=True)
class Outcome:
    answers: list[Record]  # In the order of the tasks, each with its scores.
    costs: Record

    def marks(self) -> list[bool]:
        return [answer["audited_correct"] for answer in self.answers if "audited_correct" in answer]

    def accepted(self) -> int:
        return sum(answer["status"] == "accepted" for answer in self.answers)

    def cost(self) -> Record:
        return {key: self.costs[key] for key in COST_COLUMNS}

    def mark(self) -> Record:
        """Return an extra column that identifies the rows of a replay, even after copying."""
        return {"replies": RECORDED} if self.costs["timing"] == RECORDED else {}

    def provenance(self) -> Record:
        return {key: self.costs[key] for key in ("hardware", "mixed_hardware", "timing", "models")}


def read_outcomes(
    concluded: list[Path], scores: list[Path], costs: list[Path]
) -> dict[str, Outcome]:
    """Read each policy's outcome, and return them by the policy's name."""
    totals = list(map(read_record, costs))
    machines = sorted({machine for total in totals for machine in total["hardware"]})
    if len(machines) > 1:
        warn(f"the table mixes times from {' and from '.join(machines)}; see config/cold.yaml")
    outcomes = {}
    for answers, its_scores, total in zip(concluded, scores, totals, strict=True):
        marks = {score["id"]: score for score in read_records(its_scores)}
        total["hardware"] = "; ".join(total["hardware"])
        outcomes[answers.parent.name] = Outcome(
            [answer | marks.get(answer["id"], {}) for answer in read_records(answers)],
            total | {"mixed_hardware": int(len(machines) > 1)},
        )
    return outcomes


def pair_row(first: str, second: str, outcomes: dict[str, Outcome]) -> Record:
    test = paired(outcomes[first].marks(), outcomes[second].marks())
    return {"first": first, "second": second, **test, **outcomes[first].mark()}


def pair_rows(outcomes: dict[str, Outcome]) -> list[Record]:
    """Return a paired comparison of each policy with every policy listed before it."""
    return [pair_row(later, earlier, outcomes) for earlier, later in combinations(outcomes, 2)]
