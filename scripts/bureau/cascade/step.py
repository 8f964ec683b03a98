"""The two halves of a step: building the requests, and turning the replies into decisions."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, cast

from bureau.cascade import learning
from bureau.cascade.checks import Verdict, all_checks
from bureau.cascade.forms.proposing import propose
from bureau.cascade.history import (
    SECTIONS,
    best_of,
    by_item,
    compute_in,
    gates,
    is_open,
    learned_in,
    notes_in,
    other_opinions,
    sections_in,
)
from bureau.cascade.kinds import all_kinds
from bureau.cascade.kinds.base import Attempt, Case, Context, Question
from bureau.cascade.kinds.filter.caveats import caveat_of
from bureau.cascade.prompts import build_request
from bureau.cascade.types import CAVEAT, RULES, Decision, Outcome, Step, Task
from bureau.cascade.voting import vote
from bureau.files.records import Record
from bureau.models.request import Reply

_NOTHING = Attempt(None, 0.0, {})

Replies = dict[str, dict[str, Reply]]  # A task's replies, by model and part.


def _pending(
    step: Step, tasks: list[Task], earlier: list[Decision]
) -> Iterator[tuple[Case, list[Decision]]]:
    """Yield each item that no step has accepted, with its decisions so far."""
    history = by_item(earlier)
    for task in tasks:
        if method := step["methods"].get(task["kind"]):
            for item in all_kinds()[task["kind"]].items(task):
                if is_open(decisions := history[task["id"], item]):
                    others = other_opinions(decisions, step["models"])
                    past = (best_of(decisions), others, learned_in(decisions))
                    yield Case(task, item, method, *past, sections_in(decisions)), decisions


def asked_cases(step: Step, tasks: list[Task], earlier: list[Decision]) -> Iterator[Case]:
    return (case for case, its in _pending(step, tasks, earlier) if not gates(case.method, its))


def _questions(case: Case) -> dict[str, Question]:
    if "learner" in case.method:
        return learning.questions(case)
    return all_kinds()[case.task["kind"]].questions(case)


def _read(case: Case, model: str, replies: dict[str, Reply], context: Context) -> Attempt:
    if "learner" in case.method and "schema" in case.task:
        return propose(case.task, context.predictions.get(case.task["id"]))
    if "learner" in case.method:
        return context.predictions[case.task["id"]]
    kind = case.task["kind"]
    calibration = context.calibrations.get((kind, model), context.calibration)
    context = Context(context.sandbox, calibration if case.method.get("calibrate") else None)
    return all_kinds()[kind].read(case, replies, context)


def tuned(
    step: Step, tasks: list[Task], tuning: Iterable[Mapping[str, Any]]
) -> tuple[Step, list[Task]]:
    """Apply a job's tuning, which holds the tasks' shared keys and each step's fitted settings."""
    for each in tuning:
        fitted = each["steps"].get(step["name"], {})
        if learning.learner_method(step):
            fitted = {"shortlists": each["learned"] == "shortlists"}
            # Labelling rounds compare successive fits, so the hyperparameters are fixed.
            fitted["is_fixed"] = fitted["shortlists"] or each.get("in_rounds", False)
            if each["learned"] == "taught":
                learner = (
                    learning.SETS_FROM_NAMES if each["shared"].get("multi") else learning.FROM_NAMES
                )
                fitted |= {"learner": learner} | each.get("trust", {})
            # A schema's rules answer in this step, even if there are no training rows.
            tasks = [] if each["learned"] == "none" and "schema" not in each["shared"] else tasks
        if "read" in each:  # A teacher is asked only about the rows that it labelled.
            read, is_learner = each["read"], bool(learning.learner_method(step))
            tasks = [t | {"shown": read[t["id"]]} if t["id"] in read else t for t in tasks]
            tasks = [task for task in tasks if is_learner or "shown" in task]
        step = step | {"methods": {kind: m | fitted for kind, m in step["methods"].items()}}
        tasks = [each["shared"] | task for task in tasks]
    return step, tasks


def ask(step: Step, tasks: list[Task], earlier: list[Decision]) -> list[Record]:
    requests: dict[tuple[str, str], Record] = {}
    shares: dict[tuple[str, str], list[float]] = defaultdict(list)
    for case, decisions in _pending(step, tasks, earlier):
        if gates(case.method, decisions):
            continue
        identifier, questions = case.task["id"], _questions(case)
        for part, question in questions.items():
            # The records of a block share its request.
            if (identifier, part) not in requests:
                request = build_request(case.method, question, notes_in(decisions))
                requests[identifier, part] = replace(request, id=identifier, part=part).to_record()
            if budget := case.method.get("budget"):
                shares[identifier, part].append((budget - compute_in(decisions)) / len(questions))
    # The items that share a request pay equal parts of it.
    for key, its in shares.items():
        requests[key]["allowance"] = round(min(its) * len(its), 3)
    return list(requests.values())


def judge(
    step: Step,
    tasks: list[Task],
    earlier: list[Decision],
    replies: list[Reply],
    context: Context,
) -> list[Decision]:
    by_task: dict[str, Replies] = defaultdict(lambda: defaultdict(dict))
    for reply in replies:
        by_task[reply["id"]][reply["model"]][reply["part"]] = reply
    pending = list(_pending(step, tasks, earlier))
    sharers: dict[str, Counter[str]] = defaultdict(Counter)
    for case, its_earlier in pending:
        if not gates(case.method, its_earlier):
            sharers[case.task["id"]].update(_questions(case).keys())
    decisions = []
    for case, its_earlier in pending:
        started = time.perf_counter()
        if closed := gates(case.method, its_earlier):
            decision = _decision(step, case, "skipped", _NOTHING, closed)
        else:
            its_replies = {model: by_task[case.task["id"]][model] for model in step["models"]}
            decision = _decide(step, case, its_replies, sharers[case.task["id"]], context)
        decision["seconds"] = round(time.perf_counter() - started, 4)
        decisions.append(decision)
    return decisions


def _decide(
    step: Step, case: Case, replies: Replies, sharers: Counter[str], context: Context
) -> Decision:
    """Decide on one item. `sharers` counts the items that split each request's cost."""
    parts = list(_questions(case))
    own = [by_part[part] for by_part in replies.values() for part in parts]
    compute = round(sum(r.get("compute", 0) / sharers[r["part"]] for r in own), 3)
    refusals = [reply for reply in own if "error" in reply]
    if waiting := [reply for reply in refusals if "pending" in reply]:
        stopped = Verdict(False, waiting[0]["error"], {"part": waiting[0]["part"]})
        return _decision(step, case, "pending", _NOTHING, {"replied": stopped}) | {
            "compute": compute
        }
    has_rules, is_learned = "schema" in case.task, case.task["id"] in context.predictions
    if "learner" in case.method and not (is_learned or has_rules):
        unfitted = Verdict(False, "the run was stopped before the learner was fitted", {})
        return _decision(step, case, "pending", _NOTHING, {"replied": unfitted})
    answering = [model for model in replies if all(r["model"] != model for r in refusals)]
    if not answering:
        refusal = Verdict(False, refusals[0]["error"], {"part": refusals[0]["part"]})
        is_spared = "note" in case.method or (case.best and "over_budget" in refusals[0])
        outcome: Outcome = "skipped" if is_spared else "rejected"
        return _decision(step, case, outcome, _NOTHING, {"replied": refusal}) | {"compute": compute}
    if name := case.method.get("note"):
        text = "\n".join(reply["text"].strip() for reply in own if "error" not in reply)
        noted = _decision(step, case, "noted", Attempt(None, 0.0, {name: text}), {})
        return noted | {"reason": f"kept as the note '{name}'", "compute": compute}

    model, attempt = vote({name: _read(case, name, replies[name], context) for name in answering})
    if case.sections:
        attempt = replace(attempt, facts=attempt.facts | {SECTIONS: case.sections})
    if caveat := caveat_of(case, attempt):
        attempt = replace(attempt, facts=attempt.facts | {CAVEAT: caveat})
    verdicts = {
        name: all_checks()[name].run(case, attempt, setting)
        for name, setting in case.method["checks"].items()
    }
    if attempt.doubt:
        verdicts["replied"] = Verdict(False, attempt.doubt, {"model": model})
    passed = all(verdict.passed for verdict in verdicts.values())
    decision = _decision(step, case, "accepted" if passed else "rejected", attempt, verdicts)
    if any(r.get("finish") == "length" and r["model"] == model for r in own):
        decision["reason"] += "; the reply was cut at max_tokens"
    if has_rules and not parts:
        model = case.best["model"] if case.best else model if is_learned else RULES
    return decision | {"model": model, "compute": compute}


def _decision(
    step: Step, case: Case, outcome: Outcome, attempt: Attempt, verdicts: dict[str, Verdict]
) -> Decision:
    deciding = [each for each in verdicts.values() if not each.passed] or verdicts.values()
    return {
        "id": case.task["id"],
        "item": case.item,
        "step": step["name"],
        "model": "+".join(step["models"]),
        "outcome": outcome,
        "reason": "; ".join(verdict.reason for verdict in deciding),
        **cast(Decision, vars(attempt)),
        "checks": [{"check": name, **vars(verdict)} for name, verdict in verdicts.items()],
        "compute": 0,
    }
