"""Choose a job's tiers and hand-overs, from the fitting rows alone."""

from pathlib import Path

from bureau.files.records import Record, read_record, read_records, write_records
from bureau.jobs.job import Job
from bureau.jobs.tuning import tune


def run(
    settings: Record, brief: Path, gold: Path, learned: list[Path], tried: list[Path], tuning: Path
) -> None:
    tiers = {path.parents[1].name: read_records(path) for path in tried}
    inputs = (read_record(brief), read_records(gold), read_records(*learned))
    write_records(tuning, [tune(Job(**settings["job"]), *inputs, tiers)])
