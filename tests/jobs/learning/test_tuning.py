"""The choice of tiers and of accepted rows, on scripted decisions."""

import math
from dataclasses import replace

import pytest

from bureau.cascade.kinds.weighing import weigh
from bureau.jobs.coverage import missed_labels
from bureau.jobs.spec import Job
from bureau.jobs.learning.results import Results
from bureau.jobs.output.summary import summarise
from bureau.jobs.learning.tuning import tune
from bureau.jobs.certification.decide import settle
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


def conclusion(answer_of, ids, blank=(), job=JOB, **standing):
    """Every fifth row certifies, and every label is a."""
    rows = [{"id": each, "role": "" if n % 5 else "certifies"} for n, each in enumerate(ids)]
    given = {n: "a" for n, row in enumerate(rows) if row["role"] and n not in blank}
    base = {"status": "review", "model": "learned", "eligible": True, "reason": ""}
    answers = {each: base | answer_of(each) for each in ids}
    tuning = {"certifying": len(given), "own_labels": len(given), "added": 0, "is_whole": True}
    tuning |= {"scale": [1, 0], "evidence": {}, "sample_skipped": 0, "sample_foreign": False}
    tuning |= {"labels_needed": 118, "shared": {}} | standing
    acceptance, verdicts = settle(Results(job, tuning, rows, answers, given), None, {})
    return summarise(job, tuning, acceptance, verdicts, {})


def sure_unless_bad(identifier):
    return {"answer": "b" if identifier == "bad" else "a", "confidence": 0.99}


def test_a_wrong_text_counts_as_often_as_it_stands():
    good = list(map(str, range(1000)))
    assert conclusion(sure_unless_bad, ["bad", *good])["promised"] == 0.95
    repeated = conclusion(sure_unless_bad, ["bad"] * 200 + good)
    assert (repeated["promised"], repeated["accepted"]) == (None, 0)
    assert "do not show 95% (40 wrong of 240)" in repeated["lines"][-1]


def test_a_drawn_row_with_no_label_counts_as_wrong_and_is_left_for_review():
    ids = list(map(str, range(1000)))
    few = conclusion(sure_unless_bad, ids, blank={5}, sample_skipped=1)
    assert (few["promised"], few["accepted"], few["review"]) == (0.95, 800, 1)
    many = conclusion(sure_unless_bad, ids, blank=range(0, 1000, 25), sample_skipped=40)
    assert (many["promised"], many["accepted"]) == (None, 0)
    assert "40 rows were drawn" in many["lines"][-2] and "40 wrong of 200" in many["lines"][-1]


def test_a_job_that_failed_its_test_accepts_no_row_of_another_file():
    ids, standing = list(map(str, range(100))), {"certifying": 0, "own_labels": 0}
    assert conclusion(sure_unless_bad, ids, **standing)["accepted"] == 80
    failed = conclusion(sure_unless_bad, ids, job=replace(JOB, failed_test=True), **standing)
    assert not failed["accepted"] and "did not show its target" in failed["lines"][-1]


@pytest.mark.parametrize(
    ("role", "found", "warned"), [("", 0, 1), ("", 20, 0), ("corrected", 0, 0)]
)
def test_a_label_that_is_hardly_ever_found_gets_a_warning(role, found, warned):
    answers = ["yes"] * 5 + ["no"] * 95 + ["yes"] * found + ["no"] * (1000 - found)
    statuses = ["given"] * 100 + ["accepted"] * 1000
    verdicts = [{"answer": a, "status": s} for a, s in zip(answers, statuses, strict=True)]
    lines = missed_labels(Job("classify", "", "").answer_type, [{"role": role}] * 1100, verdicts)
    assert ["'yes' on 0 rows, of about 50" in line for line in lines] == [True] * warned


def test_too_few_labels_accept_nothing_and_say_how_many_are_needed():
    found = conclusion(sure_unless_bad, list("abcdefghij"), certifying=0)
    assert not found["accepted"] and "at least 118 labelled rows" in found["lines"][-1]


@pytest.mark.parametrize("negates", [False, True])
def test_a_negated_filter_is_not_said_to_accept_rows_without_a_target(negates):
    found = conclusion(sure_unless_bad, list("abc"), certifying=0, shared={"negates": negates})
    assert ("without --target, the likely ones are" in found["lines"][-1]) != negates
