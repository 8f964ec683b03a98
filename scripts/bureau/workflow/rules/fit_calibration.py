"""Fit one model's calibration for one prompt, on the development tasks."""

import time
from pathlib import Path

from bureau.cascade.calibration import fit, fit_filter
from bureau.cascade.types import Step
from bureau.files.records import read_gold, read_records, write_records
from bureau.studies.costs import model_seconds


def run(tasks: list[Path], gold: Path, replies: Path, fitted: Path, step: Step) -> None:
    started = time.perf_counter()
    answered = read_records(replies)
    right = read_gold(gold)
    if "filter" in step["methods"]:
        result = fit_filter(step, read_records(*tasks), right, answered)
    else:
        result = fit(read_records(*tasks), right, answered)
    seconds = sum(model_seconds([answered])) + time.perf_counter() - started
    write_records(fitted, [{**result, "seconds": round(seconds, 2)}])
