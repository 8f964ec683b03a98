"""The choice of tiers, on scripted decisions."""

import math

import pytest

from bureau.cascade.kinds.weighing import weigh
from bureau.jobs.learning.tuning import tune
from bureau.jobs.spec import Job
from samples import FILTER, TRIAGE, yes

JOB = Job("classify", "", "", target=0.95, gold=["label"])
GOLD = [{"id": str(n), "gold": "ab"[n % 2], "is_row": True} for n in range(40)]


def decision(identifier, facts):
    outcome = "accepted" if facts["confidence"] >= 0.8 else "rejected"
    named = {"id": identifier, "outcome": outcome, "answer": facts["label"]}
    named["step"] = "1-model" if "logits" in facts else "0-learned"
    named["checks"] = [{"check": "confidence", "values": {"threshold": 0.8}}]
    return named | {"facts": facts, "merit": facts["confidence"]}


def tuned(logit_of_a):
    """The learned tier always says b, and is right half of the time."""
    prior = {"b": 0.6, "a": 0.4}
    learned = [decision(g["id"], {"label": "b", "confidence": 0.6}) for g in GOLD]
    tried = [decision(g["id"], weigh({"a": logit_of_a(g), "b": 0}, prior, {})) for g in GOLD]
    return tune(JOB, {"learned": "answers"}, GOLD, learned, {"1-classify": tried})


def test_a_model_is_asked_if_it_mends_rows_even_behind_a_label_bias():
    found = tuned(lambda gold: 9 + (gold["gold"] == "a"))
    assert {"tried": 40, "mended": 20, "broken": 0}.items() < found["evidence"][
        "1-classify"
    ].items()
    assert 0.6 < found["steps"]["1-classify"]["below_merit"] < 0.61


def test_a_model_that_guesses_is_not_asked():
    found = tuned(lambda gold: 9 * (int(gold["id"]) % 4 < 2))
    assert found["steps"]["1-classify"]["below_merit"] == 0


def test_a_second_model_is_tried_on_rows_that_the_label_bias_made_look_sure():
    prior = {"b": 0.6, "a": 0.4}
    learned = [decision(g["id"], {"label": "b", "confidence": 0.6}) for g in GOLD]
    # The first says a with certainty throughout, and is right on half of those that are a.
    logits = {
        "1-first": lambda n: 9 + (n % 4 == 0),
        "2-second": lambda n: 9 if n % 2 == 0 else -9,
    }
    tiers = {
        step: [decision(str(n), weigh({"a": logit(n), "b": 0}, prior, {})) for n in range(40)]
        for step, logit in logits.items()
    }
    assert {each["outcome"] for each in tiers["1-first"]} == {"accepted"}
    evidence = tune(JOB, {"learned": "answers"}, GOLD, learned, tiers)["evidence"]
    assert evidence["1-first"]["asked_below"]
    assert evidence["2-second"]["mended"] == 10 and evidence["2-second"]["asked_below"]


def test_a_model_sees_the_labels_words_and_every_section(follow):
    task = TRIAGE | {"options": ["card_lost", "other"], "text": "word " * 1000}
    first, second = ({"logprobs": {"card lost": -a, "other": -b}} for a, b in ((2, 1), (0, 9)))
    answer, [decided], requests = follow("job_classify", task, first, second)
    assert (answer["answer"], answer["status"], len(requests)) == ("card_lost", "accepted", 2)
    assert decided["merit"] == pytest.approx(1 / (1 + math.exp(-4)), abs=1e-5)


def test_each_condition_may_hold_in_another_section(follow):
    task = FILTER | {"records": {"R1": "word " * 1000}}
    assert follow("job_filter", task, *map(yes, (0.99, 0.1, 0.1, 0.99)))[0]["answer"] == ["R1"]
    assert follow("job_filter", task, *map(yes, (0.99, 0.99, 0.1, 0.1)))[0]["answer"] == []
