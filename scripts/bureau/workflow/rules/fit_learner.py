"""Fit a job's learner on the labels so far, and select the tasks for the language models."""

from collections import defaultdict
from pathlib import Path

from bureau.cascade.kinds.base import Context
from bureau.cascade.learning import learner_method, predict
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import judge, tuned
from bureau.cascade.teacher_bias import find_skew
from bureau.cascade.types import Step
from bureau.files.records import Record, copy_whole, read_record, read_records, write_records
from bureau.jobs.learning.loop import Turn
from bureau.jobs.learning.teaching import Lessons, labels_of
from bureau.jobs.spec import Job
from bureau.models.learners.saving import load_learner, save_learner
from bureau.models.request import Reply


def by_step(files: list[Path]) -> Lessons:
    decisions: Lessons = defaultdict(list)
    for path in files:
        decisions[path.parents[1].name] += read_records(path)
    return decisions


def _is_teacher_skewed(
    turn: Turn, step: Step, untaught: Path, annotations: list[Path], vectors: list[Reply]
) -> bool:
    """Return whether the language models' labels are skewed.

    The test uses the first round, which is the only one whose rows are a random sample.
    """
    # The files are in the order of the rounds, and each round has one for each step.
    said = labels_of(turn.job, by_step(annotations[: len(turn.annotations)]))
    if not said or turn.job.multi or not (learner := load_learner(untaught)):
        return False
    step, tasks = tuned(step, [task for task in turn.tasks if task["id"] in said], [turn.plan])
    attempts = predict(learner, learner_method(step), tasks, vectors)
    priors = {each: attempt.facts["prior"] for each, attempt in attempts.items()}
    return find_skew(turn.plan["shared"]["options"], said, priors) is not None


def run(
    job: Record,
    step: Step,
    schedule: Record,
    tasks: Path,
    tuning: Path,
    replies: Path,
    gold: Path,
    sandbox: Record,
    first: list[Path],
    annotations: list[Path],
    learner: list[Path],
    decisions: list[Path],
    selected: list[Path],
) -> None:
    """Fit the learner, and write whichever of `learner`, `decisions` and `selected` are given.

    In later rounds, `first` holds the learner from before the first round.
    """
    plan, vectors = read_record(tuning), read_records(replies)
    turn = Turn(Job(**job), plan, read_records(tasks), read_records(gold), by_step(annotations))
    # Later rounds are planned before the labels are read, and may turn out not to be needed.
    is_idle = bool(first) and (
        plan["learned"] != "taught"
        or _is_teacher_skewed(turn, step, first[0], annotations, vectors)
    )
    fitted, attempts = (None, {}) if is_idle else turn.fit(step, vectors)
    step, asked = tuned(step, turn.tasks, [plan])
    context, judged = Context(Sandbox(**sandbox), None, attempts), []
    for path in decisions:
        write_records(path, judged := judge(step, asked, [], vectors, context) if fitted else [])
    for path in selected:
        is_ready = not is_idle and all("vector" in each for each in vectors)
        write_records(path, turn.next_tasks(schedule, attempts, judged) if is_ready else [])
    for path in learner:
        if is_idle:
            copy_whole(first[0], path)
        else:
            save_learner(path, learner_method(step)["learner"], fitted)
