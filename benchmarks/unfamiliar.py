"""A benchmark of how often a job marks rows as likely when they are unlike the training set."""

import random
from pathlib import Path

from benchmarks.harness import half, run, shuffled_rows
from bureau.files.records import Record

_CONFIDENT = 0.9  # Without a caveat, a row is likely from this confidence.
_MOST_ROWS = 1000  # Per group.


def unfamiliar(
    file: Path, other: Path, labels: int = 500, hidden: int = 0, split: str = "test", seed: int = 0
) -> Record:
    """Classify ordinary rows, rows of `hidden` labels that no labelled row has, and `other`'s."""
    rows = half(shuffled_rows(file, ["text", "label"], 0), split)
    rows = list({row["text"]: row for row in rows}.values())
    draw = random.Random(seed)
    draw.shuffle(rows)
    new = draw.sample(sorted({row["label"] for row in rows}), hidden)
    known = [row for row in rows if row["label"] not in new]
    groups = {
        "ordinary": known[labels:],
        "new_labels": [row for row in rows if row["label"] in new],
        "off_topic": half(shuffled_rows(other, ["text"], 0), split),
    }
    asked = [
        {"text": row["text"], "group": name}
        for name, its in groups.items()
        for row in its[:_MOST_ROWS]
    ]
    flags = ["--gold", "label", "--model", "none"]
    answers, _ = run(f"unfamiliar-{file.stem}", "classify", known[:labels] + asked, *flags)
    return {
        name: {
            "rows": len(its),
            "confident": sum((each["confidence"] or 0) >= _CONFIDENT for each in its),
            "likely": sum(each["status"] == "likely" for each in its),
        }
        for name in groups
        if (its := [each for each in answers if each.get("group") == name])
    }
