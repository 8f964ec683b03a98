"""A policy's final answers, and how they compare with the gold ones."""

from bureau.cascade.history import best_of, by_item, compute_in
from bureau.cascade.kinds import all_kinds
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.types import Decision, Task
from bureau.files.records import Record


def conclude(tasks: list[Task], decisions: list[Decision]) -> list[Record]:
    history = by_item(decisions)
    answers = []
    for task in tasks:
        kind = all_kinds()[task["kind"]]
        best = {item: _best(history[task["id"], item]) for item in kind.items(task)}
        doubtful = [item for item, each in best.items() if each["outcome"] != "accepted"]
        if "" in best:
            reason = best[""]["reason"]
        else:
            reason = f"in doubt: {', '.join(doubtful)}" if doubtful else "every item passed"
        answers.append(
            {
                "id": task["id"],
                "kind": task["kind"],
                "answer": kind.join({item: each["answer"] for item, each in best.items()}),
                "status": "review" if doubtful else "accepted",
                "model": "+".join(sorted({each["model"] for each in best.values()})),
                "step": "+".join(sorted({each["step"] for each in best.values()})),
                "reason": reason,
                "compute": round(compute_in([d for i in best for d in history[task["id"], i]]), 1),
                "flags": [
                    flag for b in best.values() for check in b["checks"] for flag in check["flags"]
                ],
            }
        )
    return answers


def _best(decisions: list[Decision]) -> Decision:
    best = best_of(decisions)
    assert best, "a policy's first attempt at each kind has no condition"
    return best


def score(tasks: list[Task], answers: list[Record], gold: Record, sandbox: Sandbox) -> list[Record]:
    """Return a score record for each task that has a gold answer."""
    given = {answer["id"]: answer["answer"] for answer in answers}
    return [
        {
            "id": t["id"],
            **vars(all_kinds()[t["kind"]].score(t, given[t["id"]], gold[t["id"]], sandbox)),
        }
        for t in tasks
        if t["id"] in gold
    ]
