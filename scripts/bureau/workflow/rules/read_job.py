"""Import a job's labels, and split its file into shards of tasks and a training set."""

from pathlib import Path

from bureau.files.modes import mask_like
from bureau.files.receipts import UsersFiles
from bureau.files.records import Record, write_records
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.store import Store
from bureau.jobs.parsed import PARSED, hand_over, handed_over
from bureau.jobs.spec import Job
from bureau.workflow.rules.split_tasks import write_shards
from bureau.workflow.work_folder import protect


def run(
    settings: Record,
    shards: list[Path],
    rows: Path,
    given: Path,
    brief: Path,
    fitting: Path,
    gold: Path,
) -> UsersFiles:
    job, content = Job(**settings["job"]), settings["content"][0]
    # In a module, the input may not have existed when the run began.
    protect(job)
    mask_like(Path(job.work))
    parsed = handed_over(rows.with_name(PARSED), job, content)
    inputs = load_inputs(Store.open(job, by_run=True), bool(settings["models"]), parsed)
    if not parsed:
        hand_over(rows.with_name(PARSED), job, content, inputs.sheet)
    write_shards(shards, inputs.tasks)
    write_records(rows, inputs.rows)
    write_records(given, inputs.gold)
    write_records(brief, [inputs.plan | {"content": content}])
    write_records(fitting, inputs.training_tasks)
    write_records(gold, inputs.training_gold)
    return UsersFiles(dict(zip(map(str, job.sources()), settings["content"], strict=True)))
