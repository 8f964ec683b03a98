"""Running the command on some rows, and scoring what it wrote."""

import json
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record, read_record
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import as_text
from bureau.studies.statistics import proportion, share

FOLDER = Path("results/benchmarks")


def shuffled_rows(path: Path, columns: list[str], seed: int) -> list[Record]:
    sheet = read_sheet(path, "text")
    cells = zip(*map(sheet.column, columns), strict=True)
    rows = [dict(zip(columns, map(as_text, row), strict=True)) for row in cells]
    return random.Random(seed).sample(rows, len(rows))


def half(rows: list[Record], split: str) -> list[Record]:
    halves = {"dev": rows[: len(rows) // 2], "test": rows[len(rows) // 2 :], "all": rows}
    if split not in halves:
        raise BureauError(f"--split is {split!r}; {suggest(split, halves)}")
    return halves[split]


@contextmanager
def empty_cache() -> Iterator[None]:
    with TemporaryDirectory() as folder, patch.dict(os.environ, BUREAU_CACHE=folder):
        yield


def run(name: str, command: str, rows: list[Record], *flags: str) -> tuple[list[Record], Record]:
    """Run a command on some rows, and return its output rows and its cost.

    Its files are kept, so that the answers can be inspected later.
    """
    FOLDER.mkdir(parents=True, exist_ok=True)
    (source := FOLDER / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return run_on(name, command, source, *flags)


def run_on(name: str, command: str, source: Path, *flags: str) -> tuple[list[Record], Record]:
    """Run a command on a file or a folder, and return its output rows and its cost."""
    output = FOLDER / f"{name}-answers.jsonl"
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "bureau", command, source, "-o", output, *flags]
    if subprocess.call(list(map(str, arguments)), stdout=sys.stderr):
        raise BureauError(f"the benchmark {name} failed")
    cost = {
        "seconds": round(time.perf_counter() - started, 1),
        "peak_mib": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10,
        "promised": read_record(Path(f"{output}.bureau/results/job/summary.json"))["promised"],
    }
    with output.open("rb") as lines:
        return list(map(json.loads, lines)), cost


def accuracy(marks: list[bool]) -> Record:
    return {"right": sum(marks), "rows": len(marks), **proportion(sum(marks), len(marks))}


def scores(answers: list[Record], marks: list[bool]) -> Record:
    """Return accuracy and coverage figures for the rows whose label was not given."""
    pairs = [(a["status"], mark) for a, mark in zip(answers, marks, strict=True)]
    others = [mark for status, mark in pairs if status != "given"]
    accepted = [mark for status, mark in pairs if status == "accepted"]
    likely = [mark for status, mark in pairs if status == "likely"]
    return accuracy(others) | {
        "accepted": share(len(accepted), len(others)),
        "accepted_accuracy": share(sum(accepted), len(accepted)),
        "likely": share(len(likely), len(others)),
        "likely_accuracy": share(sum(likely), len(likely)),
    }


def micro_f1(sets: list[tuple[set[str], set[str]]]) -> float:
    """Return the micro-averaged F1 score over pairs of predicted and true sets of values."""
    return round(2 * sum(len(a & g) for a, g in sets) / sum(len(a) + len(g) for a, g in sets), 4)
