"""The two halves of a step: tasks to requests, and replies to decisions."""

import time
from dataclasses import asdict

from bureau.cascade.history import best_of, by_id, gate, is_open
from bureau.cascade.prompts import build_request
from bureau.checks import all_checks
from bureau.files.records import Record
from bureau.kinds import all_kinds
from bureau.kinds.base import Attempt, Bench


def _pending(step: Record, tasks: list[Record], history: dict[str, list[Record]]) -> list[Record]:
    return [t for t in tasks if t["kind"] in step["methods"] and is_open(history[t["id"]])]


def ask(step: Record, tasks: list[Record], earlier: list[Record]) -> list[Record]:
    history = by_id(earlier)
    requests = []
    for task in _pending(step, tasks, history):
        method, decisions = step["methods"][task["kind"]], history[task["id"]]
        if gate(method, decisions):
            continue
        questions = all_kinds()[task["kind"]].questions(task, method, best_of(decisions))
        requests += [
            {
                "id": task["id"],
                "part": part,
                "tier": step["tier"],
                **build_request(method, question).to_record(),
            }
            for part, question in questions.items()
        ]
    return requests


def judge(
    step: Record, tasks: list[Record], earlier: list[Record], replies: list[Record], bench: Bench
) -> list[Record]:
    history, replies_by_id = by_id(earlier), by_id(replies)
    decisions = []
    for task in _pending(step, tasks, history):
        started = time.perf_counter()
        method = step["methods"][task["kind"]]
        attempt = Attempt(None, 0.0, {})
        if closed := gate(method, history[task["id"]]):
            outcome, checks = "skipped", [closed]
        elif refusal := _refusal(replies_by_id[task["id"]]):
            outcome, checks = "rejected", [refusal]
        else:
            parts = {reply["part"]: reply for reply in replies_by_id[task["id"]]}
            own_bench = bench if method.get("calibrate") else Bench(bench.sandbox)
            attempt = all_kinds()[task["kind"]].read(task, parts, own_bench)
            checks = [
                {"check": name, **asdict(all_checks()[name].run(task, attempt, setting))}
                for name, setting in method["checks"].items()
            ]
            outcome = "accepted" if all(check["passed"] for check in checks) else "rejected"
        deciding = [check for check in checks if not check["passed"]] or checks
        decisions.append(
            {
                "id": task["id"],
                "step": step["name"],
                "model": step["model"],
                "outcome": outcome,
                "reason": "; ".join(check["reason"] for check in deciding),
                **asdict(attempt),
                "checks": checks,
                "seconds": round(time.perf_counter() - started, 4),
            }
        )
    return decisions


def _refusal(replies: list[Record]) -> Record | None:
    for reply in replies:
        if "error" in reply:
            values = {"part": reply["part"]}
            return {
                "check": "replied",
                "passed": False,
                "reason": reply["error"],
                "values": values,
                "flags": [],
            }
    return None
