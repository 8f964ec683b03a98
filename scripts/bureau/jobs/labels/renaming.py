"""Edits to a job's label set: a label is renamed, merged into another, dropped or described.

The user's files and commands may go on using a former name, so such a name is never used again.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from bureau.cascade.comparing import label_key
from bureau.jobs.answer_types import AnswerType, Gold
from bureau.jobs.certification.audit import Audit
from bureau.jobs.spec import Job


@dataclass(frozen=True)
class Renaming:
    names: dict[str, str] = field(default_factory=dict)  # Each former name's current name.
    dropped: dict[str, str] = field(default_factory=dict)  # With their descriptions.
    restored: dict[str, str] = field(default_factory=dict)  # The job file may have lost these.
    # Each edit of a description, as the label, the old text and the new text.
    described: tuple[tuple[str, str, str], ...] = ()

    def then(self, old: str, new: str | None, description: str = "") -> "Renaming":
        """Return the renaming after one more edit. With no `new` name, the label is dropped."""
        if new is None:
            return replace(self, dropped=self.dropped | {old: description})
        names = {former: new if name == old else name for former, name in self.names.items()}
        names = {former: name for former, name in (names | {old: new}).items() if former != new}
        dropped = dict(self.dropped)
        restored = {old: dropped.pop(old)} if old in dropped else {}
        return Renaming(names, dropped, self.restored | restored, self.described)

    def describing(self, label: str, old: str, new: str) -> "Renaming":
        return replace(self, described=(*self.described, (label, old, new)))

    def description(self, label: str, given: str) -> str:
        """Return a label's description. An edit holds until the job gives another one."""
        for name, old, new in self.described:
            given = new if given == old and self.name(name) == label else given
        return given

    def name(self, label: str) -> str:
        key = label_key(label)
        return next((new for old, new in self.names.items() if label_key(old) == key), label)

    def is_dropped(self, label: str) -> bool:
        return any(label_key(each) == label_key(label) for each in self.dropped)

    def labels(self, names: Iterable[str]) -> list[str]:
        """Return the current names of these labels, without those that were dropped."""
        return [each for each in dict.fromkeys(map(self.name, names)) if not self.is_dropped(each)]

    def answer(self, kind: AnswerType, answer: Gold) -> Gold:
        """Return an answer with its current names. A single dropped label is left unchanged."""
        if not (self.names or self.dropped):
            return answer
        names = kind.labels_in(answer)
        return kind.holding(self.labels(names) if kind.job.multi else [*map(self.name, names)])

    def is_lost(self, kind: AnswerType, answer: Gold | None) -> bool:
        """Return whether the answer is a dropped label, so that its row must be labelled again."""
        return bool(self.dropped) and any(map(self.is_dropped, kind.labels_in(answer)))

    def job(self, job: Job) -> Job:
        if not (self.names or self.dropped or self.restored or self.described):
            return job
        named = {*self.labels(job.labels)}
        lost = {k: v for k, v in self.restored.items() if named and self.name(k) not in named}
        labels = dict.fromkeys(self.labels([*job.labels, *lost]), "")
        for old, description in (job.labels | lost).items():
            if (name := self.name(old)) in labels:
                labels[name] = "; ".join(filter(None, (labels[name], description)))
        labels = {name: self.description(name, each) for name, each in labels.items()}
        recall = {self.name(k): v for k, v in sorted(job.recall.items(), key=lambda x: x[1])}
        return replace(job, labels=labels, recall=recall)

    def readable(self, labels: Mapping[str, str]) -> dict[str, str]:
        """Return these labels with the former and dropped names, which a file may still hold."""
        keys = {*map(label_key, labels)}
        former = {each: "" for each in (*self.names, *self.dropped) if label_key(each) not in keys}
        return {**labels, **former} if labels else {}

    def audit(
        self, kind: AnswerType, audit: Audit, labels: Mapping[str, list[Gold]] | None
    ) -> Audit:
        """Return the audit after this one renaming.

        For a merge, `labels` has each text's labels from before the merge.
        """
        rows = {
            identifier: each._replace(answer=each.answer and self.answer(kind, each.answer))
            for identifier, each in audit.rows.items()
        }
        wrong = [
            (identifier, label)
            for identifier, its in (labels or {}).items()
            if identifier in rows
            if not any(kind.is_right(audit.rows[identifier].answer, each) for each in its)
            for label in its
        ]
        errors = [(i, str(self.answer(kind, x))) for i, x in (*audit.merged_errors, *wrong)]
        # A merge changes what a recall means, so that claim's label is cleared.
        merged = {*self.names, *self.names.values()} if labels is not None else set()
        claims = [
            replace(x, label=x.label and ("" if x.label in merged else self.name(x.label)))
            for x in audit.claims
        ]
        named, options = self.labels(audit.named), self.labels(audit.options)
        return replace(
            audit, rows=rows, merged_errors=errors, claims=claims, named=named, options=options
        )

    def lines(self) -> list[str]:
        changes = [f"{old!r} is now {new!r}" for old, new in self.names.items()]
        return changes + [f"{each!r} is dropped" for each in sorted(self.dropped)]
