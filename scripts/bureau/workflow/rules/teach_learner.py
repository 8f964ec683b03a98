"""Fit a job's learner on what language models have said so far, and choose their next rows."""

from collections import defaultdict
from pathlib import Path

from bureau.cascade import learning
from bureau.cascade.step import tuned
from bureau.cascade.types import Step
from bureau.files.records import Record, copy_whole, read_record, read_records, write_records
from bureau.jobs import teaching
from bureau.jobs.job import Job
from bureau.models.learners.saving import save_learner


def by_step(files: list[Path]) -> teaching.Lessons:
    lessons: teaching.Lessons = defaultdict(list)
    for path in files:
        lessons[path.parents[1].name] += read_records(path)
    return lessons


def run(
    job: Record,
    step: Step,
    teaching_plan: Record,
    tasks: Path,
    brief: Path,
    replies: Path,
    gold: Path,
    first: Path,
    lessons: list[Path],
    learner: list[Path],
    lesson: list[Path],
) -> None:
    """It writes the next `lesson`, or after the last round the `learner`."""
    shared, heard, own = read_record(brief), by_step(lessons), Job(**job)
    fitting, vectors, labels = map(read_records, (tasks, replies, gold))
    step, asked = tuned(step, fitting, [shared])
    method, fitted, chosen = learning.learner_method(step), None, []
    if shared["learned"] == "taught" and all("vector" in each for each in vectors):
        said = teaching.labels_of(own, shared, heard)
        pool = teaching.pool_of(own, fitting, labels)
        fitted, attempts = learning.fit(method, asked, vectors, labels, said)
        leads = {identifier: teaching.lead(each) for identifier, each in attempts.items()}
        read = teaching.asked_ids(heard)
        chosen = teaching.next_lesson(own, shared, teaching_plan, pool, read, leads)
    for path in lesson:
        write_records(path, [] if teaching.is_stopped(heard) else chosen)
    for path in learner:
        if shared["learned"] == "taught":
            save_learner(path, method["learner"], fitted)
        else:
            copy_whole(first, path)
