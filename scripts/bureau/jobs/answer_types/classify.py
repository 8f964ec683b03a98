"""One label for each row."""

from collections import Counter
from typing import ClassVar

from bureau.cascade.comparing import known_label
from bureau.cascade.kinds.label_words import spoken
from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record
from bureau.jobs.answer_types import LABELLED_KEYS, AnswerType, Gold
from bureau.jobs.rows import tidy

MOST_LABELS = 1000
DELIVERY_KEYS = ("wide", "summary", "by")


class Classify(AnswerType):
    kind, policy, ask = "triage", "job_classify", "words"
    keys: ClassVar[tuple[str, ...]] = (
        "labels",
        "multi",
        "question",
        "embedder",
        "budget",
        "recall",
        "proposal",
        "proposed_as",
        *DELIVERY_KEYS,
        *LABELLED_KEYS,
    )
    has_options = has_named_labels = can_be_taught = True
    example_characters = 300

    def faults(self) -> dict[str, bool]:
        job, count = self.job, len(self.job.labels)
        [(repeated, uses)] = Counter(map(str.casefold, job.labels or [""])).most_common(1)
        return {
            f"{job.command} needs --labels, or labelled rows from --gold or --examples": (
                not count and not job.has_labels
            ),
            f"give 2 to {MOST_LABELS:,} labels": count == 1 or count > MOST_LABELS,
            f"duplicate label: {repeated!r}": uses > 1,
        }

    def content(self, text: str) -> Record:
        return {"text": tidy(text)}

    def names(self, options: list[str]) -> dict[str, str]:
        return {each: f"{spoken(each)} {self.job.labels.get(each, '')}" for each in options}

    def options(self, labels: list[Gold]) -> list[str]:
        used = {label for each in labels for label in self.labels_in(each)}
        options = [*self.job.labels, *sorted(used - self.job.labels.keys())]
        if not 2 <= len(options) <= MOST_LABELS:
            raise BureauError(
                f"{self.job.input}: the training rows have {len(options):,} different labels, and "
                f"2 to {MOST_LABELS:,} are needed; check --gold, or name them with --labels"
            )
        return options

    def read_label(self, cells: list[object], conventions: list[str]) -> Gold:
        labels = [self._spelt(each) for each in self.typed_labels(cells[0])]
        if len(labels) != 1 and not self.job.multi:
            raise BureauError(f"the cell has {len(labels)} labels; keep one, or classify --multi")
        return self.holding(labels)

    def _spelt(self, text: str) -> str:
        label, named = " ".join(tidy(text).split()), self.job.labels
        if not named:
            # A column of whole numbers with gaps is saved as 1.0, 2.0 by many programs.
            return label.removesuffix(".0") if label[:-2].removeprefix("-").isdecimal() else label
        if (known := known_label(label, named)) is None:
            raise BureauError(f"{label[:60]!r} is not among --labels; {suggest(label, named)}")
        return known


ANSWER_TYPE = Classify
