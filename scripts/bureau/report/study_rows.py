"""Each policy's answer to each task of a study."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from bureau.cascade.history import best_of
from bureau.cascade.types import Task, text_of
from bureau.files.receipts import name_in
from bureau.files.records import Record, read_gold, read_records, read_tasks_by_id
from bureau.report.stored import Stored
from bureau.report.story import (
    Chapter,
    Row,
    Trail,
    evidence_of,
    shown,
    task_blocks,
    test_checks,
    value_block,
)

# Maps the folder that holds each study's policies to the study's table.
_ON_TEST_TASKS = {"policies": "table3.csv", "frontier": "frontier.csv", "compare": "compare.csv"}
STUDIES = _ON_TEST_TASKS | {
    name: f"{name}.csv" for name in ("sections", "sections_sentences", "sections_sweep", "mbpp")
}
_MARKS = {"correct": "correct", "audited": "audited_correct"}


def is_outdated(stored: Stored, study: str) -> bool:
    """Return whether a later run has replaced, or begun to replace, a study table's inputs."""
    table = stored.makers.get(STUDIES[study])
    if table is None or not stored.has(STUDIES[study]):
        return False
    behind = stored.behind([STUDIES[study]])
    return any(
        not stored.has(name) or stored.makers[name].outputs[name] != receipt.inputs[name]
        for receipt in behind
        if receipt.rule in ("conclude_policy", "score_policy") or receipt is table
        for name in receipt.inputs
        if name in stored.makers and name.endswith(".jsonl")
    )


def study_rows(stored: Stored, study: str) -> Iterator[Row]:
    if not stored.has(STUDIES[study]) or is_outdated(stored, study):
        return
    split = "test" if study in _ON_TEST_TASKS else study
    gold = read_gold(stored.folder / f"tasks/{split}/gold.jsonl")
    for path in stored.sources(STUDIES[study], "concluded", f"{study}/*/answers.jsonl"):
        name = name_in(stored.folder, path)
        tasks = read_tasks_by_id(stored.sources(name, "tasks", f"tasks/{split}/shard-*.jsonl"))
        files = stored.sources(name, "decisions", f"{Path(name).parent}/*/*/decisions.jsonl")
        trail = cache(partial(Trail, files))
        marks = {each["id"]: each for each in read_records(path.with_name("scores.jsonl"))}
        for answer in read_records(path):
            task, answer = tasks[answer["id"]], answer | marks.get(answer["id"], {})
            facets = {"study": STUDIES[study].removesuffix(".csv"), "policy": path.parent.name}
            facets |= {"status": answer["status"], "tier": answer["model"], "kind": task["kind"]}
            facets |= {facet: shown(answer[key]) for facet, key in _MARKS.items() if key in answer}
            facets |= {"label": shown(answer["answer"])} if task["kind"] == "triage" else {}
            story = partial(_story, task, answer, gold.get(task["id"]), trail)
            yield Row((task["id"],), text_of(task), answer["answer"], None, facets, story)


def _story(task: Task, answer: Record, gold: object, trail: Callable[[], Trail]) -> list[Chapter]:
    outcome = [
        value_block("Answer", answer["answer"]),
        ["line", "From", f"{answer['model']}, at step {answer['step']}"],
        ["line", "Reason", answer["reason"]],
    ]
    if "correct" in answer:
        outcome.append(["line", "Correct", shown(answer["correct"])])
        cases = answer["cases"]
        outcome.append(test_checks("Unseen cases", cases) if cases else value_block("Gold", gold))
    evidence = evidence_of(best_of(trail().decisions(task["id"])))
    return [
        ["Task", "", task_blocks(task, evidence)],
        ["Outcome", answer["status"], outcome],
        *trail().chapters(task),
    ]
