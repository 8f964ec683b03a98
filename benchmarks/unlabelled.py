"""Benchmarks of classifying and filtering with no labelled rows, with fixed settings."""

import json
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import compress
from pathlib import Path
from typing import cast

from benchmarks.harness import FOLDER, half, run, scores, shuffled_rows
from bureau.cascade.kinds.yes_no import YES
from bureau.files.errors import BureauError
from bureau.files.records import Record, read_records
from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml
from bureau.studies.statistics import share

_DESCRIPTIONS = ROOT / "data" / "label_descriptions.yaml"
_CONDITIONS = ROOT / "data" / "filter_conditions.yaml"


def _model_alone(name: str, gold: list[str]) -> Record:
    """Return the accuracy of the model's raw top choice on the first round's random rows."""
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


def _one_condition(
    file: Path, about: Record, split: str, count: int, model: str, policy: str
) -> Record:
    if not about:
        raise BureauError(f"{_CONDITIONS} has no condition for {file.stem}")
    columns, column = about.get("text", ["text"]), about.get("column", "label")
    rows = half(shuffled_rows(file, [*columns, column], 0), split)[: count or None]
    texts = [{each: row[each] for each in columns} for row in rows]
    flags = ["--where", about["where"], "--model", model, *(f"--text={each}" for each in columns)]
    flags += ["--policy", policy] * bool(policy)
    name = f"{file.stem}-{policy or 'condition'}-{split}-{len(rows)}"
    answers, cost = run(name, "filter", texts, *flags)
    said = [answer["answer"] == YES for answer in answers]
    matches = [row[column] == about["matches"] for row in rows]
    marks = [yes == match for yes, match in zip(said, matches, strict=True)]
    found = sum(compress(said, matches))
    missed = (a["status"] == "likely" and a["answer"] != YES for a in compress(answers, matches))
    return {
        "matches": sum(matches),
        "matching": share(sum(matches), len(rows)),
        "recall": share(found, sum(matches)),
        "precision": share(found, sum(said)),
        "matches_likely_as_no": sum(missed),
        **scores(answers, marks),
        **cost,
    }


def _each_set(
    measure: Callable[[Path, Record], Record], settings: Path, folder: Path, sets: str
) -> Record:
    described, found = cast(Record, read_yaml(settings)), {}
    for name in sets.split(",") if sets else described:
        found[name] = measure(folder / f"{name}.csv", described.get(name, {}))
        print(name, json.dumps(found[name]), file=sys.stderr)
    return found


def unlabelled(
    folder: Path, split: str = "test", sets: str = "", rows: int = 0, model: str = "default"
) -> Record:
    """Classify with no labels, on half of each file that data/label_descriptions.yaml names."""
    measure = partial(_one_set, split=split, count=rows, model=model)
    return _each_set(measure, _DESCRIPTIONS, folder, sets)


def conditions(
    folder: Path,
    split: str = "test",
    sets: str = "",
    rows: int = 0,
    model: str = "default",
    policy: str = "",
) -> Record:
    """Score filters with no labels, on half of each file that data/filter_conditions.yaml names."""
    measure = partial(_one_condition, split=split, count=rows, model=model, policy=policy)
    return _each_set(measure, _CONDITIONS, folder, sets)
