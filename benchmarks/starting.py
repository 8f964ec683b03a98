"""A benchmark of a job's overhead, apart from the time that its models take."""

import shutil
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.drawing import partly_labelled
from benchmarks.harness import FOLDER, run, shuffled_rows
from bureau.files.records import Record


def start(
    file: Path, rows: int = 300, labels: int = 200, model: str = "none", runs: int = 5
) -> Record:
    """Time a small job whose replies are cached, and then the same command again."""
    drawn = shuffled_rows(file, ["text", "label"], 0)
    names = ",".join(sorted({row["label"] for row in drawn}))
    flags = ["--model", model, *(["--gold", "label"] if labels else ["--labels", names])]
    job = partial(run, "start", "classify", partly_labelled(drawn[:rows], labels, 0), *flags)
    job()
    seconds: dict[str, list[float]] = {"cached": [], "unchanged": []}
    for _ in range(runs):
        shutil.rmtree(FOLDER / "start-answers.jsonl.bureau")
        for times in seconds.values():
            times.append(job()[1]["seconds"])
    return {name: {"median": median(its), "most": max(its)} for name, its in seconds.items()}
