"""Certify a job's answers, and write them beside the user's rows."""

from pathlib import Path

from bureau.cascade.types import LEARNED
from bureau.files.errors import BureauError
from bureau.files.receipts import UsersFiles, receipt_of
from bureau.files.records import Record, copy_whole, read_record, read_records, write_records
from bureau.files.sheets.formats import content_digest, write_answered
from bureau.files.sheets.sheet import Sheet
from bureau.files.tables import write_table
from bureau.jobs.counts import COLUMNS, Pairs, count_labels, count_lines
from bureau.jobs.coverage import missed_labels
from bureau.jobs.holdout import record_test
from bureau.jobs.job import Job
from bureau.jobs.ledger import Ledger, read_events
from bureau.jobs.names import IN_MODULE, LEDGER, RESULTS, copy_name
from bureau.jobs.parsed import PARSED, handed_over, read_input
from bureau.jobs.promise import advice, promise_record
from bureau.jobs.results import Results
from bureau.jobs.rows import header_notes, text_column, unreadable_rows
from bureau.jobs.sample_bias import warnings
from bureau.jobs.summary import summarise
from bureau.jobs.verdicts import read_shards, results_of, settle
from bureau.jobs.written import keep_if_edited, read_written


def _write(job: Job, sheet: Sheet, added: int, verdicts: list[Record], folder: Path) -> list[str]:
    """Gives the summary's first line, and the notes on the files."""
    output, written = Path(job.output), read_written(folder)
    # A work folder from before `written.json` has the last output's digest in its receipt.
    last = None if written.digests else receipt_of(Path(job.work, RESULTS), "deliver_job")
    kept = keep_if_edited(output, [*written.digests, *(last.outputs.values() if last else [])])
    notes = write_answered(sheet, added, output, job.like_input)
    written.add(verdicts)
    written.digests = list(dict.fromkeys([*written.digests, digest := content_digest(output)]))
    written.save(folder)
    first = f"Wrote {len(verdicts):,} rows to {output}"
    if kept and content_digest(kept) == digest:
        kept.unlink()
    elif kept:
        first += f". The file there had been edited, and is kept as {kept.name}."
    return [first, *notes]


def _left_out(results: Results, fitted: list[Path]) -> Pairs:
    """The fitting rows of a random sample, if the learner gave all answers."""
    job, used = results.job, {each["model"] for each in results.answers.values()}
    if not (job.gold or job.sample) or results.tuning["learned"] != "answers" or used - {LEARNED}:
        return []
    answers = {each["id"]: job.answer_type.answer(each) for each in read_records(*fitted)}
    rows = [(n, row["id"]) for n, row in enumerate(results.rows) if row["role"] == "fits"]
    return [(answers[each], results.given[n]) for n, each in rows if each in answers]


def run(
    settings: Record,
    rows: Path,
    given: Path,
    tuning: Path,
    decisions: list[Path],
    answers: Path,
    summary: Path,
    events: list[Path],
    fitted: list[Path],
    tables: list[Path],
) -> UsersFiles:
    """`events` is the ledger as `read_job` found it, and `tables` the counts and the promise."""
    job, tuned, roles = Job(**settings["job"]), read_record(tuning), read_records(rows)
    sheet = handed_over(rows.with_name(PARSED), job, tuned["content"]) or read_input(job)
    if content_digest(Path(job.input)) != tuned["content"]:
        raise BureauError(f"{job.input}: changed during the run; run the same command again")
    results = results_of(job, tuned, roles, read_shards(decisions), read_records(given))
    ledger = Ledger(read_records(*events), tuned["file"]) if events else None
    acceptance, verdicts = settle(results, ledger, unreadable_rows(sheet, job.texts))
    found = summarise(job, tuned, acceptance, verdicts, settings["steps"])
    if job.gold and tuned["certifying"]:
        found["lines"] += warnings(roles, results.answers, text_column(sheet, job.texts))
    if job.answer_type.has_options:
        found["lines"] += missed_labels(job.answer_type, roles, verdicts)
    if ledger:
        live = Path(job.work, LEDGER)
        record_test(results, acceptance, Ledger(read_events(live), tuned["file"], live))
        counts = count_labels(results, ledger, verdicts, _left_out(results, fitted))
        found["lines"] += advice(results, ledger, acceptance) + count_lines(counts)
        found["counts"] = counts
        write_table(tables[0], counts, COLUMNS)
        write_records(tables[1], [promise_record(results, ledger, acceptance, found)])
    found["lines"] += header_notes(sheet, job.texts)
    del sheet.rows[len(verdicts) :]
    cells = map(list, zip(*map(job.answer_type.cells, verdicts), strict=True))
    columns = list(map(sheet.add_column, job.answer_type.columns(), cells))
    first, *notes = _write(job, sheet, len(columns), verdicts, summary.parent)
    found["lines"] = [first, *found["lines"], *notes]
    if IN_MODULE in settings:
        copy_whole(Path(job.output), summary.with_name(copy_name(job.output)))
    write_records(answers, verdicts)
    write_records(summary, [found | {"columns": columns, "acceptance": acceptance}])
    rows.with_name(PARSED).unlink(missing_ok=True)
    return UsersFiles({job.input: tuned["content"]}, {job.output: content_digest(Path(job.output))})
