"""Tuning the cascade on the training rows: which tiers to ask, when, and with what weight.

Each language model is tried on rows about which the learner is uncertain. It is kept only if it
fixes more rows than it breaks, by a sign test, and is then asked only below the confidence up to
which it gained. Its mean logit for each label is subtracted as its label bias, which suits labels
of similar frequency and overrates a rare one.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

import numpy as np
from scipy.special import bdtr

from bureau.cascade.calibration import fit_scale
from bureau.cascade.history import attempts, best_of, is_pending
from bureau.cascade.kinds import label_sets
from bureau.cascade.kinds.weighing import LABEL_BIAS, log, weigh
from bureau.cascade.learning import BLANK
from bureau.cascade.types import Decision, Outcome
from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.plan import Plan
from bureau.jobs.spec import Job

_CHANCE = 0.05  # The significance level of the sign test.
_WEIGHTS = (0.125, 0.25, 0.5, 1.0, 2.0)
_BLANK_ROWS = 16  # The blank text counts as this many rows, which steadies a small file.
_LEAST_TO_SCALE = 10
_LEAST_PREDICTIONS = 30


def _is_right(job: Job, decision: Decision, gold: Gold) -> bool:
    return job.answer_type.is_right(job.answer_type.answer(decision), gold)


def labels_by_id(gold: list[Record]) -> dict[str, list[Gold]]:
    grouped = defaultdict(list)
    for record in gold:
        if record["is_row"]:
            grouped[record["id"]].append(record["gold"])
    return dict(grouped)


def _label_bias(job: Job, tried: list[Decision]) -> dict[str, float]:
    """Return each label's mean logit, relative to the other labels of the same row."""
    blank = job.answer_type.task(BLANK)["id"]
    seen: dict[str, list[float]] = defaultdict(list)
    for decision in tried:
        logits = decision["facts"]["logits"]
        mean = fmean(logits.values())
        for label, each in logits.items():
            seen[label] += [each - mean] * (_BLANK_ROWS if decision["id"] == blank else 1)
    return {label: round(sum(its) / (len(its) + 2), 3) for label, its in seen.items()}


def _weighed(decision: Decision, tuning: Record) -> Decision:
    """Return the decision that the step would have made with this tuning."""
    if label_sets.YES_BIAS in tuning:
        facts = label_sets.weigh(decision["facts"], tuning)
    else:
        facts = weigh(decision["facts"]["logits"], decision["facts"]["prior"], tuning)
    merit: float = facts["confidence"]
    passed = all(
        merit >= each["values"]["threshold"] if each["check"] == "confidence" else each["passed"]
        for each in decision["checks"]
    )
    outcome: Outcome = "accepted" if passed else "rejected"
    return decision | {"facts": facts, "merit": merit, "outcome": outcome}


def _better(earlier: Decision, later: Decision) -> Decision:
    return best_of([earlier, later]) or later


@dataclass
class _Cascade:
    """The tiers chosen so far, with their best decision on each training task."""

    job: Job
    labels: dict[str, list[Gold]]
    latest: dict[str, Decision]

    def marks(self, decision: Decision) -> list[bool]:
        return [_is_right(self.job, decision, g) for g in self.labels[decision["id"]]]

    def best_weight(self, tried: list[Decision], tuning: Record) -> float:
        def loss(weight: float) -> float:
            return -sum(
                log(_weighed(each, tuning | {"weight": weight})["facts"]["scores"].get(gold, 0))
                for each in tried
                for gold in self.labels[each["id"]]
            )

        return min(_WEIGHTS, key=loss)

    def compare(self, tried: list[Decision]) -> Record:
        """Return how many rows a tier fixes and breaks, and the confidence below which it helps."""
        changes = sorted(
            (before["merit"], self.marks(_better(before, each))[0] - self.marks(before)[0])
            for each in tried
            if (before := self.latest.get(each["id"])) and before["outcome"] != "accepted"
        )
        mended, broken = (sum(change == sign for _, change in changes) for sign in (1, -1))
        found = {"tried": len(changes), "mended": mended, "broken": broken}
        if not mended or bdtr(broken, mended + broken, 0.5) > _CHANCE:
            return found | {"asked_below": 0}
        gains = list(accumulate(change for _, change in changes))
        return found | {"asked_below": changes[gains.index(max(gains))][0] + 1e-6}


def _marked(brief: Plan, cascade: _Cascade) -> list[tuple[float, bool]]:
    """Return pairs of a held-out confidence and whether that prediction was right.

    A row that was chosen as uncertain looks far harder when left out than it was, because later
    rounds chose its neighbours. So such a row counts with the prediction from before it was
    labelled.
    """
    kind, earlier = cascade.job.answer_type, brief.get("predictions", {})
    left_out = [each for each in cascade.latest.values() if each["id"] not in earlier]
    recent = [(i, each) for i, each in earlier.items() if each]
    # Older ones came from a weaker fit.
    recent = recent[-max(_LEAST_PREDICTIONS, len(recent) // 2) :]
    return [(kind.confidence(d), mark) for d in left_out for mark in cascade.marks(d)] + [
        (each["merit"], kind.is_right(each["answer"], cascade.labels[i][0])) for i, each in recent
    ]


def tune(
    job: Job,
    brief: Plan,
    gold: list[Record],
    learned: list[Decision],
    tiers: dict[str, list[Decision]],
) -> Plan:
    """Return the plan with each tier's tuning, and the calibration of the final confidence.

    `tiers` has each step's decisions on the trial tasks, in the cascade's order.
    """
    labels = labels_by_id(gold)
    kind, has_learned = job.answer_type, brief["learned"] == "answers"
    answers = attempts(learned) if has_learned else []
    cascade = _Cascade(job, labels, {d["id"]: d for d in answers if d["id"] in labels})
    steps, evidence = dict[str, Record](), dict[str, Record]()
    for step, decisions in tiers.items():
        tried = [each for each in attempts(decisions) if each["facts"]]
        tuning: Record = {}
        if job.multi:
            logits = [logit for each in tried for logit in each["facts"]["logits"].values()]
            tuning = {label_sets.YES_BIAS: label_sets.yes_bias(logits), "weight": 1.0 * has_learned}
            tuning |= {} if has_learned or brief.get("certifying") else {label_sets.UNTESTED: True}
            tried = [_weighed(each, tuning) for each in tried]
        elif kind.has_named_labels or (kind.has_options and has_learned):
            tuning[LABEL_BIAS] = _label_bias(job, tried)
            if has_learned:
                tuning["weight"] = cascade.best_weight(tried, tuning)
            tried = [_weighed(each, tuning) for each in tried]
        tried = [each for each in tried if each["id"] in labels]
        if has_learned:
            is_stopped = is_pending(decisions) or not cascade.latest
            evidence[step] = cascade.compare(tried) | {"is_stopped": is_stopped}
            tuning["below_merit"] = evidence[step]["asked_below"]
        for each in tried:
            before = cascade.latest.get(each["id"], {"outcome": "rejected", "merit": 0})
            if before["outcome"] != "accepted" and before["merit"] < tuning.get("below_merit", 2):
                cascade.latest[each["id"]] = _better(cascade.latest.get(each["id"], each), each)
        steps[step] = tuning
    marked = _marked(brief, cascade)
    scale = None
    if len(marked) >= _LEAST_TO_SCALE:
        scale = fit_scale(*map(np.array, zip(*marked, strict=True)))
    tuned: Plan = {"steps": steps, "evidence": evidence, "scale": scale}
    return brief | tuned
