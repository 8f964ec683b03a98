"""An answer type whose labels are written as queues, such as Q-BILLING."""

from bureau.jobs.answer_types.classify import Classify


class Queue(Classify):
    def read_label(self, cells, conventions):
        return cells[0].removeprefix("Q-").lower()

    def columns(self):
        return ["queue", *super().columns()[1:]]

    def cells(self, verdict):
        return [f"Q-{verdict['answer'].upper()}", *super().cells(verdict)[1:]]


ANSWER_TYPE = Queue
