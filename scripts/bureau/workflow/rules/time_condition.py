"""Time one condition of the memory benchmark at one delay."""

from pathlib import Path

from bureau.files.errors import located
from bureau.files.records import Record, write_records
from bureau.files.tables import write_table
from bureau.studies.memory.conditions import run_condition


def run(
    condition: str,
    delay: str,
    settings: Record,
    weights: Path,
    reference: Path,
    figures: Path,
    steps: Path,
) -> None:
    with located(f"Table 2, {condition}"):
        found, times = run_condition(condition, float(delay), settings, weights, reference)
    write_table(steps, times)
    write_records(figures, [found])
