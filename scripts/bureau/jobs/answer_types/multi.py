"""Any number of labels for each row: `classify --multi`."""

from bureau.cascade.comparing import same_label
from bureau.cascade.kinds.label_sets import NO_LABEL, joined, parted
from bureau.cascade.values.lists import SEPARATOR
from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import as_text
from bureau.jobs.answer_types import Gold
from bureau.jobs.answer_types.classify import Classify
from bureau.jobs.cells import items_of


class Multi(Classify):
    policy, ask = "job_multi", "each"
    can_be_taught, example_characters = False, 0

    def faults(self) -> dict[str, bool]:
        unfit = any(self.labels_in(label) != [label] for label in self.job.labels)
        return super().faults() | {
            f"with --multi, no label may hold {SEPARATOR!r} or be {NO_LABEL!r}": unfit
        }

    def labels_in(self, answer: Gold | None) -> list[str]:
        return parted(answer) if isinstance(answer, str) else []

    def holding(self, labels: list[str]) -> Gold:
        return joined(labels)

    def read_label(self, cells: list[object], conventions: list[str]) -> Gold:
        read_one = super().read_label
        return joined(str(read_one([part], conventions)) for part in self.typed_labels(cells[0]))

    def typed_labels(self, cell: object) -> list[str]:
        items = list(map(as_text, items_of(text := as_text(cell).strip())))
        if items and not "".join(items).strip(f"{SEPARATOR} "):
            raise BureauError(f"{text[:60]!r} holds no label; write {NO_LABEL} for none")
        return [label for item in items for label in parted(item)]

    def is_right(self, answer: Gold | None, gold: Gold) -> bool:
        """All of the row's labels, and no other."""
        ours, theirs = self.labels_in(answer), self.labels_in(gold)
        same = {(a, g) for a in ours for g in theirs if same_label(a, g, self.job.labels)}
        is_matched = {a for a, _ in same} == {*ours} and {g for _, g in same} == {*theirs}
        return answer is not None and is_matched


ANSWER_TYPE = Multi
