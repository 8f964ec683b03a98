"""Labelling in rounds, with a data set's labels standing in for the person.

These run the job's own functions in one process, as hundreds of runs of the workflow would take
days.
"""

import random
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from bureau.benchmarks.harness import shuffled_rows
from bureau.cascade import learning
from bureau.cascade.kinds.base import Context
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.step import ask, judge, tuned
from bureau.cascade.types import LEARNED, Task
from bureau.files.folders import cache_folder
from bureau.files.records import Record
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.batches import default_size
from bureau.jobs.counts import count_labels
from bureau.jobs.intake import take_in
from bureau.jobs.job import Job
from bureau.jobs.ledger import Ledger
from bureau.jobs.results import Results
from bureau.jobs.rounds import hand_out, next_batch
from bureau.jobs.tuning import tune
from bureau.jobs.verdicts import results_of, settle
from bureau.models.card import make_card
from bureau.models.engines import Settings
from bureau.models.replies import reply_to
from bureau.models.request import Reply, Request
from bureau.studies.statistics import share, wilson
from bureau.workflow.policies import LEARNER_POLICY, load_policy
from bureau.workflow.settings import load_settings


class Learning:
    """A job with `--model none`, from its labels to its answers."""

    def __init__(self) -> None:
        self._settings = settings = load_settings({}, [])
        self._card = make_card("english", {"embedder": settings["embedders"]["english"]})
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

    def run(self, job: Job, sheet: Sheet, events: list[Record]) -> Results:
        intake = take_in(job, False, None, sheet, events)
        step, fitting = tuned(self._step, intake.fitting_tasks, [intake.brief])
        tasks, method = tuned(step, intake.tasks, [intake.brief])[1], learning.learner_method(step)
        own, others = self._vectors(fitting), self._vectors(tasks)
        learner, attempts = learning.fit(method, fitting, own, intake.fitting_gold)
        context = Context(Sandbox(**self._settings["sandbox"]), None, attempts)
        tuning = tune(
            job, intake.brief, intake.fitting_gold, judge(step, fitting, [], own, context), {}
        )
        context = replace(context, predictions=learning.predict(learner, method, tasks, others))
        decisions = judge(step, tasks, [], others, context)
        results = results_of(job, tuning, intake.rows, [decisions], intake.given)
        return replace(results, vectors={each["id"]: each["vector"] for each in others})


@dataclass(frozen=True)
class Person:
    rows: list[Record]  # Each with its `text` and `label`.
    skips: Callable[[Record], bool] = lambda _: False


def label_until_done(job: Job, person: Person, learner: Learning) -> Record:
    sheet = Sheet("rows", ["text"], [[row["text"]] for row in person.rows])
    results = learner.run(job, sheet, [])
    ledger = Ledger([], results.tuning["file"])
    first = {row["id"]: number for number, row in reversed(list(enumerate(results.rows)))}
    while True:
        batch = next_batch(results, ledger, default_size(ledger))
        if not batch.ids and not batch.needs_refit:
            return _scored(results, ledger, person)
        hand_out(batch, ledger)
        for each in batch.ids:
            row = person.rows[first[each]]
            label = None if person.skips(row) else row["label"]
            ledger.add(
                ledger.label_event(
                    each, first[each] + 1, row["text"], label, results.prediction(each)
                )
            )
        if results.tuning["fit_key"] != ledger.fit_key():
            results = learner.run(job, sheet, ledger.events)


def _scored(results: Results, ledger: Ledger, person: Person) -> Record:
    acceptance, verdicts = settle(results, ledger, {})
    # Equal texts get one label, so a data set's other label for a copy is no error of the job's.
    by_id = {v["id"]: r["label"] for v, r in zip(verdicts[::-1], person.rows[::-1], strict=True)}
    truth = [by_id[each["id"]] for each in verdicts]
    accepted = [
        (v["answer"], t) for v, t in zip(verdicts, truth, strict=True) if v["status"] == "accepted"
    ]
    right, job = sum(answer == gold for answer, gold in accepted), results.job
    recalls = {
        label: 1
        - sum(gold == label != answer for answer, gold in accepted) / max(1, truth.count(label))
        for label in job.recall
    }
    counts = [c for c in count_labels(results, ledger, verdicts, []) if c["ci_low"] is not None]
    is_kept = right >= job.target * len(accepted) - 1e-9
    return {
        "rows": len(verdicts),
        "labelled": len(ledger.labels),
        "audited": len(ledger.audited),
        "failed_audits": len(ledger.failures),
        "review": sum(each["status"] == "review" for each in verdicts),
        "accepted": len(accepted),
        "accepted_accuracy": share(right, len(accepted)),
        "accepted_with_label": {k: sum(a == k for a, _ in accepted) for k in job.recall},
        "recall": {label: round(each, 4) for label, each in recalls.items()},
        "promised": acceptance["basis"] == "audited",
        "kept": is_kept and all(recalls[k] >= v - 1e-9 for k, v in job.recall.items()),
        "intervals": len(counts),
        "covered": sum(c["ci_low"] <= truth.count(c["label"]) <= c["ci_high"] for c in counts),
    }


def _job(rows: list[Record], target: float, recall: str) -> Job:
    labels = dict.fromkeys(sorted({row["label"] for row in rows}), "")
    job = Job("classify", "rows.csv", "answers.csv", labels=labels, embedder="english")
    label, _, wanted = recall.rpartition("=")
    return replace(job, target=target, recall={label: float(wanted)} if recall else {})


def _rows(file: Path, text: str, seed: int) -> list[Record]:
    rows = shuffled_rows(file, [*text.split(","), "label"], seed)
    joined = ("\n\n".join(filter(str.strip, map(r.__getitem__, text.split(",")))) for r in rows)
    return [{"text": t, "label": row["label"]} for t, row in zip(joined, rows, strict=True) if t]


def rounds(
    file: Path, target: float = 0.95, recall: str = "", text: str = "text", seeds: int = 5
) -> Record:
    """From no labels to a promise. The draws depend on the texts alone, so a seed drops 10 rows."""
    found, learner = {}, Learning()
    for seed in range(seeds):
        rows, started = _rows(file, text, seed)[10:], time.perf_counter()
        found[f"seed {seed}"] = label_until_done(_job(rows, target, recall), Person(rows), learner)
        print(found[f"seed {seed}"], f"{time.perf_counter() - started:.0f} s", file=sys.stderr)
    return found


def promises(
    file: Path, runs: int = 100, most_rows: int = 800, recall: str = "", text: str = "text"
) -> Record:
    """How often the promise fails, on small random parts of a file, at targets from 0.8 to 0.98.

    In one run of four, the person skips every tenth text.
    """
    everything, learner, found = _rows(file, text, 0), Learning(), []
    for seed in range(runs):
        chance = random.Random(seed)
        rows = chance.sample(everything, chance.randint(150, most_rows))
        wanted = chance.choice([0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98])
        job = _job(rows, 0 if recall else wanted, recall and f"{recall}={wanted}")
        person = Person(rows) if seed % 4 else Person(rows, lambda row: not len(row["text"]) % 10)
        found.append(label_until_done(job, person, learner))
    failed = sum(not each["kept"] for each in found)
    intervals, covered = (sum(each[key] for each in found) for key in ("intervals", "covered"))
    return {
        "runs": runs,
        "with_accepted_rows": sum(each["accepted"] > 0 for each in found),
        "with_a_failed_audit": sum(each["failed_audits"] > 0 for each in found),
        "false_promises": failed,
        "interval": wilson(failed, runs),
        "count_intervals": intervals,
        "covered": covered,
    }
