"""A job on real files and a real store, run in this process with scripted predictions."""

import random
from collections import Counter

from bureau.files.sheets.formats import read_sheet, write_sheet
from bureau.jobs.certification.decide import settle
from bureau.jobs.certification.opening import run_audits
from bureau.jobs.inputs import load_inputs
from bureau.jobs.labels.importers.batches import batch_sheet, import_batch, options_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.batches import hand_out, rows_to_share, with_shared
from bureau.jobs.learning.results import Prediction, Results
from bureau.jobs.learning.rounds import next_batch, review_audits
from bureau.jobs.output.promise import advice, next_step, promise_record
from bureau.jobs.output.summary import summarise
from bureau.jobs.rows import text_column
from bureau.jobs.spec import make_job
from tickets import load, save

_WORDS = {
    "old": "card fee loan rate bill cash bank fund",
    "new": "rain wind snow hail fog sun sky ice",
}


def made_rows(count, wrong=0.0, labelled=0, kind="old", seed=0):
    """Rows whose `truth` is a or b. The scripted classifier gives `said`, with its `confidence`."""
    chance, rows = random.Random(f"{kind} {seed}"), []
    for number in range(count):
        truth, is_wrong = chance.choice("ab"), chance.random() < wrong
        words = " ".join(chance.choices(_WORDS[kind].split(), k=4))
        rows.append(
            {
                "text": f"{words} {chance.getrandbits(40)}",
                "title": f"title {kind} {seed} {number:04}",
                "label": truth if number < labelled else "",
                "truth": truth,
                "said": "ab".replace(truth, "") if is_wrong else truth,
                "confidence": round(chance.uniform(0.99, 1), 4),
            }
        )
    return rows


def graded_rows(count, seed=0):
    """Rows of a hard file, each of which is wrong as often as its confidence says."""
    chance, rows = random.Random(seed), made_rows(count, seed=seed)
    for row in rows:
        row["confidence"] = round(1 - 0.55 * chance.random() ** 2, 4)
        if chance.random() > row["confidence"]:
            row["said"] = "ab".replace(row["truth"], "")
    return rows


class Workspace:
    def __init__(self, path, rows, **keys):
        self.path, self.rows = path, rows
        self.keys = {"command": "classify", "labels": ["a", "b"], "target": 0.9} | keys

    def _job(self):
        files = {
            "input": str(save(self.path / "in.csv", self.rows)),
            "output": str(self.path / "out.csv"),
        }
        return make_job({key: value for key, value in (files | self.keys).items() if value})

    def run(self, pending=(), **changes):
        """Run the job with these settings changed for good. The rows in `pending` get no answer."""
        self.keys |= changes
        self.store = store = Store.open(self._job())
        job = store.job
        self.inputs = inputs = load_inputs(store, False)
        self.ids, asked = [row["id"] for row in inputs.rows], {task["id"] for task in inputs.tasks}
        said = {
            identifier: Prediction(is_pending=True)
            if number in pending
            else Prediction(row["said"], row["confidence"], "learned", score=row["confidence"])
            for number, (identifier, row) in enumerate(zip(self.ids, self.rows, strict=False))
            if identifier in asked
        }
        plan = inputs.plan | {"scale": [1, 0], "evidence": {}, "content": "", "learned": "answers"}
        gold, texts = (
            {x["row"]: x["gold"] for x in inputs.gold},
            text_column(inputs.sheet, job.texts),
        )
        self.results = results = Results(job, plan, inputs.rows, texts, gold, said)
        is_withheld = run_audits(results, store)
        self.outcome = outcome = settle(results, store)
        self.summary = summarise(results, store, outcome, {}, is_withheld)
        self.said = "\n".join(
            self.summary["lines"] + advice(results, store, outcome) + next_step(results, outcome)
        )
        self.promise = promise_record(results, store, outcome)
        self.verdicts = outcome.verdicts
        self.statuses = Counter(each["status"] for each in self.verdicts)
        return self

    def with_status(self, status):
        return [each["row"] - 1 for each in self.verdicts if each["status"] == status]

    def corrections(self, labels, name="corrections.csv", **columns):
        """Save corrections of these rows, and return the file's name."""
        lines = [
            {"bureau_id": self.ids[n], "label": label} | columns for n, label in labels.items()
        ]
        return str(save(self.path / name, lines))

    def truths(self, rows):
        return {number: self.rows[number]["truth"] for number in rows}

    def export(self, size=50, annotator="", shared=0):
        """Return the next batch's lines, as a person would find them in the file."""
        while (batch := next_batch(self.results, self.store, size, annotator)).needs_refit:
            self.run()
        batch = with_shared(batch, rows_to_share(self.results, self.store, annotator, shared))
        options = options_of(self.results, self.store)
        self.batch, name = (
            batch,
            hand_out(batch, self.store, options, annotator, f"{annotator}.csv"),
        )
        sheet = batch_sheet(self.results, self.inputs.sheet, batch.ids, options, name)
        write_sheet(sheet, self.path / "exported.csv")
        return load(self.path / "exported.csv")

    def filled(self, lines, label=lambda line: line["truth"]):
        column = "bureau_label" if "bureau_label" in lines[0] else "label"
        return [line | {column: label(line)} for line in lines]

    def take(self, lines, name="batch.csv"):
        """Import these lines, run the job, and return what the import said."""
        batch = read_sheet(save(self.path / name, lines), "bureau_id")
        notes = import_batch(self.results, self.store, self.inputs.sheet, batch)
        review_audits(self.results, self.store)
        self.run()
        return "\n".join(notes)

    def label_until_done(self):
        while lines := self.export():
            self.take(self.filled(lines))
        return self.run()
