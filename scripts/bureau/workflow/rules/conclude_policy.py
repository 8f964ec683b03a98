"""Write a policy's final answer to each task."""

from pathlib import Path

from bureau.cascade.scoring import conclude
from bureau.files.records import read_records, write_records


def run(tasks: list[Path], decisions: list[Path], answers: Path) -> None:
    in_order = sorted(read_records(*tasks), key=lambda task: task["position"])
    write_records(answers, conclude(in_order, read_records(*decisions)))
