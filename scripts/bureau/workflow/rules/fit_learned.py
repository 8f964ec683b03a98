"""Choose the learned tier's settings, and the fitting tasks on which to try language models."""

from pathlib import Path

from bureau.files.records import Record, read_record, read_records, write_records
from bureau.jobs.job import Job
from bureau.jobs.tuning import trial_tasks


def run(
    settings: Record,
    brief: Path,
    tasks: Path,
    vectors: Path,
    gold: Path,
    fitted: Path,
    decisions: Path,
    trial: Path,
) -> None:
    shared, fitting, labels = read_record(brief), read_records(tasks), read_records(gold)
    embedded = read_records(vectors)
    is_ready = all("vector" in each for each in embedded)
    chosen, judged = None, []
    if shared["learned"] != "none" and is_ready:
        from bureau.jobs.first_tier import first_tier  # Late: scikit-learn is slow to import.

        tier = first_tier(shared, fitting, embedded, labels)
        tier.fit(chosen := tier.choose())
        known = {record["id"] for record in labels}
        others = [[each for each in its if each["id"] not in known] for its in (fitting, embedded)]
        judged = tier.judge_fitting() + tier.judge(*others)
    tried = trial_tasks(Job(**settings["job"]), shared, fitting, labels, judged) if is_ready else []
    write_records(fitted, [{"settings": chosen}])
    write_records(decisions, judged)
    write_records(trial, tried)
