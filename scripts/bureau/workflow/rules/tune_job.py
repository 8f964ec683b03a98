"""Choose a job's models, and when a row is passed to the next, from the training rows alone."""

from pathlib import Path

from bureau.files.records import Record, read_record, read_records, write_records
from bureau.jobs.learning import teaching
from bureau.jobs.learning.tuning import tune
from bureau.jobs.spec import Job
from bureau.workflow.rules.fit_learner import by_step


def run(
    settings: Record,
    brief: Path,
    gold: Path,
    learned: list[Path],
    tried: list[Path],
    lessons: list[Path],
    tuning: Path,
) -> None:
    """Write the tuning. `lessons` are the decisions of the rounds after the first trial."""
    job, shared, first = Job(**settings["job"]), read_record(brief), read_records(*learned)
    if shared["learned"] == "taught":
        tuned = shared | teaching.tuning_of(job, shared, first, by_step(tried), by_step(lessons))
    else:
        tuned = tune(job, shared, read_records(gold), first, by_step(tried))
    write_records(tuning, [tuned])
