"""Write the table of methods on a set of filter tasks, and its companions."""

from pathlib import Path

from bureau.files.records import read_gold, read_tasks_by_id
from bureau.files.tables import show_table, write_table
from bureau.studies.outcomes import read_outcomes
from bureau.studies.plots import plot_positions
from bureau.studies.sections import tables as sections
from bureau.studies.sections.positions import position_rows


def run(
    concluded: list[Path],
    scores: list[Path],
    costs: list[Path],
    tasks: list[Path],
    gold: Path,
    table: Path,
    swarm: Path,
    pairs: Path,
    positions: Path,
    plot: Path,
    answers: Path,
) -> None:
    outcomes, right = read_outcomes(concluded, scores, costs), read_gold(gold)
    rows = sections.method_rows(outcomes)
    by_position = position_rows(outcomes, read_tasks_by_id(tasks), right)
    write_table(table, rows)
    write_table(swarm, sections.swarm_rows(outcomes))
    write_table(pairs, sections.pair_rows(outcomes))
    write_table(positions, by_position)
    write_table(answers, sections.answer_rows(outcomes, right))
    plot_positions(by_position, plot)
    show_table(table, rows, "model method exact total seconds tokens")
