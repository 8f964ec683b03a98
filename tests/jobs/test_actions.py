"""Random sequences of what people do to a job lose no label, and accept no row without a promise.

The test keeps its own record of what each person said, and reads the audits from the ledger's
lines, so that it does not rest on the code under test.
"""

import json
import random
import shutil
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from bureau.jobs.labels.importers.files import forget
from bureau.jobs.labels.ledger import append_events
from workspace import Workspace, made_rows

SEEDS = st.integers(0, 10_000)


class Crash(Exception):
    pass


class Actions(RuleBasedStateMachine):
    @initialize(has_gold=st.booleans(), wrong=st.sampled_from([0, 0.02, 0.3]))
    def start(self, has_gold, wrong):
        rows = made_rows(260, wrong, 120 if has_gold else 0)
        gold = "label" if has_gold else ""
        self.space = Workspace(Path(mkdtemp()), rows, gold=gold, target=0.8, text="text").run()
        self.said = defaultdict(dict)  # By a row's title, which never changes: each file's label.
        self.batches, self.files, self.removed = [], [], []

    def teardown(self):
        if hasattr(self, "space"):
            shutil.rmtree(self.space.path)

    def _filled(self, seed, slips):
        chance = random.Random(seed)
        other = {"a": "b", "b": "a"}
        lines = self.space.export(40)
        return lines and self.space.filled(
            lines, lambda x: other[x["truth"]] if chance.random() < slips else x["truth"]
        )

    def _note(self, lines, name, is_decision):
        for line in lines:
            said = self.said[line["title"]]
            if is_decision:
                said.clear()
                said["decided"] = True
            said[name] = line.get("bureau_label", line["label"])

    @rule(seed=SEEDS, slips=st.sampled_from([0, 0, 0.3]))
    def label(self, seed, slips):
        if lines := self._filled(seed, slips):
            self.batches.append((lines, name := f"batch-{len(self.batches)}.csv"))
            self._note(lines, name, self.space.batch.drawn == "conflict")
            self.space.take(lines, name)

    @rule(seed=SEEDS, cut=st.integers(0, 3000))
    def crash_while_importing(self, seed, cut):
        def crashing(path, events):
            size = path.stat().st_size
            append_events(path, events)
            with path.open("r+b") as file:
                file.truncate(min(size + cut, path.stat().st_size))
            raise Crash

        if lines := self._filled(seed, 0):
            self.batches.append((lines, name := f"batch-{len(self.batches)}.csv"))
            self._note(lines, name, self.space.batch.drawn == "conflict")
            with patch("bureau.jobs.labels.store.append_events", crashing), suppress(Crash):
                self.space.take(lines, name)
            self.space.run().take(lines, name)

    @rule(writes=st.integers(0, 3), share=st.sampled_from([0.7, 0.85]))
    def crash_between_the_writes_of_a_run(self, writes, share):
        left = iter(range(writes))

        def crashing(path, events):
            if next(left, None) is None:
                raise Crash
            append_events(path, events)

        with patch("bureau.jobs.labels.store.append_events", crashing), suppress(Crash):
            self.space.run(target=share)
        self.space.run()

    @precondition(lambda self: self.batches)
    @rule(seed=SEEDS, is_renamed=st.booleans())
    def import_again(self, seed, is_renamed):
        lines, name = random.Random(seed).choice(self.batches)
        titles = {row["title"] for row in self.space.rows}
        if self.space.keys["text"] == "text" or all(line["title"] in titles for line in lines):
            before = self.space.verdicts
            self.space.take(lines[::-1], f"copy of {name}" if is_renamed else name)
            assert self.space.verdicts == before

    @rule(seed=SEEDS, count=st.sampled_from([1, 15, 80]), is_right=st.booleans())
    def correct(self, seed, count, is_right):
        space, name = self.space, f"corrections-{len(self.space.store.events)}.csv"
        undecided = [n for n, x in enumerate(space.verdicts) if "conflict" not in x["reason"]]
        rows = random.Random(seed).sample(undecided, min(count, len(undecided)))
        labels = space.truths(rows) if is_right else dict.fromkeys(rows, "a")
        for number, label in labels.items():
            self.said[space.rows[number]["title"]][name] = label
        # The name makes each file's content its own.
        self.files.append(space.corrections(labels, name, note=name))
        space.run(corrections=self.files[-1]).run(corrections="")

    @precondition(lambda self: self.files)
    @rule()
    def undo(self):
        forget(self.space.store, path := self.files.pop())
        for said in self.said.values():
            said.pop(Path(path).name, None)
        self.space.run()

    @rule(seed=SEEDS, kind=st.sampled_from(["old", "new"]), count=st.sampled_from([1, 40]))
    def add_rows(self, seed, kind, count):
        titles = {row["title"] for row in self.space.rows + self.removed}
        new = made_rows(count, wrong=kind == "new", kind=kind, seed=seed + 1)
        self.space.rows += [row for row in new if row["title"] not in titles]
        self.space.run()

    @precondition(lambda self: len(self.space.rows) > 200 and not self.removed)
    @rule(seed=SEEDS, count=st.sampled_from([1, 40]))
    def remove_rows(self, seed, count):
        self.removed = random.Random(seed).sample(self.space.rows, count)
        self.space.rows = [row for row in self.space.rows if row not in self.removed]
        self.space.run()

    @precondition(lambda self: self.removed)
    @rule()
    def put_rows_back(self):
        self.space.rows, self.removed = self.space.rows + self.removed, []
        self.space.run()

    @rule(seed=SEEDS)
    def sort_rows(self, seed):
        random.Random(seed).shuffle(self.space.rows)
        self.space.run()

    @rule(
        change=st.sampled_from(
            [
                {"target": 0.7},
                {"target": 0.8},
                {"target": 0.95},
                {"target": 0},
                {"text": "title"},
                {"text": "text"},
            ]
        )
    )
    def change_settings(self, change):
        self.space.run(**change)

    @rule()
    def refit_to_other_answers(self):
        for row in self.space.rows[::7]:
            row["said"] = "a"
        self.space.run()

    @rule()
    def delete_everything_but_the_ledger(self):
        before = self.space.verdicts, self.space.promise
        for path in (self.space.path / "out.csv.bureau").glob("*"):
            if path.name != "ledger.jsonl":
                shutil.rmtree(path)
        assert (self.space.run().verdicts, self.space.promise) == before

    @invariant()
    def no_label_is_lost(self):
        for row, verdict in zip(self.space.rows, self.space.verdicts, strict=True):
            said = dict(self.said[row["title"]])
            if not said.pop("decided", False) and row["label"]:
                said["gold"] = row["label"]
            if len(labels := {*said.values()}) == 1:
                assert (verdict["status"], verdict["answer"]) == ("given", *labels)
            elif labels:
                assert verdict["status"] == "review" and "conflict" in verdict["reason"]
            else:
                assert verdict["status"] != "given"

    @invariant()
    def no_row_is_accepted_outside_a_current_certificate(self):
        space = self.space
        accepted = [each for each in space.verdicts if each["status"] == "accepted"]
        assert space.promise["promised"] == ("Promised:" in space.said) >= bool(accepted)
        if not accepted:
            return
        lines = map(
            json.loads, (space.path / "out.csv.bureau/ledger.jsonl").read_text().splitlines()
        )
        [audit] = [x for x in lines if x.get("id") == space.summary["acceptance"]["audit"]]
        frozen, target = audit["rows"], space.keys["target"]
        assert target and all(frozen[each["id"]][1] == each["answer"] for each in accepted)
        assert all(n <= frozen[i][0] for i, n in Counter(x["id"] for x in accepted).items())
        # The scripted errors are far from every target, so chance does not make a promise false.
        right = sum(space.rows[each["row"] - 1]["truth"] == each["answer"] for each in accepted)
        assert right >= (target - 0.1) * len(accepted)


TestActions = Actions.TestCase
# Shrinking a failure would take many minutes.
TestActions.settings = settings(
    max_examples=settings().max_examples // 6, stateful_step_count=15, phases=[Phase.generate]
)
