"""A simulation of how often a promise is false when a user edits the job and its file."""

import math
import random
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from benchmarks.in_process import Learning, User
from benchmarks.rounds import job_for, rows_of
from bureau.files.records import Record
from bureau.jobs.labels.editing import rename
from bureau.studies.statistics import wilson

_BATCH_ROWS = 120  # Large batches need fewer fits, and the promise does not depend on their size.
_TARGETS = (0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98)
_ACTIONS_A_RUN = 4


class _Actions:
    """A simulated user's actions, one per public method. Several try to undermine the promise."""

    def __init__(self, user: User, spare: list[Record], chance: random.Random) -> None:
        self._user, self._spare, self._chance = user, spare, chance

    def _open_ids(self) -> list[str]:
        """Return the unlabelled rows, the most confident first."""
        results = self._user.results
        ids = sorted({*results.unlabelled(self._user.store)})
        return sorted(ids, key=lambda each: -(results.prediction(each).confidence or 0))

    def confirm_the_most_confident(self) -> None:
        ids = self._open_ids()
        self._user.correct(ids[: self._chance.choice([15, len(ids) // 2])])

    def fix_errors(self) -> None:
        user = self._user
        wrong = [i for i in self._open_ids() if user.results.prediction(i).answer != user.truth[i]]
        user.correct(wrong[: self._chance.randint(1, 15)])

    def undo(self) -> None:
        labels = [x for x in self._user.store.labels() if x.origin != "gold"]
        self._user.store.add(
            *(each.withdrawal() for each in labels[-self._chance.randint(1, 20) :])
        )

    def add_rows(self) -> None:
        """Add rows, preferring those whose labels are rarest in the file."""
        counts = Counter(row["label"] for row in self._user.rows)
        self._spare.sort(key=lambda row: counts[row["label"]])
        count = self._chance.randint(1, len(self._user.rows) // 3)
        self._user.rows += [self._spare.pop(0) for _ in range(min(count, len(self._spare)))]

    def remove_the_most_confident(self) -> None:
        ids, task = self._open_ids(), self._user.job.answer_type.task
        gone = {*ids[: self._chance.choice([1, len(ids) // 3])]}
        self._user.rows = [row for row in self._user.rows if task(row["text"])["id"] not in gone]

    def sort_rows(self) -> None:
        self._chance.shuffle(self._user.rows)

    def change_the_claim(self) -> None:
        job, wanted = self._user.job, self._chance.choice(_TARGETS)
        target, overall = (wanted if each else 0 for each in (job.target, job.overall))
        recall = dict.fromkeys(job.recall, wanted)
        self._user.job = replace(job, target=target, overall=overall, recall=recall)

    def merge_labels(self) -> None:
        """Merge the two labels that the person has most often seen confused."""
        user, audits = self._user, self._user.store.audits.values()
        seen = Counter(
            (str(audit.rows[x.id].answer), str(x.label))
            for audit in audits
            for x in user.store.labels()
            if x.label and x.id in audit.rows and audit.rows[x.id].answer != x.label
        )
        if seen and len(user.results.plan["shared"]["options"]) > 2:
            rename(user.results, user.store, "=".join(seen.most_common(1)[0][0]))

    def label_more(self) -> None:
        """Label more rows. When labelling in rounds, the user stops early two times in three."""
        if not self._user.job.gold:
            more = self._chance.uniform(0.1, 0.5) * len(self._user.rows)
            until = len(self._user.store.labels()) + more
            self._user.label_in_rounds(self._chance.choice([math.ceil(until)] * 2 + [math.inf]))
            return
        blank = [row for row in self._user.rows if not row.get("gold")]
        for row in self._chance.sample(blank, len(blank) // 6):
            row["gold"] = self._user.truth[self._user.job.answer_type.task(row["text"])["id"]]


def _one_run(
    everything: list[Record], learner: Learning, seed: int, most_rows: int, recall: str
) -> User:
    chance, truth = random.Random(seed), {r["text"]: r["label"] for r in reversed(everything)}
    count, wanted = chance.randint(150, most_rows), chance.choice(_TARGETS)
    drawn = [
        {"text": r["text"], "label": truth[r["text"]]} for r in chance.sample(everything, 2 * count)
    ]
    job, rows = (
        job_for(drawn, 0 if recall else wanted, recall and f"{recall}={wanted}"),
        drawn[:count],
    )
    if job.target and not seed % 3:
        job = replace(job, target=0, overall=wanted)
    if seed % 4 == 1:
        job = replace(job, gold=["gold"])
        for row in rows[: round(chance.uniform(0.3, 0.6) * count)]:
            row["gold"] = row["label"]
    user = User(learner, job, rows, lambda text: not seed % 8 and not len(text) % 10, _BATCH_ROWS)
    actions = _Actions(user, drawn[count:], chance)
    names = [name for name in vars(_Actions) if not name.startswith("_")]
    start = ["label_more"] * (1 if job.gold else 2)
    for name in [*start, *chance.choices([*names, "merge_labels"], k=_ACTIONS_A_RUN)]:
        getattr(actions, name)()
        user.run()
    return user


def promises(
    file: Path, runs: int = 100, most_rows: int = 800, recall: str = "", text: str = "text"
) -> Record:
    """Count the runs that ever show a false promise, on small random parts of a file.

    A quarter of the runs start from a gold column, and the others label in rounds. Then come random
    actions.
    """
    everything, learner, counts = rows_of(file, text, 0), Learning(), Counter[str]()
    for seed in range(runs):
        user = _one_run(everything, learner, seed, most_rows, recall)
        counts["with_accepted_rows"] += user.was_promised
        counts["with_a_failed_audit"] += any(
            x.outcome == "failed" for x in user.store.audits.values()
        )
        counts["widened"] += user.widenings > 0
        counts["merged"] += bool(user.store.renaming.names)
        counts["stopped_early"] += any(x["status"] == "review" for x in user.look().verdicts)
        counts["false_promises"] += user.was_misled
        print(seed, dict(counts), file=sys.stderr)
    return {"runs": runs, **counts, "interval": wilson(counts["false_promises"], runs)}
