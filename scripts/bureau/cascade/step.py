"""The two halves of a step: tasks to requests, and replies to decisions."""

import time
from dataclasses import asdict

from bureau.cascade.history import best_of, by_id, gate, is_open
from bureau.cascade.prompts import build_request
from bureau.checks import Verdict, all_checks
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
        decided = _decide(task, method, history[task["id"]], replies_by_id[task["id"]], bench)
        names = {"id": task["id"], "step": step["name"], "model": step["model"]}
        decisions.append({**names, **decided, "seconds": round(time.perf_counter() - started, 4)})
    return decisions


def _decide(
    task: Record, method: Record, earlier: list[Record], replies: list[Record], bench: Bench
) -> Record:
    nothing = Attempt(None, 0.0, {})
    if closed := gate(method, earlier):
        return _decision("skipped", nothing, {"min_merit": closed})
    for reply in replies:
        if "error" in reply:
            refusal = Verdict(False, reply["error"], {"part": reply["part"]})
            return _decision("rejected", nothing, {"replied": refusal})

    parts = {reply["part"]: reply for reply in replies}
    own_bench = bench if method.get("calibrate") else Bench(bench.sandbox)
    attempt = all_kinds()[task["kind"]].read(task, parts, own_bench)
    verdicts = {
        name: all_checks()[name].run(task, attempt, setting)
        for name, setting in method["checks"].items()
    }
    if all(verdict.passed for verdict in verdicts.values()):
        return _decision("accepted", attempt, verdicts)
    decision = _decision("rejected", attempt, verdicts)
    if any(reply["finish"] == "length" for reply in replies):
        decision["reason"] += "; the reply was cut at max_tokens"
    return decision


def _decision(outcome: str, attempt: Attempt, verdicts: dict[str, Verdict]) -> Record:
    deciding = [each for each in verdicts.values() if not each.passed] or verdicts.values()
    return {
        "outcome": outcome,
        "reason": "; ".join(verdict.reason for verdict in deciding),
        **asdict(attempt),
        "checks": [{"check": name, **asdict(verdict)} for name, verdict in verdicts.items()],
    }
