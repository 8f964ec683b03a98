"""Fit and save a job's learner, and choose the fitting tasks on which to try language models."""

from pathlib import Path

from bureau.cascade import learning
from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import judge, tuned
from bureau.cascade.types import Step
from bureau.files.records import Record, read_record, read_records, write_records
from bureau.jobs import teaching
from bureau.jobs.job import Job
from bureau.jobs.tuning import trial_tasks
from bureau.models.learners.saving import save_learner


def run(
    job: Record,
    step: Step,
    tasks: Path,
    tuning: Path,
    replies: Path,
    gold: Path,
    sandbox: Record,
    learner: Path,
    decisions: Path,
    trial: Path,
    teaching_plan: Record | None = None,
) -> None:
    brief = read_record(tuning)
    fitting, vectors, labels = map(read_records, (tasks, replies, gold))
    step, asked = tuned(step, fitting, [brief])
    method, fitted, judged = learning.learner_method(step), None, []
    is_ready = all("vector" in each for each in vectors)
    if asked and is_ready:
        fitted, attempts = learning.fit(method, asked, vectors, labels)
        judged = judge(step, asked, [], vectors, Context(Sandbox(**sandbox), None, attempts))
    save_learner(learner, method["learner"], fitted)
    write_records(decisions, judged)
    own = Job(**job)
    if teaching_plan and brief["learned"] == "taught":
        pool = teaching.pool_of(own, fitting, labels)
        tried = teaching.next_lesson(own, brief, teaching_plan, pool, set(), {})
    else:
        tried = trial_tasks(own, brief, fitting, labels, judged)
    write_records(trial, tried * is_ready)
