"""What a run found, as the choice of rows to label and the audit need it."""

from collections import Counter
from dataclasses import dataclass, field

from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.brief import Brief
from bureau.jobs.job import Job
from bureau.jobs.roles import UNASKED


@dataclass(frozen=True)
class Results:
    job: Job
    tuning: Brief
    rows: list[Record]
    answers: dict[str, Record]  # By task.
    given: dict[int, Gold]  # The labels that the run was fitted or tested on, by row.
    shares: dict[str, dict[str, float]] = field(default_factory=dict)  # Of the likeliest labels.
    merits: dict[str, float] = field(default_factory=dict)  # Confidences before calibration.
    vectors: dict[str, str] = field(default_factory=dict)

    def unlabelled(self) -> list[str]:
        """The task of each row that has a text and no label. Equal rows stand once each."""
        return [
            row["id"]
            for number, row in enumerate(self.rows)
            if row["id"] and row["role"] not in UNASKED and number not in self.given
        ]

    def with_labels(self, labels: dict[str, Gold | None]) -> dict[int, Gold]:
        """`given`, with the ledger's later word on any row."""
        later = ((number, labels.get(row["id"])) for number, row in enumerate(self.rows))
        return self.given | {number: label for number, label in later if label is not None}

    def prediction(self, identifier: str) -> Record | None:
        """What the job says of a row that it has no label for."""
        if identifier not in self.merits or self.tuning["learned"] != "answers":
            return None
        return {"answer": self.answers[identifier]["answer"], "merit": self.merits[identifier]}

    def label_counts(self, labels: dict[str, Gold | None]) -> Counter[str]:
        return self.job.answer_type.label_counts(self.with_labels(labels).values())
