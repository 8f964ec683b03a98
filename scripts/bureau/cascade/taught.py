"""Predictions of a learner that was trained on the labels' names and on a teacher's labels."""

import numpy as np

from bureau.cascade.kinds import label_sets
from bureau.cascade.kinds.base import Attempt
from bureau.cascade.kinds.filter.caveats import MATCHES_FOUND
from bureau.cascade.kinds.weighing import (
    BY_THE_NAMES,
    DISAGREEMENT,
    MANY_LABELS,
    OPINIONS,
    SHORTLIST,
)
from bureau.cascade.kinds.yes_no import NO, YES
from bureau.cascade.types import CAVEAT, Task, text_of
from bureau.files.records import Record
from bureau.models.learners import LABEL, LABELS, Shares
from bureau.models.learners.from_names import BY_MODEL, BY_NAMES, FIT, RECALL

_TIERS = {BY_NAMES: BY_THE_NAMES, BY_MODEL: "by the model's labels of other rows"}
_DILUTED = 2000  # In a text of more characters, one passage barely affects the embedding.
NO_FIT = "the text fits none of the labels, so you may need a new label"


def taught_label_set(task: Task, shares: Shares) -> Attempt:
    """Return a multi-label attempt, always with a doubt, as such sets are seldom exactly right."""
    options, chances = task["options"], shares[LABELS]
    ranked = [options[index] for index in np.argsort(-chances, kind="stable")]
    count = max(SHORTLIST, int((chances >= 0.5).sum())) if len(options) > MANY_LABELS else None
    every = dict(zip(options, chances.round(6).tolist(), strict=True))
    prior = {each: every[each] for each in ranked if each in (task.get("shown") or ranked[:count])}
    unlisted = float(np.prod([1 - every[each] for each in options if each not in prior]))
    by_names = label_sets.joined(
        x for x, its in zip(options, shares[BY_NAMES], strict=True) if its >= 0.5
    )
    facts: Record = {"prior": prior, OPINIONS: {BY_THE_NAMES: by_names}} | label_sets.facts_of(
        prior, unlisted
    )
    return Attempt(facts["label"], facts["confidence"], facts, doubt=label_sets.UNTESTED_DOUBT)


def taught_attempt(task: Task, shares: Shares) -> Attempt:
    """Return a single-label attempt, with a doubt unless the names and the teacher agree."""
    options, chances = task["options"], shares[LABEL]
    ranked = [options[index] for index in np.argsort(-chances, kind="stable")]
    listed = task.get("shown") or ranked[: SHORTLIST if len(options) > MANY_LABELS else None]
    every = dict(zip(options, chances.round(6).tolist(), strict=True))
    opinions = {words: options[shares[n].argmax()] for n, words in _TIERS.items() if n in shares}
    label, doubt = ranked[0], ""
    if "shown" in task:
        doubt = "passed on to the language model, which has labelled this row"
    elif len(opinions) < len(_TIERS):
        doubt = "predicted only from the labels' names; no language model confirmed it"
    elif {*opinions.values()} != {label}:
        doubt = DISAGREEMENT
    elif "records" in task and label == NO and len(text_of(task)) > _DILUTED:
        doubt = "a passage of this long text may meet the condition, and no model has read it"
    facts: Record = {"prior": {each: every[each] for each in ranked if each in listed}}
    facts |= {OPINIONS: opinions, "label": label, "confidence": every[label]}
    if shares[FIT] < 1:
        facts |= {FIT: round(float(shares[FIT]), 4), CAVEAT: (doubt := NO_FIT)}
    if "records" in task and RECALL in shares:
        facts[MATCHES_FOUND] = float(shares[RECALL][options.index(YES)])
    return Attempt(label == YES if "records" in task else label, every[label], facts, doubt=doubt)
