"""Write a step's requests, for the tasks that no earlier step accepted."""

from pathlib import Path

from bureau.cascade.step import ask
from bureau.files.records import Record, read_records, write_records


def run(step: Record, tasks: list[Path], earlier: list[Path], requests: Path) -> None:
    write_records(requests, ask(step, read_records(*tasks), read_records(*earlier)))
