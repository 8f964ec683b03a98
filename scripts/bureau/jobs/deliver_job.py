"""Certify a job's answers, and write them beside the user's rows."""

from pathlib import Path

from bureau.errors import BureauError
from bureau.files.records import Record, read_record, read_records, write_records
from bureau.sheets.formats import content_digest, write_sheet
from bureau.userjobs.intake import read_input
from bureau.userjobs.job import Job
from bureau.userjobs.likeness import differences
from bureau.userjobs.output import add_answers
from bureau.userjobs.rows import text_column
from bureau.userjobs.summary import summarise
from bureau.userjobs.verdicts import choose_threshold, conclude, row_verdicts


def run(
    settings: Record,
    rows: Path,
    given: Path,
    tuning: Path,
    decisions: list[Path],
    answers: Path,
    summary: Path,
) -> None:
    job, tuned, roles = Job(**settings["job"]), read_record(tuning), read_records(rows)
    sheet = read_input(job)
    if content_digest(Path(job.input)) != tuned["content"]:
        raise BureauError(f"{job.input}: changed during the run; run the same command again")
    labels = {record["row"]: record["gold"] for record in read_records(given)}
    concluded = conclude(job, tuned, read_records(*decisions))
    acceptance = choose_threshold(job, tuned, roles, concluded, labels)
    verdicts = row_verdicts(roles, concluded, labels, acceptance, sheet.unreadable)
    found = summarise(job, tuned, acceptance, verdicts, settings["steps"])
    if job.gold and tuned["certifying"]:
        found["lines"] += _warnings(roles, concluded, text_column(sheet, job.text))
    columns = add_answers(job, sheet, verdicts)
    found["lines"] += sheet.notes + write_sheet(sheet, Path(job.output))
    found["lines"].insert(0, f"Wrote {len(verdicts):,} rows to {job.output}")
    write_records(answers, verdicts)
    write_records(summary, [found | {"columns": columns, "acceptance": acceptance}])


def _warnings(rows: list[Record], answers: dict[str, Record], texts: list[str]) -> list[str]:
    groups: dict[str, list[Record]] = {"certifies": [], "": []}
    for number, row in enumerate(rows):
        if row["id"] and row["role"] in groups and (answer := answers[row["id"]])["eligible"]:
            label = answer["answer"] if isinstance(answer["answer"], str) else ""
            measures = {"number": number, "length": len(texts[number]), "label": label}
            groups[row["role"]].append(measures | {"confidence": answer["confidence"]})
    unlike = "; ".join(differences(*groups.values()))
    warning = (
        f"Warning: the labelled rows look unlike the rest ({unlike}). If they were not drawn at "
        "random, no promise holds; `bureau sample` draws some."
    )
    return [warning] if unlike else []
