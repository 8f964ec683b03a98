"""Write and plot accuracy against the size of a block."""

from pathlib import Path

from bureau.files.records import Record, read_gold, read_tasks_by_id
from bureau.files.tables import show_table, write_table
from bureau.studies.outcomes import read_outcomes
from bureau.studies.plots import plot_sweep
from bureau.studies.sections.names import method_and_team
from bureau.studies.sections.positions import EVERYWHERE, rates
from bureau.studies.sections.tables import exact


def run(
    concluded: list[Path],
    scores: list[Path],
    costs: list[Path],
    tasks: list[Path],
    gold: Path,
    table: Path,
    plot: Path,
) -> None:
    by_id, right = read_tasks_by_id(tasks), read_gold(gold)
    rows: list[Record] = []
    for name, outcome in read_outcomes(concluded, scores, costs).items():
        size, model = method_and_team(name)
        row = {"model": model, "block": int(size), **exact(outcome.marks()), **outcome.cost()}
        rows.append(row | rates(outcome, by_id, right, EVERYWHERE) | outcome.provenance())
    write_table(table, rows)
    plot_sweep(rows, plot)
    show_table(table, rows, "model block exact total recall false_positive_rate seconds")
