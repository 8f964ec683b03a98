"""Classifying with no labels, with the same settings on every set."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import cast

from bureau.benchmarks.harness import FOLDER, half, run, scores, shuffled_rows
from bureau.files.records import Record, read_records
from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml
from bureau.studies.statistics import share

_DESCRIPTIONS = ROOT / "data" / "label_descriptions.yaml"


def _model_alone(name: str, gold: list[str]) -> Record:
    """Its own first choice on the random rows of the first round, with nothing corrected."""
    results = FOLDER / f"{name}-answers.jsonl.bureau/results"
    rows = read_records(results / "tasks/job/rows.jsonl")
    labels = {row["id"]: label for row, label in zip(rows, gold, strict=True)}
    marks = [
        max(logits, key=logits.get) == labels[each["id"]]
        for each in read_records(
            results / "job_trial/1-classify/1-classify/shard-0/decisions.jsonl"
        )
        if each["id"] in labels and (logits := each["facts"].get("logits"))
    ]
    return {"accuracy": share(sum(marks), len(marks)), "rows": len(marks)}


def _one_set(file: Path, about: Record, split: str, count: int, model: str) -> Record:
    everything = shuffled_rows(file, ["text", column := about.get("column", "label")], 0)
    labels = about.get("labels") or dict.fromkeys(sorted({row[column] for row in everything}), "")
    rows = half(everything, split)[: count or None]
    texts, gold = [{"text": row["text"]} for row in rows], [row[column] for row in rows]
    flags = [f"--label={label}:{description}" for label, description in labels.items()]
    flags += ["--question", about.get("question", "")]
    name = f"{file.stem}-unlabelled-{split}-{len(rows)}"
    answers, cost = run(name, "classify", texts, *flags, "--model", model)
    by_names, _ = run(f"{name}-names", "classify", texts, *flags, "--model", "none")
    marks = [answer["answer"] == label for answer, label in zip(answers, gold, strict=True)]
    named = sum(answer["answer"] == label for answer, label in zip(by_names, gold, strict=True))
    (_, largest), *_, (rarest, rare) = Counter(gold).most_common()
    found = sum(mark for mark, label in zip(marks, gold, strict=True) if label == rarest)
    return {
        "largest_class": share(largest, len(gold)),
        "names_alone": share(named, len(gold)),
        "model_alone": _model_alone(name, gold),
        "bureau": scores(answers, marks) | {"recall_of_rarest": share(found, rare)} | cost,
    }


def unlabelled(
    folder: Path, split: str = "test", sets: str = "", rows: int = 0, model: str = "default"
) -> Record:
    """With no labels, on half of each file that data/label_descriptions.yaml names."""
    described, found = cast(Record, read_yaml(_DESCRIPTIONS)), {}
    for name in sets.split(",") if sets else described:
        found[name] = _one_set(folder / f"{name}.csv", described.get(name, {}), split, rows, model)
        print(name, json.dumps(found[name]), file=sys.stderr)
    return found
