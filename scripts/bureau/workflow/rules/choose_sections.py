"""Use the job's embedder to choose the sections of each long text that a step will read."""

from pathlib import Path

from bureau.cascade import relevance
from bureau.cascade.step import tuned
from bureau.cascade.types import Step
from bureau.files.records import Record, read_record, read_records, write_records
from bureau.workflow.rules.generate_replies import answer


def run(
    step: Step,
    tasks: Path,
    tuning: list[Path],
    before: list[Path],
    embedder: Path,
    settings: Record,
    sections: Path,
) -> None:
    step, asked = tuned(step, read_records(tasks), read_records(*tuning))
    earlier = read_records(*before)
    if not (requests := relevance.ask(step, asked, earlier)):
        return write_records(sections, [])
    found = zip(requests, answer(requests, read_record(embedder), [], settings), strict=True)
    replies = {(request.id, request.part): reply for request, reply in found}
    return write_records(sections, relevance.notes(step, asked, earlier, replies))
