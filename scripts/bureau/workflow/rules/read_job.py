"""Part a user's file into shards of tasks, the rows that fit, and labels that no step reads."""

from collections import Counter
from pathlib import Path

from bureau.files.receipts import UsersFiles
from bureau.files.records import Record, read_record, write_records
from bureau.jobs.intake import take_in
from bureau.jobs.job import Job
from bureau.jobs.names import JOB, POPULATION, RESULTS, WRITTEN
from bureau.jobs.parsed import PARSED, hand_over, handed_over
from bureau.jobs.written import read_written
from bureau.workflow.rules.split_tasks import write_shards


def run(
    settings: Record,
    shards: list[Path],
    rows: Path,
    given: Path,
    brief: Path,
    fitting: Path,
    gold: Path,
    labelled: Path,
    events: Path,
) -> UsersFiles:
    # No declared output: it must outlive a rerun.
    memory = rows.with_name(POPULATION)
    before = Counter[str](read_record(memory)["rows"]) if memory.exists() else None
    job = Job(**settings["job"])
    # The last run's answers are about to be deleted, and an edited output is held against them.
    folder = Path(job.work, RESULTS, JOB)
    if not (folder / WRITTEN).exists() and (written := read_written(folder)).answers:
        written.save(folder)
    parsed = handed_over(rows.with_name(PARSED), job, settings["content"][0])
    intake = take_in(job, bool(settings["models"]), before, parsed)
    if not parsed:
        hand_over(rows.with_name(PARSED), job, settings["content"][0], intake.sheet)
    write_shards(shards, intake.tasks)
    write_records(rows, intake.rows)
    write_records(given, intake.given)
    write_records(brief, [intake.brief | {"content": settings["content"][0]}])
    write_records(fitting, intake.fitting_tasks)
    write_records(gold, intake.fitting_gold)
    write_records(labelled, intake.labelled)
    write_records(events, intake.events)
    if intake.population:
        write_records(memory, [{"rows": intake.population}])
    return UsersFiles(dict(zip(map(str, job.sources()), settings["content"], strict=True)))
