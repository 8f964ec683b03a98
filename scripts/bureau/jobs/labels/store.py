"""The label store: everything about a job that cannot be recomputed.

It holds each label with its text and source, and each audit with its frozen predictions. Labels
never overwrite each other. Where two disagree, both are kept until a later one replaces them.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from bureau.cascade.comparing import known_label
from bureau.files.errors import BureauError
from bureau.files.receipts import now
from bureau.files.records import Record, digest
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.audit import Audit
from bureau.jobs.labels.ledger import append_events, read_events
from bureau.jobs.labels.renaming import Renaming
from bureau.jobs.names import LEDGER
from bureau.jobs.spec import Job

Origin = Literal["gold", "example", "correction", "batch", "browser"]
BULK = "bulk"  # The value of `drawn` for a row that was confirmed in bulk.
Slot = tuple[str, str, str, int]  # A source has one label in each slot of a text.


@dataclass(frozen=True)
class Label:
    """One source's label for one text.

    A gold label applies to a single row, and any other to all rows that have the text.
    """

    id: str
    text: str
    label: Gold | None  # None means that the person skipped the row.
    origin: Origin
    source: str = ""  # The file, relative to the work folder.
    batch: str = ""
    copy: int = 0  # Numbers the labels that the source has for the same text.
    replaces: list[str] = field(default_factory=list)  # The keys of labels that the person saw.
    columns: list[str] = field(default_factory=list)  # The columns that the text was read from.
    annotator: str = ""
    drawn: str = ""  # How `bureau label` chose the row.
    audit: str = ""  # The audit that drew the row.
    predicted: Record | None = None  # The prediction before the row was labelled.
    in_rounds: bool = False  # It was given in `bureau label`, while no promise was in force.
    named: list[str] = field(default_factory=list)  # Those of its labels that --labels had.
    dropped: list[str] = field(default_factory=list)  # Labels that --drop removed from its set.

    @property
    def slot(self) -> Slot:
        return self.origin, self.source, self.batch, self.copy

    @property
    def key(self) -> str:
        return digest([self.slot, self.label])[:12]

    @property
    def is_from_file(self) -> bool:
        """Return whether the label came from the job's files, rather than from `bureau label`."""
        return self.origin not in ("batch", "browser")

    def to_event(self) -> Record:
        return {"event": "label", "label": self.label} | {k: v for k, v in vars(self).items() if v}

    def withdrawal(self) -> Record:
        return {"event": "withdraw", "id": self.id, "slot": list(self.slot)}


@dataclass(frozen=True)
class Settled:
    """The resolved state of each text that has a label or a skip from outside --gold."""

    labels: dict[str, Gold]
    skipped: set[str]
    conflicts: dict[str, list[Label]]

    def __contains__(self, identifier: object) -> bool:
        return any(identifier in each for each in (self.labels, self.skipped, self.conflicts))


class Store:
    """A job's labels and audits, rebuilt from the events.

    Labels that were given for another question are kept, but not used.
    """

    def __init__(
        self,
        job: Job,
        events: Iterable[Record] = (),
        path: Path | None = None,
        by_run: bool = False,
    ) -> None:
        """Replay the events. With no `path`, nothing is saved.

        `by_run` marks new events as added by a run rather than by a person.
        """
        self.job, self._path, self._by_run, self._question = job, path, by_run, job.question_key
        self._named_job = job  # It may use labels' former names, which `job` does not.
        self.events: list[Record] = []
        self.history: list[Label] = []  # Every label, including withdrawn and replaced ones.
        self.audits: dict[str, Audit] = {}
        self.batches: dict[str, Record] = {}
        self.files: list[Record] = []  # Those that were imported or exported.
        self.population: Record = {}
        self._slots: dict[str, dict[str, dict[Slot, Label]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self._added: dict[str, str] = {}
        self.renaming = Renaming()
        self._dropped_at: dict[str, int] = {}  # The history's length when each label was dropped.
        # For each label, the length of the history when it first became available.
        self.options_since: dict[str, int] = {}
        self._history_at_last_batch = 0
        self._out: dict[str, str] = {}  # The name of each annotator's outstanding batch.
        for event in events:
            self._apply(event)

    @classmethod
    def read(cls, job: Job) -> "Store":
        """Return a copy of the job's store, to which changes are not saved."""
        return cls(job, read_events(Path(job.work, LEDGER)))

    @classmethod
    def open(cls, job: Job, by_run: bool = False) -> "Store":
        return cls(job, read_events(path := Path(job.work, LEDGER)), path, by_run)

    def add(self, *events: Record) -> None:
        stamp = {"question": self._question, "time": now()}
        stamp_of_run = {"by_run": True} if self._by_run else {}
        stamped = [stamp | stamp_of_run | each for each in events]
        if self._path and stamped:
            append_events(self._path, stamped)
        for event in stamped:
            self._apply(event)

    def _apply(self, event: Record) -> None:
        self.events.append(event)
        vars(self).pop("settled", None)
        kind, is_ours = event["event"], event["question"] == self._question
        if kind == "label":
            known = {key: event[key] for key in Label.__annotations__ if key in event}
            label = Label(known.pop("id"), known.pop("text", ""), **known)
            (slots := self._slots[event["question"]][label.id]).pop(label.slot, None)
            slots[label.slot] = label
            if is_ours:
                self._note_label(label)
        elif kind == "withdraw":
            self._slots[event["question"]][event["id"]].pop(tuple(event["slot"]), None)
        elif kind == "audit":
            self.audits[event["id"]] = Audit.from_event(event)
        elif kind == "outcome":
            audit = self.audits[event["audit"]]
            self.audits[audit.id] = replace(audit, outcome=event["outcome"])
        elif kind == "batch" and is_ours:
            self._note_batch(event)
        elif kind == "relabel" and is_ours:
            self._relabel(event["old"], event["new"], event.get("is_merge", False))
            self.renaming = self.renaming.then(
                event["old"], event["new"], event.get("description", "")
            )
            self.job = self.renaming.job(self._named_job)
        elif kind == "describe" and is_ours:
            self.renaming = self.renaming.describing(event["name"], event["old"], event["new"])
            self.job = self.renaming.job(self._named_job)
        elif kind == "file":
            self.files.append(event)
        elif kind == "population":
            self.population = event

    def _note_label(self, label: Label) -> None:
        self.history.append(label)
        if label.is_from_file:
            return
        names = self.job.answer_type.labels_in(label.label)
        self._added |= dict.fromkeys(names, "")
        for name in names if self.options_since else []:
            self.options_since.setdefault(name, self._history_at_last_batch)
        for annotator, name in list(self._out.items()) if label.origin == "batch" else []:
            if label.batch == name or (not label.batch and label.id in self.batches[name]["ids"]):
                del self._out[annotator]

    def _note_batch(self, event: Record) -> None:
        self.batches[event["batch"]], self._history_at_last_batch = event, len(self.history)
        since = len(self.history) if self.options_since else 0
        self.options_since = dict.fromkeys(event.get("options", []), since) | self.options_since
        self._out.pop(event.get("annotator", ""), None)
        if event.get("exported_to"):
            self._out[event["annotator"]] = event["batch"]

    def _relabel_audits(self, old: str, new: str, is_merge: bool) -> None:
        kind, edit = self.job.answer_type, Renaming().then(old, new)
        labels = {i: [x.label for x in self.standing(i) if x.label] for i in self.texts()}
        # An earlier audit is void if rows were labelled while the label was dropped.
        is_void = old in self.renaming.dropped and self._dropped_at[old] < len(self.history)
        for audit in [x for x in self.audits.values() if x.question == self._question]:
            audit = edit.audit(kind, audit, labels if is_merge else None)
            self.audits[audit.id] = replace(audit, question="") if is_void else audit

    def _relabel(self, old: str, new: str | None, is_merge: bool) -> None:
        """Rename or drop a label in memory. The ledger keeps each label as it was given."""
        kind, edit = self.job.answer_type, Renaming().then(old, new)
        if new is None:
            self._dropped_at[old] = len(self.history)
        else:
            self._relabel_audits(old, new, is_merge)

        def renamed(label: Label) -> Label:
            predicted, names = dict(label.predicted or {}), kind.labels_in(label.label)
            if predicted.get("answer"):
                predicted["answer"] = edit.answer(kind, predicted["answer"])
            dropped = [each for each in label.dropped if each != old]
            if self.job.multi and any(map(edit.is_dropped, names)):
                dropped.append(old)
            answer = kind.holding([*names, old]) if old in label.dropped else label.label
            return replace(
                label,
                label=answer and edit.answer(kind, answer),
                named=edit.labels(label.named),
                predicted=predicted or None,
                dropped=dropped,
            )

        keys = {(each.id, each.key): renamed(each).key for each in self.history}

        def relinked(label: Label) -> Label:
            return replace(
                renamed(label), replaces=[keys.get((label.id, x), x) for x in label.replaces]
            )

        self.history = list(map(relinked, self.history))
        for slots in self._slots[self._question].values():
            slots |= {slot: relinked(label) for slot, label in slots.items()}
        for name, batch in self.batches.items():
            seen = {
                i: [keys.get((i, x), x) for x in its]
                for i, its in batch.get("conflicts", {}).items()
            }
            self.batches[name] = batch | {"conflicts": seen}
        self._added = dict.fromkeys(edit.labels(self._added), "")
        earliest_last = sorted(self.options_since.items(), key=lambda each: -each[1])
        self.options_since = {x: since for k, since in earliest_last for x in edit.labels([k])}

    def batches_out(self, except_for: str | None = None) -> dict[str, Record]:
        """Return the batches that were exported and not yet imported, by their annotators."""
        return {who: self.batches[name] for who, name in self._out.items() if who != except_for}

    def rows_out(self, except_for: str | None = None) -> set[str]:
        return {each for batch in self.batches_out(except_for).values() for each in batch["ids"]}

    def orphans(self) -> dict[str, str]:
        """Return the texts that have no label since theirs was dropped, with that label."""
        kind, labels = self.job.answer_type, self.labels() if self.renaming.dropped else []
        lost = (each for each in labels if self.renaming.is_lost(kind, each.label))
        return {each.id: str(each.label) for each in lost if not self.standing(each.id)}

    @property
    def label_set(self) -> dict[str, str]:
        """Return the job's --labels, if it names any, with those that a labeller added."""
        named = self.job.labels
        return named | {k: "" for k in self._added if k not in named} if named else {}

    def _is_usable(self, label: Label) -> bool:
        if not self.job.labels or not label.is_from_file:
            return True
        names = self.job.answer_type.labels_in(label.label)
        return all(x in self.job.labels or known_label(x, self.label_set) for x in names)

    def labels(self, origin: Origin | None = None) -> list[Label]:
        """Return the labels that have not been withdrawn, including those that were replaced."""
        found = (x for slots in self._slots[self._question].values() for x in slots.values())
        return [each for each in found if origin in (None, each.origin)]

    def standing(self, identifier: str, with_examples: bool = False) -> list[Label]:
        """Return a text's labels that have been neither withdrawn nor replaced."""
        found, kind = list[Label](), self.job.answer_type
        for label in self._slots[self._question].get(identifier, {}).values():
            is_lost = self.renaming.is_lost(kind, label.label)
            if (with_examples or label.origin != "example") and (is_lost or self._is_usable(label)):
                found = [x for x in found if not label.replaces or x.key not in label.replaces]
                found += [] if is_lost else [label]
        return found

    def is_only_confirmed(self, identifier: str) -> bool:
        """Return whether a text's only label is a suggestion that was confirmed in bulk.

        A glance at a page lets errors through, so an audit that draws the row asks about it again.
        """
        standing = self.standing(identifier)
        return bool(standing) and all(each.drawn == BULK and each.label for each in standing)

    def only_confirmed(self) -> set[str]:
        return {*filter(self.is_only_confirmed, {x.id for x in self.history if x.drawn == BULK})}

    def texts(self) -> list[str]:
        """Return the id of each text that has, or had, a label."""
        return list(self._slots[self._question])

    def agree(self, first: Gold | None, second: Gold | None) -> bool:
        if first is None or second is None:
            return first is second
        return first == second or self.job.answer_type.is_right(first, second)

    @cached_property
    def settled(self) -> Settled:
        found = Settled({}, set(), {})
        for identifier in self.texts():
            standing = self.standing(identifier)
            labels = [each for each in standing if each.label is not None]
            if standing and not labels:
                found.skipped.add(identifier)
            elif all(each.origin == "gold" for each in labels):
                continue  # Rows with the same text may have different gold labels.
            elif all(self.agree(each.label, labels[-1].label) for each in labels):
                found.labels[identifier] = labels[-1].label or ""
            else:
                found.conflicts[identifier] = labels
        return found

    def unused(self) -> int:
        """Return how many corrections are kept for another question, or for other --labels."""
        return sum(
            each.origin == "correction"
            and (question != self._question or not self._is_usable(each))
            for question, texts in self._slots.items()
            for identifier, slots in texts.items()
            for each in slots.values()
            if not self.standing(identifier)
            if not self.renaming.is_lost(self.job.answer_type, each.label)
        )

    def require_same_question(self) -> None:
        """Refuse a job under which the labels from `bureau label` would mean something else."""
        for question, texts in self._slots.items():
            for label in (x for slots in texts.values() for x in slots.values()):
                if label.is_from_file or label.label is None:
                    continue
                dropped = [x for x in label.named if self.job.labels and x not in self.job.labels]
                if dropped or question != self._question:
                    cause = f"the label {dropped[0]!r}" if dropped else "another question"
                    raise BureauError(
                        f"{Path(self.job.work, LEDGER)}: holds your labels for {cause}; put that "
                        f"back{', and use `bureau label --rename` or `--drop`' if dropped else ''}"
                        ", or name another output"
                    )

    def training_key(self) -> str:
        """Return a digest that is equal for two states that train the same classifier."""
        return digest(self.settled.labels)

    def risk_records(self) -> list[Record]:
        """Return the audits without their predictions, so that another store knows their risk."""
        return [
            replace(x, rows={}, draws=[], inherited=[]).to_event() for x in self.audits.values()
        ]
