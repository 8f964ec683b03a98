"""The report's screen for a labeller: the next batch first, and then every other row."""

from functools import partial
from pathlib import Path

from bureau.cascade.kinds.quoting import quotes_of
from bureau.files.records import Record
from bureau.jobs.batches import options_of
from bureau.jobs.ledger import AUDIT, Ledger
from bureau.jobs.promise import promise_lines
from bureau.jobs.results import Results
from bureau.jobs.rounds import Batch
from bureau.jobs.verdicts import settle
from bureau.report.page.assembly import page
from bureau.report.page.packing import pack
from bureau.report.page.parts import Cell, Section, Table, link
from bureau.report.story import Block, Chapter, Row, marked, shares_block

_PURPOSES = {
    "random": "These rows are random ones, to give the job a start.",
    "doubt": "The job learns most from these rows.",
    AUDIT: "These rows are drawn at random to audit the job, so its answers are hidden. "
    "One that you skip counts against the promise.",
    "review": "These rows are left for review.",
}


def _story(results: Results, text: str, verdict: Record) -> list[Chapter]:
    places = [(q["start"], q["end"]) for f in verdict["evidence"].values() for q in quotes_of(f)]
    blocks: list[Block] = [["source", "Text", marked(text, places)]]
    job = results.job
    blocks += [["line", "Question", job.question]] * bool(job.question)
    blocks += [["line", "Condition", condition] for condition in job.where]
    if verdict["confidence"] is not None and (shares := results.shares.get(verdict["id"])):
        blocks.append(shares_block("The likeliest labels", shares))
    return [["Row", "", blocks]]


def _section(
    results: Results, ledger: Ledger, acceptance: Record, batch: Batch, is_waiting: bool
) -> Section:
    section = Section("Labelling")
    section.headlines["labelled"] = Cell(f"{len(ledger.labels):,}", link(status="given"))
    if batch.ids:
        section.headlines["in this batch"] = Cell(f"{len(batch.ids):,}", link(batch="next"))
        section.headlines["probably left"] = Cell(f"{batch.left:,}" if batch.left else "?")
        section.notes = [_PURPOSES[batch.drawn]]
    elif is_waiting:
        section.verdict = "The job is running on your labels. This page goes on by itself."
    else:
        section.verdict, *section.notes = promise_lines(results.job, results.tuning, acceptance)
        section.notes.append("Nothing is left to ask, and the output is written. Ctrl-C stops.")
    return section


def render_labelling(
    results: Results, ledger: Ledger, texts: list[str], batch: Batch, is_waiting: bool, fault: str
) -> str:
    job, (acceptance, verdicts) = results.job, settle(results, ledger, {})
    # Any row may be the audit's next.
    is_blind = bool(ledger.audit) and acceptance["basis"] != "audited"
    places, rows = {identifier: place for place, identifier in enumerate(batch.ids)}, []
    for verdict in verdicts:
        if is_blind and verdict["status"] != "given":
            verdict = verdict | {"answer": None, "confidence": None, "evidence": {}}
        place = places.pop(verdict["id"], len(verdicts))
        facets = {"status": verdict["status"]} | (
            {"batch": "next"} if place < len(verdicts) else {}
        )
        facets |= {"label": verdict["answer"] or ""} if job.answer_type.has_options else {}
        text, name = texts[verdict["row"] - 1], results.rows[verdict["row"] - 1].get("name")
        names = (str(verdict["row"]), *filter(None, (name, verdict["id"])))
        story = partial(_story, results, text, verdict)
        shown = (verdict["answer"], verdict["confidence"])
        rows.append((place, Row(names, text, *shown, facets, story, verdict["id"] or "")))
    packed = pack([row for _, row in sorted(rows, key=lambda each: each[0])])
    review = {
        "isServed": True,
        "isWaiting": is_waiting and not fault,
        "options": options_of(results, ledger) if job.answer_type.has_options else [],
        "takesNewLabels": job.answer_type.has_named_labels,
        "isMulti": job.multi,
        "fields": job.field_types,
        "lists": job.lists,
        "open": {n: [row.task, row.answer] for n, row in enumerate(packed.rows) if row.task},
        "labels": list(ledger.labels.items()),
    }
    section = _section(results, ledger, acceptance, batch, is_waiting)
    if fault:
        section.verdict = f"Your labels are saved, but the job failed: {fault}"
    return page(f"Label: {Path(job.input).name}", [section], packed, review, Table("", []))
