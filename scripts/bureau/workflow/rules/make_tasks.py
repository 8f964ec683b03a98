"""Write a study's task set, in the format of a user's own."""

import json
from collections.abc import Iterable
from pathlib import Path

from bureau.files.records import Record, replacing
from bureau.files.text import read_yaml
from bureau.studies.sections import mbpp, transactions


def run(recipe: Record, tasks: Path) -> None:
    with replacing(tasks) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(task, ensure_ascii=False) + "\n" for task in _tasks(recipe))


def _tasks(recipe: Record) -> Iterable[Record]:
    split, count = recipe["split"], recipe["tasks"]
    if source := recipe.get("source"):
        path = mbpp.download(source) if mbpp.is_address(source) else Path(source)
        return mbpp.read_mbpp(path, split, count)
    if "phrases" not in recipe:
        return transactions.plain_tasks(split, recipe["seed"], count)
    phrases = read_yaml(Path(recipe["phrases"]))
    assert isinstance(phrases, dict)
    return transactions.sentence_tasks(split, recipe["seed"], count, phrases[split])
