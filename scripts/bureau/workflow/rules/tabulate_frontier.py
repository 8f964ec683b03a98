"""Write and plot the frontier's points beside the baselines, as they did on the test tasks."""

from pathlib import Path

from bureau.files.records import read_records
from bureau.files.tables import show_table, write_table
from bureau.studies.frontier.table import frontier_rows
from bureau.studies.outcomes import read_outcomes
from bureau.studies.plots import plot_frontier


def run(
    concluded: list[Path],
    scores: list[Path],
    costs: list[Path],
    points: Path,
    table: Path,
    plot: Path,
) -> None:
    rows = frontier_rows(read_outcomes(concluded, scores, costs), read_records(points))
    write_table(table, rows)
    plot_frontier(rows, plot)
    show_table(table, rows, "policy role cost audited_correct total accepted accepted_correct")
