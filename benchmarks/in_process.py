"""A job and a simulated user in one process, as hundreds of workflow runs would take days."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import ask
from bureau.cascade.types import Task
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
from bureau.jobs.learning.refit import refit
from bureau.jobs.learning.results import Results
from bureau.jobs.learning.rounds import next_batch
from bureau.jobs.spec import Job
from bureau.models.card import make_card
from bureau.models.engines import Settings
from bureau.models.replies import reply_to
from bureau.models.request import Request
from bureau.workflow.policies import LEARNER_POLICY, load_policy
from bureau.workflow.settings import load_settings


class Learning:
    """An in-process equivalent of a job with `--model none`, which trains and predicts."""

    def __init__(self, embedder: str = "english") -> None:
        self._settings = settings = load_settings({}, [])
        source = {"precision": "int8"} | settings["embedders"][embedder]
        self._card = make_card(embedder, {"embedder": source})
        [self._step] = load_policy(LEARNER_POLICY, settings, {"triage"})
        self._vectors: dict[str, str] = {}

    def _embed(self, tasks: list[Task]) -> dict[str, str]:
        new = {task["id"]: task for task in tasks if task["id"] not in self._vectors}
        if asked := list(map(Request.from_record, ask(self._step, list(new.values()), []))):
            engine = Settings(**self._settings["engine"])
            found = reply_to(asked, self._card, engine, cache_folder())
            self._vectors |= {r.id: reply["vector"] for r, reply in zip(asked, found, strict=True)}
        return self._vectors

    def run(self, store: Store, sheet: Sheet) -> Results:
        inputs, sandbox = load_inputs(store, False, sheet), Sandbox(**self._settings["sandbox"])
        results = refit(store.job, inputs, self._step, sandbox, self._embed)
        assert results
        run_audits(results, store)
        return results


@dataclass
class User:
    """A simulated user who gives a data set's labels.

    Each row has a `text`, a `label` and optionally a `gold` value.
    """

    learner: Learning
    job: Job
    rows: list[Record]
    skips: Callable[[str], bool] = lambda _: False
    batch_rows: int = 0  # 0 is the default size.

    def __post_init__(self) -> None:
        self.store = Store(self.job)
        self.was_misled = self.was_promised = False
        self.widenings = self._accepted = 0
        self.run()

    def run(self) -> Outcome:
        """Run the job on the current rows, and record whether its promise is false."""
        cells: list[list[object]] = [[row["text"], row.get("gold", "")] for row in self.rows]
        # Duplicate texts share one label, so a different label on a later copy is not an error.
        ids = [self.job.answer_type.task(row["text"])["id"] for row in self.rows]
        self.store = Store(self.job, self.store.events)
        labels = (self.store.renaming.name(row["label"]) for row in reversed(self.rows))
        self.truth = dict(zip(reversed(ids), labels, strict=True))
        sheet = Sheet(self.job.input, ["text", "gold"], cells, [""] * len(cells))
        self.results = self.learner.run(self.store, sheet)
        return self.look()

    def look(self) -> Outcome:
        outcome = settle(self.results, self.store)
        pairs = self.accepted(outcome)
        wrong, given = sum(a != t for a, t in pairs), len(self.results.given(self.store))
        is_kept = wrong <= Claim(self.job.target, overall=self.job.overall).allowed(
            len(pairs), given
        )
        recalls = self.recalls(outcome)
        is_kept &= all(
            recalls[label] >= share - 1e-9 for label, share in self.store.job.recall.items()
        )
        self.was_misled |= not is_kept
        self.was_promised |= bool(pairs)
        self.widenings += 0 < self._accepted < len(pairs)
        self._accepted = len(pairs)
        return outcome

    def accepted(self, outcome: Outcome) -> list[tuple[object, str]]:
        """Return the answer and the true label of each accepted row."""
        rows = (each for each in outcome.verdicts if each["status"] == "accepted")
        return [(each["answer"], self.truth[each["id"] or ""]) for each in rows]

    def recalls(self, outcome: Outcome) -> dict[str, float]:
        truth, pairs = [self.truth[x["id"] or ""] for x in outcome.verdicts], self.accepted(outcome)
        return {
            label: 1 - sum(t == label != a for a, t in pairs) / max(1, truth.count(label))
            for label in self.store.job.recall
        }

    def correct(self, ids: list[str]) -> None:
        labels = (Label(each, "", self.truth[each], "correction", "report") for each in ids)
        self.store.add(*(each.to_event() for each in labels))

    def label_a_batch(self, most: int = 1000) -> bool:
        """Label the next batch, up to `most` rows. Return False if nothing was left to do."""
        results, store = self.results, self.store
        batch = next_batch(results, store, min(most, self.batch_rows or default_size(store)))
        handed = store.batches.get(hand_out(batch, store, options_of(results, store)), {})
        for each in batch.ids:
            is_skipped = self.skips(results.texts[results.first_rows[each]])
            label = None if is_skipped else self.truth[each]
            store.add(annotation(results, store, each, label, "batch", handed).to_event())
        # An audit uses its frozen predictions, so refitting during it would only waste time.
        if (batch.ids and not batch.audit) or batch.needs_refit:
            self.run()
        else:
            self.look()
        return bool(batch.ids) or batch.needs_refit

    def label_in_rounds(self, until: float = math.inf) -> Outcome:
        """Label until no rows are left to label, or until there are `until` labels."""
        while (left := until - len(self.store.labels())) > 0 and self.label_a_batch(
            int(min(left, 1000))
        ):
            pass
        return self.look()
