"""Any number of labels for each row: `classify --multi`."""

import re

from bureau.cascade.comparing import same_label
from bureau.cascade.kinds.label_sets import NO_LABEL, joined, parted
from bureau.cascade.values.lists import SEPARATOR
from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import as_text
from bureau.jobs.answer_types import Gold
from bureau.jobs.answer_types.classify import Classify

# Doccano joins labels with #, and other tools with a bar or a line break. C# is one label.
_OTHER_SEPARATOR = re.compile(r"(?<=\S)#(?=[^#\s])|[|\n]")


class Multi(Classify):
    policy, ask = "job_multi", "each"
    example_characters = 0

    def faults(self) -> dict[str, bool]:
        unfit = any(self.labels_in(label) != [label] for label in self.job.labels)
        return super().faults() | {
            f"with --multi, no label may hold {SEPARATOR!r} or be {NO_LABEL!r}": unfit
        }

    def labels_in(self, answer: Gold | None) -> list[str]:
        return parted(answer) if isinstance(answer, str) else []

    def holding(self, labels: list[str]) -> Gold:
        return joined(labels)

    def typed_labels(self, cell: object) -> list[str]:
        items = super().typed_labels(cell)
        if items and not "".join(items).strip(f"{SEPARATOR} "):
            raise BureauError(f"{as_text(cell)[:60]!r} holds no label; write {NO_LABEL} for none")
        if len(items) == 1 and SEPARATOR not in items[0] and items[0] not in self.job.labels:
            items = _OTHER_SEPARATOR.split(items[0])
        return [label for item in items for label in parted(item)]

    def is_right(self, answer: Gold | None, gold: Gold) -> bool:
        """Return whether the answer has all of the row's labels, and no other."""
        ours, theirs = self.labels_in(answer), self.labels_in(gold)
        same = {(a, g) for a in ours for g in theirs if same_label(a, g, self.job.labels)}
        is_matched = {a for a, _ in same} == {*ours} and {g for _, g in same} == {*theirs}
        return answer is not None and is_matched


ANSWER_TYPE = Multi
