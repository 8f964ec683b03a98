"""A policy's final answers, and how they compare with the gold ones."""

from bureau.cascade.history import best_of, by_id
from bureau.files.records import Record
from bureau.kinds import all_kinds
from bureau.sandbox.runner import Sandbox


def conclude(tasks: list[Record], decisions: list[Record]) -> list[Record]:
    history = by_id(decisions)
    answers = []
    for task in tasks:
        best = best_of(history[task["id"]])
        assert best, "a policy's first step for each kind has no condition"
        answers.append(
            {
                "id": task["id"],
                "kind": task["kind"],
                "answer": best["answer"],
                "status": "accepted" if best["outcome"] == "accepted" else "review",
                "model": best["model"],
                "step": best["step"],
                "reason": best["reason"],
                "flags": [flag for check in best["checks"] for flag in check["flags"]],
            }
        )
    return answers


def score(
    tasks: list[Record], answers: list[Record], gold: Record, sandbox: Sandbox
) -> list[Record]:
    """One record for each task that has a gold answer."""
    given = {answer["id"]: answer["answer"] for answer in answers}
    return [
        {
            "id": t["id"],
            **vars(all_kinds()[t["kind"]].score(t, given[t["id"]], gold[t["id"]], sandbox)),
        }
        for t in tasks
        if t["id"] in gold
    ]
