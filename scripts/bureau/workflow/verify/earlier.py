"""The stages of earlier releases, whose receipts users still have, made out of today's."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from bureau.cascade import learning
from bureau.cascade.kinds.base import Attempt, Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import judge, tuned
from bureau.cascade.types import LEARNED, Decision, Task
from bureau.files.records import Record, read_record, read_records, write_records
from bureau.jobs.job import Job
from bureau.jobs.names import LEARNED_STEP
from bureau.jobs.tuning import trial_tasks
from bureau.models.learners import FOLDS
from bureau.workflow.policies import LEARNER_POLICY, load_policy
from bureau.workflow.settings import load_settings


def _as_stored(decision: Decision) -> Decision:
    if decision["outcome"] == "pending":
        return decision | {"reason": "not embedded yet", "checks": [], "seconds": 0}
    reason = decision["doubt"] or decision["reason"]
    return decision | {"reason": reason, "checks": decision["checks"][:1], "seconds": 0}


def _judged(
    brief: Path, fitting: Path, known: Path, gold: Path, tasks: list[Task], vectors: Path
) -> tuple[Record | None, list[Decision]]:
    """The learner's settings, and its decisions. It was not saved, but fitted for each shard."""
    shared, defaults = read_record(brief), load_settings({}, [])
    if shared["learned"] == "none" or not tasks:
        return None, []
    [step] = load_policy(LEARNER_POLICY, defaults, {tasks[0]["kind"]})
    step, labelled = tuned(step | {"name": LEARNED_STEP}, read_records(fitting), [shared])
    method, tasks = learning.learner_method(step), tuned(step, tasks, [shared])[1]
    own, replies = (
        [each | {"model": LEARNED, "part": "vector"} for each in read_records(path)]
        for path in (known, vectors)
    )
    settings, attempts = None, dict[str, Attempt]()
    if all("vector" in each for each in own):
        learner, attempts = learning.fit(method, labelled, own, read_records(gold))
        settings = learner.state.get("settings", {})
        if vectors != known:
            attempts = learning.predict(learner, method, tasks, replies)
    judged = judge(
        step, tasks, [], replies, Context(Sandbox(**defaults["sandbox"]), None, attempts)
    )
    return settings, sorted(map(_as_stored, judged), key=lambda d: d["outcome"] == "pending")


def _fit_learned(
    settings: Record, brief: Path, tasks: Path, vectors: Path, gold: Path,
    fitted: Path, decisions: Path, trial: Path,
) -> None:  # fmt: skip
    job, fitting, labels = Job(**settings["job"]), read_records(tasks), read_records(gold)
    known = {record["id"] for record in labels}
    in_folds = [task for fold in range(FOLDS) for task in fitting[fold::FOLDS]]
    ordered = in_folds if job.fields else sorted(fitting, key=lambda task: task["id"] not in known)
    chosen, judged = _judged(brief, tasks, vectors, gold, ordered, vectors)
    is_ready = all("vector" in each for each in read_records(vectors))
    write_records(fitted, [{"settings": chosen}])
    write_records(decisions, judged * is_ready)
    write_records(trial, trial_tasks(job, read_record(brief), fitting, labels, judged) * is_ready)


def _judge_learned(
    brief: Path, fitting: Path, known: Path, gold: Path,
    fitted: Path, tasks: Path, vectors: Path, decisions: Path,
) -> None:  # fmt: skip
    write_records(decisions, _judged(brief, fitting, known, gold, read_records(tasks), vectors)[1])


# By the name in a receipt. Each takes that receipt's arguments.
EARLIER: dict[str, Callable[..., object]] = {
    "fit_learned": _fit_learned,
    "judge_learned": _judge_learned,
}


def stage_named(name: str) -> Callable[..., object]:
    return EARLIER.get(name) or import_module(f"bureau.workflow.rules.{name}").run
