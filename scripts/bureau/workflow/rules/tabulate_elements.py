"""Write the table of the design bureau's seven elements."""

from pathlib import Path

from bureau.files.records import Record, read_gold, read_records, read_tasks_by_id
from bureau.files.tables import write_table
from bureau.studies.outcomes import read_outcomes
from bureau.studies.sections.ablation import element_rows


def run(
    concluded: list[Path],
    scores: list[Path],
    costs: list[Path],
    tasks: list[Path],
    gold: Path,
    decisions: list[Path],
    switches: Record,
    table: Path,
) -> None:
    outcomes = read_outcomes(concluded, scores, costs)
    rows = element_rows(
        switches, outcomes, read_records(*decisions), read_tasks_by_id(tasks), read_gold(gold)
    )
    write_table(table, rows)
