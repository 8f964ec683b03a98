"""The report's screen for a labeller: the next batch first, and then every other row."""

from functools import partial
from pathlib import Path

from bureau.cascade.kinds.quoting import quotes_of
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.decide import Outcome, Verdict, settle
from bureau.jobs.labels.importers.batches import options_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.batches import AUDIT, CONFLICT, DROPPED, Batch
from bureau.jobs.learning.recheck import RECHECK
from bureau.jobs.learning.results import Results
from bureau.jobs.output.outlook import forecast_lines, screening_lines
from bureau.jobs.output.promise import promise_lines
from bureau.report.page.assembly import page
from bureau.report.page.packing import pack
from bureau.report.page.parts import Cell, Section, Table, link
from bureau.report.story import Block, Chapter, Row, marked, shares_block, value_block

_PURPOSES = {
    "random": "These rows are random ones, to give the job a start.",
    "doubt": "The job learns most from these rows.",
    AUDIT: "These rows are drawn at random to audit the job, so its answers are hidden. "
    "One that you skip counts against the promise.",
    CONFLICT: "These rows have labels that conflict. The label that you give decides.",
    DROPPED: "The label of these rows was dropped, so they need another.",
    RECHECK: "These rows are labelled, and worth a second look. Give the same label, or another.",
    "review": "These rows are left for review.",
}


def _story(results: Results, store: Store, text: str, verdict: Verdict) -> list[Chapter]:
    places = [(q["start"], q["end"]) for f in verdict["evidence"].values() for q in quotes_of(f)]
    blocks: list[Block] = [["source", "Text", marked(text, places)]]
    job = results.job
    blocks += [["line", "Question", job.question]] * bool(job.question)
    blocks += [["line", "Condition", condition] for condition in job.where]
    for each in store.settled.conflicts.get(verdict["id"] or "", []):
        blocks.append(
            value_block(
                f"Label from {each.annotator or Path(each.source).name or 'the browser'}",
                each.label,
            )
        )
    if verdict["confidence"] is not None and (shares := results.prediction(verdict["id"]).shares):
        blocks.append(shares_block("The likeliest labels", shares))
    return [["Row", "", blocks]]


def _section(
    results: Results, store: Store, outcome: Outcome, batch: Batch, is_waiting: bool
) -> Section:
    section = Section("Labelling")
    section.headlines["labelled"] = Cell(f"{len(_own_labels(store)):,}", link(status="given"))
    if batch.ids:
        section.headlines["in this batch"] = Cell(f"{len(batch.ids):,}", link(batch="next"))
        section.headlines["probably left"] = Cell(f"{batch.left:,}" if batch.left else "?")
        section.notes = [_PURPOSES[batch.drawn], *forecast_lines(results, store, outcome, batch)]
    elif is_waiting:
        section.verdict = "The job is running on your labels. This page goes on by itself."
    else:
        section.verdict, *section.notes = promise_lines(results, store, outcome)
        section.notes.append("Nothing is left to ask, and the output is written. Ctrl-C stops.")
    section.notes += screening_lines(results, store)
    return section


def _own_labels(store: Store) -> dict[str, Gold | None]:
    """Return the labels and skips from `bureau label` that stand, which the page can undo."""
    ids = dict.fromkeys(each.id for each in store.history if not each.is_from_file)
    return {
        i: store.settled.labels.get(i)
        for i in ids
        if i in store.settled and i not in store.settled.conflicts
    }


def render_labelling(
    results: Results, store: Store, batch: Batch, is_waiting: bool, fault: str
) -> str:
    job, outcome, texts = results.job, settle(results, store), results.texts
    verdicts, is_blind = outcome.verdicts, batch.drawn == AUDIT  # Any row may be the audit's next.
    places, rows = {identifier: place for place, identifier in enumerate(batch.ids)}, []
    for verdict in verdicts:
        if is_blind and verdict["status"] != "given":
            verdict = {**verdict, "answer": None, "confidence": None, "evidence": {}}
        place = places.pop(verdict["id"] or "", len(verdicts))
        facets: dict[str, str] = {"status": verdict["status"]}
        facets |= {"batch": "next"} if place < len(verdicts) else {}
        facets |= {"label": str(verdict["answer"] or "")} if job.answer_type.has_options else {}
        text, name = texts[verdict["row"] - 1], results.rows[verdict["row"] - 1].get("name")
        names = (str(verdict["row"]), *filter(None, (name, verdict["id"])))
        story = partial(_story, results, store, text, verdict)
        shown = (verdict["answer"], verdict["confidence"])
        rows.append((place, Row(names, text, *shown, facets, story, verdict["id"] or "")))
    packed = pack([row for _, row in sorted(rows, key=lambda each: each[0])])
    review = {
        "isServed": True,
        "isWaiting": is_waiting and not fault,
        "options": options_of(results, store) if job.answer_type.has_options else [],
        "takesNewLabels": job.answer_type.has_named_labels,
        "isMulti": job.multi,
        "fields": job.field_types,
        "lists": job.lists,
        "open": {n: [row.task, row.answer] for n, row in enumerate(packed.rows) if row.task},
        "labels": [each for each in _own_labels(store).items() if each[0] not in batch.ids],
    }
    section = _section(results, store, outcome, batch, is_waiting)
    if fault:
        section.verdict = f"Your labels are saved, but the job failed: {fault}"
    return page(f"Label: {Path(job.input).name}", [section], packed, review, Table("", []))
