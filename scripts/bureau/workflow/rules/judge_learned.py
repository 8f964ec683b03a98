"""Write the learned tier's decision on each task of a shard."""

from pathlib import Path

from bureau.files.records import Record, read_record, read_records, write_records


def run(
    brief: Path,
    fitting: Path,
    known: Path,
    gold: Path,
    fitted: Path,
    tasks: Path,
    vectors: Path,
    decisions: Path,
) -> None:
    judged: list[Record] = []
    if (shared := read_record(brief))["learned"] != "none":
        # Late: scikit-learn is slow to import.
        from bureau.jobs.first_tier import empty_decision, first_tier

        settings, asked, embedded = (
            read_record(fitted)["settings"],
            *map(read_records, (tasks, vectors)),
        )
        waiting = {
            each["id"] for each in (asked if settings is None else embedded) if "vector" not in each
        }
        if ready := [task for task in asked if task["id"] not in waiting]:
            # Fitting again takes seconds, and spares a stored format for the model.
            tier = first_tier(shared, *map(read_records, (fitting, known, gold)))
            tier.fit(settings)
            judged = tier.judge(ready, [each for each in embedded if "vector" in each])
        judged += [
            empty_decision(t, "pending", "not embedded yet") for t in asked if t["id"] in waiting
        ]
    write_records(decisions, judged)
