"""The types of answer that a job can give.

A module in this package adds a job `command` by setting `ANSWER_TYPE` to its class.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, cast

from bureau.cascade.comparing import same_label
from bureau.cascade.types import Decision, Task
from bureau.files.documents.html import without_markup
from bureau.files.documents.mail import without_history
from bureau.files.plugins import discover
from bureau.files.records import Record, digest
from bureau.files.sheets.cells import EMPTY_LISTS, USUALLY_MISSING, choices_of, is_missing
from bureau.files.sheets.sheet import Sheet, as_text

if TYPE_CHECKING:
    from bureau.jobs.spec import Job

Gold = str | Record  # A label, or each field's value as text.
LABELLED_KEYS = ("gold", "sample", "examples", "corrections", "target", "overall", "failed_test")
VERDICT_COLUMNS = ("status", "confidence", "model")


@dataclass(frozen=True)
class AnswerType:
    job: "Job"
    kind: ClassVar[str]  # The kind of its tasks.
    keys: ClassVar[tuple[str, ...]]  # Its job keys, of those that not every type takes.
    policy: ClassVar[str]
    ask: ClassVar[str] = ""  # The prompting method that its output requires, if any.
    has_options: ClassVar[bool] = False
    has_named_labels: ClassVar[bool] = False  # The user names the options, in meaningful words.
    can_be_taught: ClassVar[bool] = False  # A language model can label its training set.
    example_characters: ClassVar[int] = 0  # The longest row that a prompt shows as an example.

    @property
    def takes_labels(self) -> bool:
        return "gold" in self.keys

    def faults(self) -> dict[str, bool]:
        """Return each possible error message about the job, and whether it applies."""
        return {}

    def content(self, text: str) -> Record:
        return {"text": text}

    def readable(self, text: str) -> str:
        """Return a row's text as the tiers read it: with no markup, and no quoted history."""
        return without_history(without_markup(text)) if self.takes_labels else text

    def task(self, text: str, **keys: object) -> Task:
        """Return the task for a text. Its id is a hash, so equal rows share one task."""
        content = self.content(text) | keys
        identifier = digest(content)[:20]
        if (shown := self.readable(text)) != text:
            content |= self.content(shown)
        return cast(Task, {"id": identifier, "kind": self.kind, **content})

    def tasks(self, sheet: Sheet, texts: list[str]) -> list[Task | None]:
        """Return a task for each row, or None for a row that has no text."""
        return [self.task(text) if text.strip() else None for text in texts]

    def shared_keys(self, tasks: list[Task], training: Sequence[tuple[Task, Gold]]) -> Task:
        """Return what this answer type adds to the keys that all of a job's tasks share."""
        return {}

    def conventions(self, tasks: dict[str, Task]) -> list[str]:
        """Return the conventions by which the file writes numbers and dates."""
        return []

    def label_conventions(
        self, columns: list[list[object]], texts: list[str], conventions: list[str]
    ) -> list[str]:
        """Return how these columns of labels write numbers and dates."""
        return conventions

    def options(self, labels: list[Gold]) -> list[str]:
        """Return the options. A label that only a test row has must not be among `labels`."""
        return []

    def names(self, options: list[str]) -> dict[str, str]:
        """Return the text that describes each option, for the options that have one."""
        return {}

    def is_unlabelled(self, cell: object, known: Collection[str] = ()) -> bool:
        """Return whether a cell is empty, or marks a missing value and is no known label."""
        text = as_text(cell).strip()
        is_empty_list = text in EMPTY_LISTS and not (self.job.multi or self.job.lists)
        is_marker = is_missing(cell) or text in USUALLY_MISSING or is_empty_list
        return is_marker and text not in known and text not in self.job.labels

    def read_label(self, cells: list[object], conventions: list[str]) -> Gold:
        return as_text(cells[0]).strip()

    def portable(self, label: Gold) -> Gold:
        """Return the label in a form that reads the same in a job of any locale."""
        return label

    def labels_in(self, answer: Gold | None) -> list[str]:
        """Return the options that a prediction or a label contains."""
        return [answer] if isinstance(answer, str) else []

    def label_counts(self, answers: Iterable[Gold | None]) -> Counter[str]:
        """Count how many of these answers contain each option."""
        return Counter(label for answer in answers for label in self.labels_in(answer))

    def typed_labels(self, cell: object) -> list[str]:
        """Return the labels that a cell holds, as they were typed."""
        text = as_text(cell).strip()
        return [text] if text in self.job.labels else choices_of(cell)

    def holding(self, labels: list[str]) -> Gold:
        """Return the answer that consists of these options."""
        return labels[0]

    def is_right(self, answer: Gold | None, gold: Gold) -> bool:
        return same_label(answer, gold, self.job.labels)

    def answer(self, decision: Decision) -> Gold | None:
        """Return the prediction in the format of a label."""
        return cast(Gold | None, decision["facts"].get("label", decision["answer"]))

    def confidence(self, decision: Decision) -> float:
        return decision["merit"]

    def columns(self) -> list[str]:
        return ["answer", *VERDICT_COLUMNS]

    def cells(self, verdict: Mapping[str, Any]) -> list[object]:
        """Return a row's output cells, in the order of `columns`."""
        return [
            verdict["answer"],
            verdict["status"],
            verdict["confidence"],
            verdict["model"] or None,
        ]


@cache
def all_answer_types() -> dict[str, type[AnswerType]]:
    return discover(__name__, "ANSWER_TYPE")
