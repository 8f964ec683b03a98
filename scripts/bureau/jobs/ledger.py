"""A job's ledger: each label that a person gave, how its row was drawn, and each test of a promise.

It is only appended to, one event on each line. Everything else is worked out from the events.
docs/formats.md lists them.
"""

import fcntl
import json
import os
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.receipts import now
from bureau.files.records import Record, digest
from bureau.jobs.answer_types import Gold
from bureau.jobs.job import Job
from bureau.jobs.roles import RISK

FORMAT = 1
AUDIT = "audit"  # An event, and a way of drawing rows.
_OF_LABELS = ("label", "skip", "undo")
_IDLE = ("batch", "file")  # They change no run.
_EVENTS = (*_OF_LABELS, "begin", "batch", "file", AUDIT, "pass", "close", "test")


def question_of(job: Job) -> list[object]:
    """A label holds only while this stays the same."""
    shape = ["multi"] * job.multi + job.lists
    return [job.command, job.question, job.where, job.field_types, *shape]


def read_events(path: Path) -> list[Record]:
    """A last line with no end was cut by a crash before it was confirmed, and does not count."""
    events = []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1] if path.exists() else [], 1):
        try:
            version = (event := json.loads(line)).pop("format")
            if version != FORMAT:
                raise BureauError(f"{path}, line {number}: format {version} needs a newer Bureau")
            _EVENTS.index(event["event"])
        except (ValueError, KeyError, AttributeError, TypeError, RecursionError):
            raise BureauError(f"{path}, line {number}: damaged; mend or delete that line") from None
        events.append(event)
    return events


def append_events(path: Path, events: list[Record]) -> None:
    """They are on the disk when this returns."""
    lines = "".join(json.dumps(each | {"format": FORMAT}) + "\n" for each in events)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n":
            file.truncate(path.read_bytes().rfind(b"\n") + 1)
        file.write(lines.encode())
        file.flush()
        os.fsync(file.fileno())


def ledger_digest(path: Path) -> str:
    """Of the events that can change what a run does."""
    kept = [e for e in read_events(path) if e["event"] not in _IDLE and not e.get("passed")]
    return digest(kept) if kept else ""


def _labels_used(job: Job, events: list[Record]) -> list[str]:
    labels_in = job.answer_type.labels_in
    return [x for event in events if event["event"] == "label" for x in labels_in(event["label"])]


def with_added_labels(job: Job, events: list[Record]) -> dict[str, str]:
    """The job's `labels`, if it names any, and those that a labeller added."""
    added = _labels_used(job, events) if job.labels else []
    return job.labels | {label: "" for label in added if label not in job.labels}


def require_same_question(path: Path, events: list[Record], job: Job) -> None:
    used = _labels_used(job, events)
    files = {event["file"] for event in events if event["event"] == "label"}
    for event in events:
        if event["event"] != "begin" or event["file"] not in files:
            continue
        dropped = [each for each in event["labels"] if each in used and each not in job.labels]
        if event["question"] != question_of(job) or (job.labels and dropped):
            cause = f"the label {dropped[0]!r}" if dropped else "another question"
            raise BureauError(
                f"{path}: holds your labels for {cause}; put that back, or name another output"
            )


class Ledger:
    """The state that the events give for one file.

    A label holds for its text in any file. A test holds only for the rows that it was made on.
    """

    def __init__(self, events: list[Record], file: str, path: Path | None = None) -> None:
        """`file` is a digest of the question and the rows. With no `path`, nothing is saved."""
        self.events, self._file, self._path = list[Record](), file, path
        self.labels: dict[str, Gold | None] = {}  # By task, the latest last. None is a skip.
        # For each row that was not drawn at random: what the job said before it had the label.
        self.predictions: dict[str, Record | None] = {}
        self.texts: dict[str, str] = {}
        self.frozen: dict[str, Gold | None] | None = None  # The labels when the job was frozen.
        self.audit: Record = {}  # The event that opened the one in force.
        self.audited: set[str] = set()  # Its rows that have been answered.
        self.has_passed = self.has_begun = self._has_rounds = False
        self.batch: Record = {"ids": []}  # The latest.
        self.drawn: dict[str, str] = {}
        self.failures: list[Record] = []  # Tests and audits, each with its `risk`.
        for event in events:
            self._apply(event)

    def _apply(self, event: Record) -> None:
        self.events.append(event)
        kind = event["event"]
        if kind in _OF_LABELS:
            self._apply_label(event)
            self._has_rounds |= event["file"] == self._file
        elif kind == "file" or event["file"] != self._file:
            return
        elif kind == "begin":
            self.has_begun = True
        elif kind == "batch":
            self.batch = event
            self.drawn |= dict.fromkeys(event["ids"], event["drawn"])
        elif kind == AUDIT:
            self.frozen, self.audit = dict(self.labels), event
        elif kind == "pass":
            self.has_passed = True
        elif kind == "test" and event["passed"]:
            self.frozen = {} if self.frozen is None else self.frozen
        else:
            self.failures += [event] if event["risk"] else []
            self.frozen, self.audit, self.audited, self.has_passed = None, {}, set(), False
            self.drawn = {}
            self._has_rounds |= kind == "close"

    def _apply_label(self, event: Record) -> None:
        identifier = event["id"]
        self.labels.pop(identifier, None)
        self.audited.discard(identifier)
        if event["event"] != "undo":
            self.labels[identifier], self.texts[identifier] = event.get("label"), event["text"]
            if event["drawn"] != "random":
                # A person picks out the rows that look wrong, so those measure nothing.
                predicted = None if event["drawn"] == "chosen" else event.get("predicted")
                self.predictions.setdefault(identifier, predicted)
            self.audited |= {identifier} if event["role"] == "certifies" and self.audit else set()
        elif identifier in (frozen := self.frozen or {}):
            self.labels[identifier] = frozen[identifier]

    def add(self, *events: Record) -> None:
        stamped = [each | {"file": self._file, "time": now()} for each in events]
        if self._path:
            append_events(self._path, stamped)
        for event in stamped:
            self._apply(event)

    def label_event(
        self,
        identifier: str,
        row: int,
        text: str,
        label: Gold | None,
        predicted: Record | None = None,
    ) -> Record:
        """With no label, the row is skipped. Its role is fixed by how and when it was drawn."""
        drawn = self.drawn.get(identifier, "chosen")
        role = "certifies" if drawn == AUDIT else "fits" if self.frozen is None else "given"
        event = {"event": "skip"} if label is None else {"event": "label", "label": label}
        event |= {"predicted": predicted} if predicted else {}
        return event | {"id": identifier, "row": row, "text": text, "drawn": drawn, "role": role}

    def fitting(self) -> dict[str, Gold]:
        """The labels that train. None that came after the job was frozen does."""
        labels = self.labels if self.frozen is None else self.frozen
        return {identifier: label for identifier, label in labels.items() if label is not None}

    def is_in_rounds(self) -> bool:
        """Then all other labels fit too, and only an audit certifies."""
        return bool(self.audit) or (self._has_rounds and self.frozen is None)

    def fit_key(self) -> str:
        """The same for two states that give the job the same fit."""
        return digest([self.is_in_rounds(), self.fitting()])

    def risk_left(self) -> float:
        return RISK - float(sum(each["risk"] for each in self.failures))
