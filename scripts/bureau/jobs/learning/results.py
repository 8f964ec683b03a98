"""A run's prediction for each text, together with the rows and labels that it was made from."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np

from bureau.cascade.calibration import scaled
from bureau.cascade.history import best_of, is_pending, learned_in
from bureau.cascade.types import CAVEAT, Decision
from bureau.files.records import Record, read_records
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.audit import random_order
from bureau.jobs.certification.sample_bias import texts_differ
from bureau.jobs.labels.store import Store
from bureau.jobs.labels.warnings import speller
from bureau.jobs.plan import Plan, Row
from bureau.jobs.spec import Job
from bureau.models.learners import Array
from bureau.models.learners.from_names import FIT
from bureau.models.vectors import as_matrix


@dataclass(frozen=True, slots=True)
class Prediction:
    answer: Gold | None = None
    confidence: float | None = None  # Calibrated, if the job has enough labelled rows.
    model: str = ""
    evidence: Record = field(default_factory=dict)
    doubt: str = ""  # Why the row needs review and cannot be covered by a promise.
    caveat: str = ""  # Why it is not likely, although a promise may cover it.
    has_passed: bool = False  # It passed the checks of its step.
    is_pending: bool = False
    score: float | None = None  # The confidence before calibration.
    shares: dict[str, float] = field(default_factory=dict)  # The likeliest labels' probabilities.

    @property
    def is_eligible(self) -> bool:
        return self.confidence is not None and not self.doubt


NO_PREDICTION = Prediction(doubt="no rows are labelled yet, and there is no language model")


def _prediction(
    job: Job, decisions: list[Decision], best: Decision, confidence: float | None
) -> Prediction:
    if best["answer"] is None:
        return Prediction(doubt=best["reason"])
    facts, learned = best["facts"], learned_in(decisions) or best
    fit = learned["facts"].get(FIT, 1)  # A confidence cannot show that no label fits at all.
    return Prediction(
        job.answer_type.answer(best),
        confidence and round(fit * confidence, 4),
        model=best["model"],
        evidence=facts.get("fields", {}),
        doubt=best["doubt"] if fit == 1 else learned["doubt"],
        caveat=facts.get(CAVEAT) or learned["facts"].get(CAVEAT, ""),
        has_passed=best["outcome"] == "accepted",
        score=job.answer_type.confidence(best),
        shares=facts.get("scores") or facts.get("prior") or {},
    )


def predictions_of(job: Job, plan: Plan, decisions: list[Decision]) -> dict[str, Prediction]:
    """Return each text's best answer, with its calibrated confidence."""
    by_text = defaultdict(list)
    for decision in decisions:
        by_text[decision["id"]].append(decision)
    best = {
        i: found for i, its in by_text.items() if not is_pending(its) and (found := best_of(its))
    }
    rated = {i: job.answer_type.confidence(x) for i, x in best.items() if x["answer"] is not None}
    scores = np.array(list(rated.values()), float)
    scores = scaled(scores, plan["scale"]) if plan["scale"] else scores
    confidences = {i: round(x, 4) for i, x in zip(rated, scores.tolist(), strict=True)}
    return {
        i: _prediction(job, its, best[i], confidences.get(i))
        if i in best
        else Prediction(is_pending=True)
        for i, its in by_text.items()
    }


def read_shards(files: list[Path]) -> Iterator[list[Decision]]:
    """Yield the decisions of all steps, one shard at a time, which saves memory."""
    for shard in dict.fromkeys(path.parent.name for path in files):
        yield read_records(*(path for path in files if path.parent.name == shard))


@dataclass(frozen=True)
class Results:
    job: Job
    plan: Plan
    rows: list[Row]
    texts: list[str]  # For each row.
    gold: dict[int, Gold]  # By row.
    predictions: dict[str, Prediction]  # By the text's id.
    # Returns the embeddings of some texts by their ids, as a large file's do not fit in memory.
    vectors: Callable[[Collection[str]], Mapping[str, str]] = lambda _: {}
    # For each training text, the prediction of a fit that leaves it out.
    left_out: dict[str, Prediction] = field(default_factory=dict)

    def prediction(self, identifier: str | None) -> Prediction:
        return self.predictions.get(identifier or "", NO_PREDICTION)

    @cached_property
    def first_rows(self) -> dict[str, int]:
        """Return the index of each text's first row."""
        return {row["id"]: n for n, row in reversed(list(enumerate(self.rows))) if row["id"]}

    @cached_property
    def random_order(self) -> list[str]:
        """Return the rows' texts in an order that is random, and the same in every run."""
        counts = Counter(row["id"] for row in self.rows if row["id"])
        return random_order(counts, self.job.question_key)

    def random_sample(self, store: Store) -> list[str]:
        """Return the start of the random order, as far as its rows are labelled or skipped."""
        unlabelled = {*self.unlabelled(store)}
        return list(takewhile(lambda each: each not in unlabelled, self.random_order))

    @cached_property
    def is_stopped(self) -> bool:
        return any(each.is_pending for each in self.predictions.values())

    def with_role(self, *roles: str) -> list[int]:
        return [n for n, row in enumerate(self.rows) if row["id"] and row["role"] in roles]

    def given(self, store: Store) -> dict[int, Gold]:
        """Return the label of each labelled row. A row whose labels conflict has none."""
        settled, spelt = store.settled, speller(self.job, self.plan["shared"]["options"])
        found = {n: gold for n, gold in self.gold.items() if self.rows[n]["id"] not in settled}
        for number, row in enumerate(self.rows):
            if row["id"] in settled.labels:
                found[number] = settled.labels[row["id"]]
        return {number: spelt(gold) for number, gold in found.items()}

    def labels_by_text(self, store: Store) -> dict[str, Gold]:
        """Return each labelled text's label, unless its rows have different gold labels."""
        labels = defaultdict(list)
        for number, gold in self.given(store).items():
            labels[self.rows[number]["id"]].append(gold)
        return {i: its[0] for i, its in labels.items() if i and its.count(its[0]) == len(its)}

    def found(self, store: Store) -> Counter[str | None]:
        """Return how many labelled rows have each label. The key None counts them all."""
        given = self.given(store)
        found = Counter[str | None]({None: len(given)})
        found.update(self.job.answer_type.label_counts(given.values()).elements())
        return found

    def unlabelled(self, store: Store) -> list[str]:
        """Return the id of each row that nobody has labelled or skipped."""
        ids = (row["id"] for number, row in enumerate(self.rows) if number not in self.gold)
        settled = store.settled
        answered = {*settled.labels, *settled.skipped, *settled.conflicts}
        return [each for each in ids if each and each not in answered]

    def eligible(self, store: Store) -> list[str]:
        """Return the id of each unlabelled row that a promise could cover."""
        return sorted(i for i in self.unlabelled(store) if self.prediction(i).is_eligible)

    def _embed(self, texts: list[str]) -> Array | None:
        ids = [self.job.answer_type.task(text)["id"] for text in texts]
        found = self.vectors({*ids})
        return as_matrix([found[each] for each in ids]) if found.keys() >= {*ids} else None

    def is_unlike_gold(self, rows: Iterable[int]) -> bool:
        """Return whether the texts of these rows differ from those with a gold label."""
        labelled = [self.texts[n] for n in self.gold if self.rows[n]["id"]]
        return texts_differ(
            labelled, [self.texts[n] for n in rows if n not in self.gold], self._embed
        )

    @cached_property
    def has_new_kinds(self) -> bool:
        """Return whether the rows that were added after the gold labels differ from those."""
        return self.is_unlike_gold(self.with_role("added"))


def results_of(
    job: Job,
    plan: Plan,
    rows: list[Row],
    texts: list[str],
    gold: list[Record],
    shards: Iterable[list[Decision]],
) -> Results:
    predictions: dict[str, Prediction] = {}
    for decisions in shards:
        predictions |= predictions_of(job, plan, decisions)
    labels = {each["row"]: each["gold"] for each in gold if each["row"] < len(rows)}
    return Results(job, plan, rows, texts, labels, predictions)
