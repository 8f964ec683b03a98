"""Decide the status of each row, and write the answers beside the user's rows."""

from pathlib import Path

from bureau.files.errors import counted
from bureau.files.receipts import UsersFiles
from bureau.files.records import Record, copy_whole, read_records, write_records
from bureau.files.sheets.formats import content_digest, write_answered, write_sheet
from bureau.files.sheets.sheet import Sheet
from bureau.files.tables import write_table
from bureau.jobs.certification.decide import Verdict, settle
from bureau.jobs.labels.store import Store
from bureau.jobs.names import IN_MODULE, copy_name, table_file
from bureau.jobs.output.counts import (
    COLUMNS,
    count_labels,
    count_lines,
    missed_labels,
    undercount_lines,
)
from bureau.jobs.output.deliverable import add_label_columns, deliver_summary, summary_parts
from bureau.jobs.output.overview import other_rows_in_words, promise_in_words
from bureau.jobs.output.promise import advice, next_step, promise_record
from bureau.jobs.output.summary import summarise
from bureau.jobs.output.table import add_answers
from bureau.jobs.output.written import keep_if_edited, read_written
from bureau.jobs.parsed import PARSED
from bureau.jobs.rows import header_notes, unreadable_rows
from bureau.jobs.spec import Job
from bureau.workflow.rules.audit_job import load_results


def write_output(job: Job, sheet: Sheet, added: int, verdicts: list[Verdict]) -> list[str]:
    """Write the output. Return the summary's first line, and the notes on the files."""
    output, written = Path(job.output), read_written(work := Path(job.work))
    kept = keep_if_edited(output, written.digests, beside := job.table_files())
    # The answers are saved first, so that after a crash none of them can pass for an edit.
    written.add(verdicts)
    written.save(work)
    notes = [x for name, path in beside.items() for x in write_sheet(sheet.tables.pop(name), path)]
    notes += [f"The rows of '{name}' are in {path.name}." for name, path in beside.items()]
    notes += write_answered(sheet, added, output, job.like_input)
    digests = list(map(content_digest, [output, *beside.values()]))
    written.digests = list(dict.fromkeys([*written.digests, *digests]))
    written.save(work)
    first = f"Wrote {counted(len(verdicts), 'row')} to {output}"
    copies = [kept, *(table_file(kept, name) for name in beside)] if kept else []
    if kept and all(content_digest(x) in digests for x in copies if x.exists()):
        for path in copies:
            path.unlink(missing_ok=True)
    elif kept:
        first += f". The file there had been edited, and is kept as {kept.name}."
    return [first, *notes]


def run(
    settings: Record,
    rows: Path,
    given: Path,
    tuning: Path,
    decisions: list[Path],
    events: Path,
    fitted: list[Path],
    answers: Path,
    summary: Path,
    tables: list[Path],
) -> UsersFiles:
    """Write all of a job's results. `events` is the copy of the store, and `tables` are the counts
    and the promise.
    """
    job = Job(**settings["job"])
    results, sheet = load_results(job, rows, given, tuning, decisions, fitted)
    store = Store(job, read_records(events))
    outcome = settle(results, store, unreadable_rows(sheet, job.texts))
    is_withheld = any(each["event"] == "withheld" for each in store.events[-1:])
    found = summarise(results, store, outcome, settings["steps"], is_withheld)
    counts, unreached = count_labels(results, store, outcome)
    found |= {"counts": counts} | summary_parts(results, sheet, outcome.verdicts)
    found["in_words"] = {
        "promise": promise_in_words(results, outcome),
        "other_rows": other_rows_in_words(results, store, outcome),
    }
    found["lines"] += missed_labels(results, outcome) + advice(results, store, outcome)
    found["lines"] += count_lines(counts) + undercount_lines(results, store, unreached)
    found["lines"] += header_notes(sheet, job.texts)
    del sheet.rows[len(outcome.verdicts) :]
    columns, added = add_answers(job, sheet, outcome.verdicts)
    labels = list(
        dict.fromkeys([*results.plan["shared"]["options"], *(x["label"] for x in counts)])
    )
    found["label_columns"] = add_label_columns(job, sheet, outcome.verdicts, labels * job.wide)
    added += len(found["label_columns"])
    first, *notes = write_output(job, sheet, added, outcome.verdicts)
    if said := deliver_summary(job, found):
        first = f"{first.removesuffix('.')}. {said}"
    found["lines"] = [first, *found["lines"], *notes, *next_step(results, outcome)]
    if IN_MODULE in settings:
        copy_whole(Path(job.output), summary.with_name(copy_name(job.output)))
    write_table(tables[0], counts, COLUMNS)
    write_records(tables[1], [promise_record(results, store, outcome)])
    write_records(answers, outcome.verdicts)
    write_records(summary, [found | {"columns": columns}])
    rows.with_name(PARSED).unlink(missing_ok=True)
    outputs = [job.output, job.summary, *map(str, job.table_files().values())]
    written = {each: content_digest(Path(each)) for each in outputs if each}
    return UsersFiles({job.input: results.plan["content"]}, dict(written))
