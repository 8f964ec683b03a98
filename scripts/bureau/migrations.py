"""Every upgrade of stored data, and nothing else.

A ledger of format 1 is upgraded as it is read, and is never rewritten. What earlier releases kept
under `results/`, and could not make again, is moved into the label store before the next run.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from bureau.files.errors import BureauError
from bureau.files.receipts import receipt_of
from bureau.files.records import Record, digest, read_record, read_records
from bureau.files.sheets.formats import read_sheet
from bureau.files.sheets.sheet import as_text
from bureau.jobs.certification.sequential import claims_of
from bureau.jobs.names import RESULTS
from bureau.jobs.rows import text_ids
from bureau.jobs.spec import Job

# Only releases up to c0e07c2 wrote this file, so it shows that a work folder is one of theirs.
_LABELLED = f"{RESULTS}/tasks/job/labelled.jsonl"
_BLANK_DRAW = "it was drawn for the sample, and has no label"
_SOURCE = "an earlier release"


def upgraded_ledger(events: list[Record]) -> list[Record]:
    """Return the events with those of format 1 in today's format."""
    old = [each for each in events if each["format"] == 1]
    try:
        return [*_LedgerOne(old).events, *(each for each in events if each["format"] != 1)]
    except (KeyError, TypeError):
        raise BureauError(
            "the job's ledger.jsonl is damaged: an event of format 1 is incomplete"
        ) from None


class _LedgerOne:
    """Format 1 had one label for each text, and held only a digest of an audit's predictions."""

    def __init__(self, events: list[Record]) -> None:
        self.events: list[Record] = []
        begun = {each.get("file"): each for each in events if each["event"] == "begin"}
        self._labels: dict[str, Record] = {}
        self._frozen: dict[str, Record] = {}
        self._audit, self._has_passed = "", False
        for number, event in enumerate(events):
            self._begun = begun.get(event.get("file"), {})
            stamp = {"question": digest(self._begun.get("question"))[:12], "time": event["time"]}
            self.events += [stamp | each for each in self._upgraded(f"old-{number}", event)]

    def _upgraded(self, name: str, event: Record) -> list[Record]:
        kind = event["event"]
        if kind in ("label", "skip"):
            return [self._label(event)]
        if kind == "undo":
            if earlier := self._frozen.get(event["id"]):
                return [earlier]
            self._labels.pop(event["id"], None)
            return [{"event": "withdraw", "id": event["id"], "slot": ["batch", _SOURCE, "", 0]}]
        if kind == "batch":
            audit = self._audit if event["drawn"] == "audit" else ""
            in_rounds = not self._has_passed
            return [event | {"batch": name, "audit": audit, "in_rounds": in_rounds}]
        if kind == "file":
            return [event]
        record: Record = {
            "event": "audit",
            "id": name,
            "key": name,
            "claims": [],
            "risk": event.get("risk"),
        }
        if kind == "audit":
            self._audit, self._has_passed, self._frozen = name, False, dict(self._labels)
            kept = {key: event[key] for key in ("answers", "seed", "shares_wrong")}
            return [record | kept | {"kind": "sequential", "before": list(self._labels)}]
        if kind == "test":
            self._has_passed = event["passed"]
            return [] if event["passed"] else [record | {"kind": "column", "outcome": "failed"}]
        if kind == "begin" or not (audit := self._audit):
            self._has_passed &= kind == "begin"
            return []
        if kind == "pass":
            self._has_passed = True
            return [{"event": "outcome", "audit": audit, "outcome": "passed"}]
        self._audit, self._has_passed, self._frozen = "", False, {}
        outcome = "failed" if event["risk"] else "dropped"
        return [{"event": "outcome", "audit": audit, "outcome": outcome}]

    def _label(self, event: Record) -> Record:
        label, named = event.get("label"), self._begun.get("labels", [])
        parts = label.split("; ") if isinstance(label, str) else []
        self._labels[event["id"]] = upgraded = {
            **{key: event[key] for key in ("id", "text", "drawn")},
            "event": "label",
            "label": label,
            "origin": "batch",
            "source": _SOURCE,
            "audit": self._audit if event["role"] == "certifies" else "",
            "predicted": None if event["drawn"] == "chosen" else event.get("predicted"),
            "frozen": event.get("predicted"),
            "in_rounds": event["role"] != "given",
            "named": [each for each in (label, *parts) if each in named],
        }
        return upgraded


def earlier_written(work: Path) -> Record:
    """Return what an earlier release knew of its outputs, in the format of `written.json`."""
    folder = work / RESULTS / "job"
    if (folder / "written.json").exists():
        written: Record = read_record(folder / "written.json")
        return written
    if not (work / _LABELLED).exists() or not (folder / "answers.jsonl").exists():
        return {}
    receipt, kept = receipt_of(work / RESULTS, "deliver_job"), ("answer", "status", "confidence")
    rows = (each for each in read_records(folder / "answers.jsonl") if each["id"])
    answers = {row["id"]: [{key: row[key] for key in kept}] for row in rows}
    return {"digests": list(receipt.outputs.values()) if receipt else [], "answers": answers}


def earlier_examples(work: Path) -> list[Record] | None:
    """Return every text and label of a work folder that no later release has run in."""
    return read_records(work / _LABELLED) if (work / _LABELLED).exists() else None


def _last_answers(job: Job) -> list[Record]:
    """Return the rows of the last run, from its output if the results were deleted."""
    if (path := Path(job.work, RESULTS, "job", "answers.jsonl")).exists():
        return read_records(path)
    if job.fields or not Path(job.output).exists():
        return []
    sheet = read_sheet(Path(job.output), "confidence")
    names = [
        f"bureau_{x}" if sheet.matching(f"bureau_{x}") else x
        for x in ("answer", "status", "confidence")
    ]
    cells = zip(text_ids(job, sheet, job.texts), *map(sheet.column, names), strict=True)
    return [
        {"id": identifier, "answer": as_text(answer), "status": status, "eligible": bool(answer)}
        | {"confidence": float(as_text(confidence).replace(",", ".") or 0)}
        for identifier, answer, status, confidence in cells
    ]


def _with_predictions(job: Job, audit: Record, events: list[Record], ran: Job) -> list[Record]:
    """Return the audit with its frozen predictions, if those of the last run give its digest."""
    labels = [x for x in events if x["event"] == "label" and x["id"] not in audit["before"]]
    later = {each["id"]: each["frozen"]["answer"] for each in labels if each.get("frozen")}
    rows, answers, trained = dict[str, Record](), [], []
    for row in _last_answers(job):
        is_open = row["status"] != "given" and row["id"] not in audit["before"]
        is_drawable = row.get("eligible") or row.get("reason") == _BLANK_DRAW
        if row["id"] in later or (is_open and is_drawable):
            rows[row["id"]] = row | {"answer": later.get(row["id"], row["answer"])}
            answers.append([row["id"], rows[row["id"]]["answer"]])
        elif row["status"] == "given":
            trained.append(row["answer"])
    answers.sort(key=lambda each: each[0])
    counts = Counter(identifier for identifier, _ in answers)
    frozen = {
        i: [
            counts[i],
            x["answer"],
            x["confidence"] or 0,
            x.get("model") or "learned",
            x.get("evidence", {}),
        ]
        for i, x in rows.items()
    }
    found = job.answer_type.label_counts(trained)
    for claims in map(claims_of, (job, ran)):
        if digest([answers, [each.to_record() for each in claims]]) == audit["answers"]:
            outcomes = [x for x in events if x["event"] == "outcome" and x["audit"] == audit["id"]]
            upgraded = {
                key: value for key, value in audit.items() if key not in ("answers", "before")
            }
            return [
                upgraded
                | {
                    "rows": frozen,
                    "claims": [[each.share, each.label] for each in claims],
                    "found": [found[each.label or ""] for each in claims],
                    "outcome": outcomes[-1]["outcome"] if outcomes else "",
                    "named": list(job.labels),
                    "options": list(job.labels),
                }
            ]
    return []


def _labels_of_last_run(job: Job, ran: Job, events: list[Record]) -> list[Record]:
    """Return the labels of files that `bureau run` was given for its last run alone."""
    folder, roles = Path(job.work, RESULTS, "tasks", "job"), set[str]()
    roles |= set() if job.corrections else {"corrected"}
    roles |= set() if job.gold or job.sample else {"fits", "certifies"}
    if ran.question_key != job.question_key or not (folder / "given.jsonl").exists():
        return []
    rows, known = read_records(folder / "rows.jsonl"), {each.get("id") for each in events}
    source = {"origin": "correction", "source": _SOURCE, "columns": ran.texts}
    return [
        {"event": "label", "id": row["id"], "label": each["gold"]} | source
        for each in read_records(folder / "given.jsonl")
        if each["row"] < len(rows) and (row := rows[each["row"]])["role"] in roles
        if row["id"] not in known
    ]


def events_of_results(job: Job, events: list[Record]) -> list[Record]:
    """Return the events that hold what an earlier release kept under `results/`."""
    work, found = Path(job.work), list[Record]()
    receipt = receipt_of(work / RESULTS, "deliver_job")
    ran = Job(**receipt.arguments["settings"]["job"]) if receipt else job
    audits = {each["id"]: each for each in events if each["event"] == "audit"}
    for audit in list(audits.values())[-1:]:
        found += _with_predictions(job, audit, events, ran) if "answers" in audit else []
    if not (work / _LABELLED).exists():
        return found
    found += _labels_of_last_run(job, ran, events)
    population, summary = (
        work / RESULTS / x for x in ("tasks/job/population.json", "job/summary.json")
    )
    if population.exists():
        rows = Counter(read_record(population)["rows"])
        found.append({"event": "population", "columns": ran.texts, "rows": rows})
    # 355bffd had no ledger, and so only its summary knows of a test that failed.
    if (
        not events
        and summary.exists()
        and read_record(summary)["acceptance"]["basis"] == "not shown"
    ):
        failed = {"id": "old", "key": "old", "kind": "column", "claims": [], "outcome": "failed"}
        found.append({"event": "audit", "risk": 0.04} | failed)
    return found


def _earlier_xml_lines(element: Element, parents: list[str]) -> Iterator[str]:
    tags = [*parents, element.tag.rpartition("}")[2]][-3:]
    for name, value in element.attrib.items():
        yield f"{' '.join(tags)} {name.rpartition('}')[2]}: {value}"
    if text := (element.text or "").strip():
        yield f"{' '.join(tags)}: {text}"
    for child in element:
        yield from _earlier_xml_lines(child, tags)
        if tail := (child.tail or "").strip():
            yield tail


def earlier_text(path: Path) -> str:
    """Return the text that earlier releases read from a PDF or an XML file, as ids go by it."""
    with suppress(Exception):  # They read no text from a file on which the parser failed.
        if path.suffix.lower() == ".xml":
            return "\n".join(_earlier_xml_lines(fromstring(path.read_bytes()), []))
        if path.suffix.lower() == ".pdf":
            # Late: these are slow to import.
            from pypdf import PdfReader

            from bureau.files.documents.pdf import filled_fields

            logging.getLogger("pypdf").setLevel(logging.CRITICAL)
            pages = PdfReader(path).pages
            lines = (x for p in pages for x in (p.extract_text(), *dict.fromkeys(filled_fields(p))))
            return "\n".join(lines).encode(errors="replace").decode()
    return ""


def finish_upgrade(work: Path) -> None:
    """Remove the files whose content is now kept outside `results/`."""
    for name in (_LABELLED, f"{RESULTS}/tasks/job/population.json", f"{RESULTS}/job/written.json"):
        (work / name).unlink(missing_ok=True)
