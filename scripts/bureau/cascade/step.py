"""The two halves of a step: items to requests, and replies to decisions."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace

from bureau.cascade.checks import Verdict, all_checks
from bureau.cascade.history import best_of, by_item, gates, is_open, notes_in, other_opinions
from bureau.cascade.kinds import all_kinds
from bureau.cascade.kinds.base import Attempt, Case, Context
from bureau.cascade.prompts import build_request
from bureau.cascade.voting import vote
from bureau.files.records import Record

_NOTHING = Attempt(None, 0.0, {})

Replies = dict[str, dict[str, Record]]  # A task's replies, by model and part.


def _pending(
    step: Record, tasks: list[Record], earlier: list[Record]
) -> Iterator[tuple[Case, list[Record]]]:
    """Each item that no step has accepted, with the decisions on it so far."""
    history = by_item(earlier)
    for task in tasks:
        if method := step["methods"].get(task["kind"]):
            for item in all_kinds()[task["kind"]].items(task):
                if is_open(decisions := history[task["id"], item]):
                    others = other_opinions(decisions, step["models"])
                    yield Case(task, item, method, best_of(decisions), others), decisions


def tuned(step: Record, tasks: list[Record], tuning: list[Record]) -> tuple[Record, list[Record]]:
    """A user's job keeps what its tasks share, and what was fitted for each step, in one file."""
    for each in tuning:
        fitted = each["steps"].get(step["name"], {})
        step = step | {"methods": {kind: m | fitted for kind, m in step["methods"].items()}}
        tasks = [each["shared"] | task for task in tasks]
    return step, tasks


def ask(step: Record, tasks: list[Record], earlier: list[Record]) -> list[Record]:
    requests: dict[tuple[str, str], Record] = {}
    for case, decisions in _pending(step, tasks, earlier):
        if gates(case.method, decisions):
            continue
        identifier = case.task["id"]
        for part, question in all_kinds()[case.task["kind"]].questions(case).items():
            # The records of a block share its request.
            if (identifier, part) not in requests:
                request = build_request(case.method, question, notes_in(decisions))
                requests[identifier, part] = replace(request, id=identifier, part=part).to_record()
    return list(requests.values())


def judge(
    step: Record,
    tasks: list[Record],
    earlier: list[Record],
    replies: list[Record],
    context: Context,
) -> list[Record]:
    by_task: dict[str, Replies] = defaultdict(lambda: defaultdict(dict))
    for reply in replies:
        by_task[reply["id"]][reply["model"]][reply["part"]] = reply
    pending = list(_pending(step, tasks, earlier))
    sharers: dict[str, Counter[str]] = defaultdict(Counter)
    for case, its_earlier in pending:
        if not gates(case.method, its_earlier):
            sharers[case.task["id"]].update(all_kinds()[case.task["kind"]].questions(case).keys())
    decisions = []
    for case, its_earlier in pending:
        started = time.perf_counter()
        names = {"id": case.task["id"], "item": case.item, "step": step["name"]}
        names["model"] = "+".join(step["models"])
        if closed := gates(case.method, its_earlier):
            decided = _decision("skipped", _NOTHING, closed) | {"compute": 0}
        else:
            its_replies = {model: by_task[names["id"]][model] for model in step["models"]}
            decided = _decide(case, its_replies, sharers[names["id"]], context)
        decisions.append({**names, **decided, "seconds": round(time.perf_counter() - started, 4)})
    return decisions


def _decide(case: Case, replies: Replies, sharers: Counter[str], context: Context) -> Record:
    """`sharers` counts the items that share each request, and so its cost."""
    kind = all_kinds()[case.task["kind"]]
    parts = list(kind.questions(case))
    own = [by_part[part] for by_part in replies.values() for part in parts]
    cost = {"compute": round(sum(r.get("compute", 0) / sharers[r["part"]] for r in own), 3)}
    refusals = [reply for reply in own if "error" in reply]
    if waiting := [reply for reply in refusals if "pending" in reply]:
        stopped = Verdict(False, waiting[0]["error"], {"part": waiting[0]["part"]})
        return _decision("pending", _NOTHING, {"replied": stopped}) | cost
    answering = [model for model in replies if all(r["model"] != model for r in refusals)]
    if not answering:
        refusal = Verdict(False, refusals[0]["error"], {"part": refusals[0]["part"]})
        outcome = "skipped" if "note" in case.method else "rejected"
        return _decision(outcome, _NOTHING, {"replied": refusal}) | cost
    if name := case.method.get("note"):
        text = "\n".join(reply["text"].strip() for reply in own if "error" not in reply)
        noted = _decision("noted", Attempt(None, 0.0, {name: text}), {})
        return noted | {"reason": f"kept as the note '{name}'"} | cost

    context = context if case.method.get("calibrate") else Context(context.sandbox)
    model, attempt = vote({model: kind.read(case, replies[model], context) for model in answering})
    verdicts = {
        name: all_checks()[name].run(case, attempt, setting)
        for name, setting in case.method["checks"].items()
    }
    if attempt.doubt:
        verdicts["replied"] = Verdict(False, attempt.doubt, {"model": model})
    passed = all(verdict.passed for verdict in verdicts.values())
    decision = _decision("accepted" if passed else "rejected", attempt, verdicts)
    if any(r.get("finish") == "length" and r["model"] == model for r in own):
        decision["reason"] += "; the reply was cut at max_tokens"
    return {"model": model} | decision | cost


def _decision(outcome: str, attempt: Attempt, verdicts: dict[str, Verdict]) -> Record:
    deciding = [each for each in verdicts.values() if not each.passed] or verdicts.values()
    return {
        "outcome": outcome,
        "reason": "; ".join(verdict.reason for verdict in deciding),
        **asdict(attempt),
        "checks": [{"check": name, **asdict(verdict)} for name, verdict in verdicts.items()],
    }
