"""A job and its user in one process, as hundreds of runs of the workflow would take days."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from bureau.cascade import learning
from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import ask, judge, tuned
from bureau.cascade.types import LEARNED, Task
from bureau.files.folders import cache_folder
from bureau.files.records import Record
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.certification.decide import Outcome, settle
from bureau.jobs.certification.opening import run_audits
from bureau.jobs.certification.sequential import Claim
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.importers.batches import annotation, options_of
from bureau.jobs.labels.store import Label, Store
from bureau.jobs.learning.batches import default_size, hand_out
from bureau.jobs.learning.loop import Turn
from bureau.jobs.learning.results import Results, predictions_of, results_of
from bureau.jobs.learning.rounds import next_batch
from bureau.jobs.learning.tuning import tune
from bureau.jobs.rows import text_column
from bureau.jobs.spec import Job
from bureau.models.card import make_card
from bureau.models.engines import Settings
from bureau.models.replies import reply_to
from bureau.models.request import Reply, Request
from bureau.workflow.policies import LEARNER_POLICY, load_policy
from bureau.workflow.settings import load_settings


class Learning:
    """A job with `--model none`, from its labels to its answers."""

    def __init__(self, embedder: str = "english") -> None:
        self._settings = settings = load_settings({}, [])
        source = {"precision": "int8"} | settings["embedders"][embedder]
        self._card = make_card(embedder, {"embedder": source})
        [self._step] = load_policy(LEARNER_POLICY, settings, {"triage"})
        self._replies: dict[str, Reply] = {}

    def _vectors(self, tasks: list[Task]) -> list[Reply]:
        new = [task for task in tasks if task["id"] not in self._replies]
        if asked := list(map(Request.from_record, ask(self._step, new, []))):
            found = reply_to(
                asked, self._card, Settings(**self._settings["engine"]), cache_folder()
            )
            for request, reply in zip(asked, found, strict=True):
                self._replies[request.id] = reply | {"id": request.id, "part": request.part}
                self._replies[request.id]["model"] = LEARNED
        return [self._replies[task["id"]] for task in tasks]

    def run(self, store: Store, sheet: Sheet) -> Results:
        job, inputs = store.job, load_inputs(store, False, sheet)
        turn = Turn(job, inputs.plan, inputs.training_tasks, inputs.training_gold, {})
        step, training = tuned(self._step, turn.tasks, [turn.plan])
        tasks = tuned(step, inputs.tasks, [turn.plan])[1]
        own, others = self._vectors(training), self._vectors(tasks)
        learner, attempts = turn.fit(step, own)
        assert learner
        context = Context(Sandbox(**self._settings["sandbox"]), None, attempts)
        plan = tune(
            job, turn.plan, turn.gold, fitted := judge(step, training, [], own, context), {}
        )
        predicted = learning.predict(learner, learning.learner_method(step), tasks, others)
        decisions = judge(step, tasks, [], others, replace(context, predictions=predicted))
        texts = text_column(sheet, job.texts)
        results = results_of(job, plan, inputs.rows, texts, inputs.gold, [decisions])
        vectors = {each["id"]: each["vector"] for each in (*own, *others)}
        left_out = predictions_of(job, plan, fitted) if plan["learned"] == "answers" else {}
        run_audits(results := replace(results, vectors=lambda _: vectors, left_out=left_out), store)
        return results


@dataclass
class User:
    """A person whose labels are a data set's. Each row has its `text`, `label` and `gold`."""

    learner: Learning
    job: Job
    rows: list[Record]
    skips: Callable[[str], bool] = lambda _: False

    def __post_init__(self) -> None:
        self.store = Store(self.job)
        self.was_misled = self.was_promised = False
        self.run()

    def run(self) -> Outcome:
        """Run the job on the file as it now is, and note whether its promise is false."""
        cells: list[list[object]] = [[row["text"], row.get("gold", "")] for row in self.rows]
        # Equal texts get one label, so a data set's other label for a copy is no error.
        ids = [self.job.answer_type.task(row["text"])["id"] for row in self.rows]
        self.truth = {i: row["label"] for i, row in zip(ids[::-1], self.rows[::-1], strict=True)}
        self.store = Store(self.job, self.store.events)
        sheet = Sheet(self.job.input, ["text", "gold"], cells, [""] * len(cells))
        self.results = self.learner.run(self.store, sheet)
        return self.look()

    def look(self) -> Outcome:
        self.outcome = outcome = settle(self.results, self.store)
        pairs = self.accepted(outcome)
        wrong, given = sum(a != t for a, t in pairs), len(self.results.given(self.store))
        is_kept = wrong <= Claim(self.job.target, overall=self.job.overall).allowed(
            len(pairs), given
        )
        recalls = self.recalls(outcome)
        is_kept &= all(recalls[label] >= share - 1e-9 for label, share in self.job.recall.items())
        self.was_misled |= not is_kept
        self.was_promised |= bool(pairs)
        return outcome

    def accepted(self, outcome: Outcome) -> list[tuple[object, str]]:
        """Return the answer and the true label of each accepted row."""
        rows = (each for each in outcome.verdicts if each["status"] == "accepted")
        return [(each["answer"], self.truth[each["id"] or ""]) for each in rows]

    def recalls(self, outcome: Outcome) -> dict[str, float]:
        truth, pairs = [self.truth[x["id"] or ""] for x in outcome.verdicts], self.accepted(outcome)
        return {
            label: 1 - sum(t == label != a for a, t in pairs) / max(1, truth.count(label))
            for label in self.job.recall
        }

    def correct(self, ids: list[str]) -> None:
        labels = (Label(each, "", self.truth[each], "correction", "report") for each in ids)
        self.store.add(*(each.to_event() for each in labels))

    def label_a_batch(self, most: int = 1000) -> bool:
        """Label the next batch, of at most so many rows. Return False if nothing was left to do."""
        results, store = self.results, self.store
        batch = next_batch(results, store, min(most, default_size(store)))
        handed = store.batches.get(hand_out(batch, store, options_of(results, store)), {})
        for each in batch.ids:
            is_skipped = self.skips(results.texts[results.first_rows[each]])
            label = None if is_skipped else self.truth[each]
            store.add(annotation(results, store, each, label, "batch", handed).to_event())
        # An audit goes by its frozen predictions, so a refit would only cost time.
        if (batch.ids and not batch.audit) or batch.needs_refit:
            self.run()
        else:
            self.look()
        return bool(batch.ids) or batch.needs_refit

    def label_in_rounds(self, until: float = math.inf) -> Outcome:
        """Label until nothing is left to ask, or until there are so many labels."""
        while (left := until - len(self.store.labels())) > 0 and self.label_a_batch(
            int(min(left, 1000))
        ):
            pass
        return self.look()
