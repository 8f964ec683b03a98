"""Write a step's requests, for the tasks that no earlier step accepted."""

from pathlib import Path

from bureau.cascade.step import ask, tuned
from bureau.cascade.types import Step
from bureau.files.records import read_records, write_records


def run(
    step: Step, tasks: list[Path], tuning: list[Path], earlier: list[Path], requests: Path
) -> None:
    step, asked = tuned(step, read_records(*tasks), read_records(*tuning))
    write_records(requests, ask(step, asked, read_records(*earlier)))
