"""Yes or no: whether a row meets all conditions."""

from bureau.cascade.kinds.yes_no import NO, YES
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.files.sheets.cells import boolean_of
from bureau.jobs.answer_types import LABELLED_KEYS, Gold
from bureau.jobs.answer_types.classify import DELIVERY_KEYS, Classify
from bureau.jobs.rows import tidy


class Filter(Classify):
    kind, policy, ask = "filter", "job_filter", "conditions"
    keys = ("where", "embedder", "budget", "recall", *DELIVERY_KEYS, *LABELLED_KEYS)
    has_named_labels, example_characters = False, 0

    def faults(self) -> dict[str, bool]:
        return {"filter needs a --where": not self.job.where}

    def content(self, text: str) -> Record:
        return {"records": {"row": tidy(text)}}

    def names(self, options: list[str]) -> dict[str, str]:
        return {YES: ", ".join(self.job.where)}

    def options(self, labels: list[Gold]) -> list[str]:
        return [YES, NO]

    def read_label(self, cells: list[object], conventions: list[str]) -> Gold:
        label = str(super().read_label(cells, conventions))
        if (holds := boolean_of(label)) is None:
            raise BureauError(f"the label is {label[:60]!r}; write yes or no, or empty the cell")
        return YES if holds else NO


ANSWER_TYPE = Filter
