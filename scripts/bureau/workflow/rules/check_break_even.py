"""Predict the delay at which the pipeline is no longer faster, and time it on both sides."""

from pathlib import Path

from bureau.files.errors import located
from bureau.files.records import Record, read_records, write_records
from bureau.files.tables import write_table
from bureau.studies.memory.conditions import PIPELINE, run_condition
from bureau.studies.memory.table import checked, predictions


def run(
    runs: list[Path], settings: Record, weights: Path, reference: Path, checks: Path, steps: Path
) -> None:
    rows, times = [], []
    for prediction in predictions(read_records(*runs)):
        delay = prediction["delay_ms"]
        with located(f"Table 2, {PIPELINE} at {delay} ms"):
            found, its = run_condition(PIPELINE, delay, settings, weights, reference)
        rows.append(checked(prediction, found))
        times += [{"delay_ms": delay} | each for each in its]
    write_table(steps, times)
    write_records(checks, rows)
