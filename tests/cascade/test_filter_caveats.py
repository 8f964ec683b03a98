"""With few labelled rows, a filter's answer must earn the status `likely`."""

import numpy as np
import pytest

from bureau.cascade import learning
from bureau.cascade.kinds.base import Attempt, Case, Context
from bureau.cascade.kinds.filter.caveats import NEGATION, UNTESTED_NO, WEAK_YES, caveat_of
from bureau.cascade.kinds.weighing import OPINIONS
from bureau.cascade.step import ask, judge
from bureau.cascade.types import CAVEAT
from bureau.models.vectors import as_text
from bureau.workflow.policies import load_policy

SHARED = {"kind": "filter", "options": ["yes", "no"], "conditions": ["a fee"], "fields": {}}


def caveats(sandbox, matches=range(40), **flags):
    """Return the caveats by answer. The first 40 of the 200 rows are near the condition."""
    angles = np.r_[np.linspace(0, 0.3, 40), np.linspace(1.4, 1.8, 160), 0]
    tasks = [
        SHARED | flags | {"id": str(n), "records": {"row": chr(0x4E00 + n)}} for n in range(201)
    ]
    replies = [
        {"id": task["id"], "part": "vector", "model": "learned", "vector": as_text(vector)}
        for task, vector in zip(tasks, np.c_[np.cos(angles), np.sin(angles)], strict=True)
    ]
    said = {str(n): {"yes" if n in matches else "no": 1.0} for n in range(0, 200, 2)}
    method = {"learner": learning.FROM_NAMES, "checks": {}}
    gold = [{"id": "200", "gold": "yes", "is_row": False}]
    attempts = learning.fit(method, tasks, replies, gold, said)[1]
    step = {"name": "0-learned", "models": ["learned"], "methods": {"filter": method}}
    decisions = judge(step, tasks, [], replies, Context(sandbox, None, attempts))
    assert not decisions[-2]["doubt"]
    return {each["answer"]: each["facts"].get(CAVEAT) for each in decisions}


def test_a_no_has_no_caveat_if_the_learner_finds_the_teachers_matches(sandbox):
    assert caveats(sandbox, few_labels=True) == {True: None, False: None}


@pytest.mark.parametrize("matches", [{*range(40), *range(40, 200, 10)}, range(8)])
def test_a_no_has_a_caveat_if_the_matches_are_scattered_or_too_few(sandbox, matches):
    assert caveats(sandbox, matches, few_labels=True)[False] == UNTESTED_NO
    assert caveats(sandbox, matches)[False] is None


@pytest.mark.parametrize(("chance", "caveat"), [(0.89, WEAK_YES), (0.9, "")])
def test_a_yes_needs_the_learners_own_confidence(chance, caveat):
    task, facts = {"few_labels": True}, {"prior": {"yes": chance}, OPINIONS: {}}
    assert caveat_of(Case(task, "row", {}, None), Attempt(True, chance, facts)) == caveat
    by_model = Attempt(True, 0.99, {})
    assert caveat_of(Case(task, "row", {}, None, learned={"facts": facts}), by_model) == caveat


def test_a_negation_gives_both_answers_a_caveat(sandbox):
    found = caveats(sandbox, few_labels=True, negates=True)
    assert found == {True: NEGATION, False: NEGATION}


@pytest.mark.parametrize("few_labels", [False, True])
@pytest.mark.parametrize("lead", [9, -9])
def test_the_no_of_a_model_alone_has_a_caveat_and_still_ends_the_cascade(
    defaults, sandbox, few_labels, lead
):
    step = load_policy("best", defaults, {"filter"})[-1]
    task = SHARED | {"id": "t", "records": {"row": "x"}, "few_labels": few_labels}
    reply = {"model": step["models"][0], "logprobs": {"Yes": lead, "No": 0}}
    replies = [each | reply for each in ask(step, [task], [])]
    [decision] = judge(step, [task], [], replies, Context(sandbox))
    assert decision["outcome"] == "accepted"
    assert (CAVEAT in decision["facts"]) == (few_labels and lead < 0)
