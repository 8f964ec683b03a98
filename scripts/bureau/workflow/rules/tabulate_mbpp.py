"""Write the MBPP table, the paired tests between its methods, and their answers."""

from pathlib import Path

from bureau.files.records import Record
from bureau.files.tables import show_table, write_table
from bureau.studies.outcomes import Outcome, pair_rows, read_outcomes
from bureau.studies.policies.tables import answer_row
from bureau.studies.statistics import proportion


def run(
    concluded: list[Path],
    scores: list[Path],
    costs: list[Path],
    budget: Record,
    table: Path,
    pairs: Path,
    answers: Path,
) -> None:
    outcomes = read_outcomes(concluded, scores, costs)
    rows = [_row(method, outcome, budget) for method, outcome in outcomes.items()]
    write_table(table, rows)
    write_table(pairs, pair_rows(outcomes))
    write_table(answers, [answer_row(m, a) for m, each in outcomes.items() for a in each.answers])
    show_table(table, rows, "method solved total passed_first_assert mean_compute seconds")


def _row(method: str, outcome: Outcome, budget: Record) -> Record:
    solved, total = sum(outcome.marks()), len(outcome.answers)
    spent = [answer["compute"] for answer in outcome.answers]
    return {
        "method": method,
        "solved": solved,
        "total": total,
        **proportion(solved, total),
        **outcome.cost(),
        "passed_first_assert": sum(answer["correct"] for answer in outcome.answers),
        **budget,
        "mean_compute": round(sum(spent) / total, 1),
        "most_compute": max(spent),
        **outcome.provenance(),
    }
