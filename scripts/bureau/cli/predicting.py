"""Prediction on new texts with a finished job's model, without the workflow or the cache."""

from dataclasses import replace
from pathlib import Path

from bureau.cascade import learning
from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import ask, judge, tuned
from bureau.cascade.types import LEARNED, Task
from bureau.files.errors import BureauError
from bureau.files.receipts import receipt_of
from bureau.files.records import read_record, read_records
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.certification.decide import EMPTY, Verdict, verdict_of
from bureau.jobs.learning.results import Prediction, predictions_of
from bureau.jobs.names import EMBEDDER_CARD, FIT, LEARNER, TUNING
from bureau.jobs.rows import text_column
from bureau.jobs.spec import Job
from bureau.models.engines.embedder.embedding import open_encoder
from bureau.models.learners.saving import load_learner
from bureau.models.machine import usable_cores
from bureau.models.request import Reply, Request
from bureau.models.vectors import as_text


class FittedJob:
    def __init__(self, results: Path) -> None:
        fitting, tuning = receipt_of(results, f"fit_learner/{FIT}"), receipt_of(results, "tune_job")
        learner = load_learner(results / LEARNER) if (results / LEARNER).is_file() else None
        if not (fitting and tuning and learner):
            raise BureauError(
                f"{results.parent}: has no saved learner; label some rows, and run the job again"
            )
        # A killed run may have left a new model beside the previous model's calibration.
        if not fitting.outputs.items() & tuning.inputs.items() or not (results / TUNING).is_file():
            raise BureauError(f"{results.parent}: its last run did not finish; run the job again")
        self.job, self.tuning = Job(**fitting.arguments["job"]), read_record(results / TUNING)
        self._learner, self._step = learner, fitting.arguments["step"]
        self._sandbox = Sandbox(**fitting.arguments["sandbox"])
        cards = read_records(results / EMBEDDER_CARD) if learner.needs_vectors else []
        self._encoders = [open_encoder(card, usable_cores()) for card in cards]

    def _replies(self, requests: list[Request]) -> list[Reply]:
        texts = [request.messages[-1]["content"] for request in requests]
        return [
            Reply(id=request.id, part=request.part, model=LEARNED, vector=as_text(vector))
            for encoder in self._encoders
            for request, vector in zip(requests, encoder.encode(texts), strict=True)
        ]

    def _predictions(self, tasks: list[Task]) -> dict[str, Prediction]:
        step, tasks = tuned(self._step, tasks, [self.tuning])
        replies = self._replies(list(map(Request.from_record, ask(step, tasks, []))))
        attempts = learning.predict(self._learner, learning.learner_method(step), tasks, replies)
        decisions = judge(step, tasks, [], replies, Context(self._sandbox, None, attempts))
        return predictions_of(self.job, self.tuning, decisions)

    def verdicts(self, sheet: Sheet, names: list[str]) -> list[Verdict]:
        """Return a verdict for each row, reading the text columns `names` or else the default."""
        kind = replace(self.job, text=names).answer_type
        tasks = kind.tasks(sheet, text_column(sheet, names))
        found = self._predictions(list({task["id"]: task for task in tasks if task}.values()))
        ids, empty = [task["id"] if task else "" for task in tasks], Prediction(doubt=EMPTY)
        return [verdict_of(n, each, found.get(each, empty)) for n, each in enumerate(ids)]
