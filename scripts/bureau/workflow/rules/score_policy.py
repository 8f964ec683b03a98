"""Compare a policy's answers with the gold ones, and run functions on their unseen cases."""

from pathlib import Path

from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.scoring import score
from bureau.files.records import Record, read_gold, read_records, write_records


def run(tasks: list[Path], answers: Path, gold: Path, sandbox: Record, scores: Path) -> None:
    right = read_gold(gold)
    write_records(
        scores, score(read_records(*tasks), read_records(answers), right, Sandbox(**sandbox))
    )
