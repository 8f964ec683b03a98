"""What `fast` and `best` add: cues, mentions, samples and a second opinion."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cascade.history import other_opinions
from bureau.cascade.kinds.new_inputs import FAILED, MOST_CALLS, behaviour, new_calls
from bureau.cascade.values.cues import cue_logits
from bureau.cascade.values.spans import spans_in
from bureau.jobs.names import LEARNED, LEARNED_STEP
from bureau.workflow.policies import load_policy
from samples import CODE, EXTRACT, TRIAGE

DOUBLE = CODE | {"tests": ["assert dobro(2) == 4", "assert dobro(0) == 0"]}
RIGHT, ALSO_RIGHT, SQUARE = (f"def dobro(n):\n    return {x}" for x in ("2 * n", "n + n", "n * n"))
BILL = "Freight of $40.00 and a deposit of $1,500.00 are due. We paid $7.25 in stamps and $3.00."


@pytest.mark.parametrize(("field", "value"), [("freight", 40), ("deposits", 1500), ("stamp", 7.25)])
def test_a_name_that_stands_by_a_value_chooses_it_for_review_if_no_model_is_asked(
    follow, field, value
):
    def never_asking(policy):
        step = policy["steps"][0]
        return {"steps": [step | {"extract": step["extract"] | {"cues": 0}}]}

    task = EXTRACT | {"text": BILL, "fields": {f"amount_of_{field}": "money"}}
    answer, _, requests = follow("job_extract", task, lambda *_: {}, edit=never_asking)
    assert ([*answer["answer"].values()], answer["status"], requests) == ([value], "review", [])


@pytest.mark.parametrize(
    ("text", "field", "kind"),
    [
        ("Amount: $40.00", "discount_amount", "money"),
        ("Date: 25/12/2026", "due_date", "date"),
    ],
)
def test_a_field_that_may_be_absent_goes_to_the_model(follow, text, field, kind):
    task = EXTRACT | {"text": text, "fields": {field: kind}}
    answer, _, requests = follow(
        "two_opinions", task, lambda *_: {"text": "N/A", "written_logprob": 0}
    )
    assert (answer["answer"], len(requests)) == ({field: None}, 2)


def test_a_model_that_finds_nothing_where_the_text_names_the_field_is_not_believed(follow):
    task = EXTRACT | {"text": "Total $40.00, total with tax $44.00", "fields": {"total": "money"}}
    answer, _, requests = follow("job_extract", task, {"text": "N/A", "written_logprob": 0})
    assert (answer["answer"], answer["status"], len(requests)) == ({"total": 44.0}, "review", 1)


def test_a_value_that_code_put_in_for_a_model_confirms_no_other(follow):
    task = EXTRACT | {"text": "Fee $40.00, fee $45.00", "fields": {"fee": "money"}}
    replies = ({"text": text, "written_logprob": 0} for text in ("N/A", "40.00"))
    answer, *_ = follow("two_opinions", task, *replies)
    assert (answer["answer"], answer["status"]) == ({"fee": 40.0}, "review")


@pytest.mark.parametrize(
    ("field", "said", "status"),
    [
        ("freight", ["12.00"], "accepted"),
        ("extra", ["12.00", "12.00"], "accepted"),
        ("extra", ["12.00", "40.00"], "review"),
    ],
)
def test_a_value_needs_its_name_or_another_model_however_sure_the_first_is(
    follow, field, said, status
):
    task = EXTRACT | {"text": "Goods $40.00. Freight $12.00.", "fields": {field: "money"}}
    answer, *_ = follow(
        "two_opinions", task, *({"text": each, "written_logprob": 0} for each in said)
    )
    assert answer["status"] == status


@pytest.mark.parametrize(
    ("text", "field", "keys"),
    [
        ("Total $40.00", "tax", {}),
        ("No tax applies. Total $40.00", "tax", {}),
        ("Freight $40.00", "freight", {"descriptions": {"freight": "of the return"}}),
        ("Freight $40.00", "freight", {"question": "Give the return's costs."}),
    ],
)
def test_a_name_confirms_only_what_it_points_to_and_alone_asks_for(follow, text, field, keys):
    task = EXTRACT | {"text": text, "fields": {field: "money"}} | keys
    replies = ({"text": each, "written_logprob": 0} for each in ("40.00", "N/A"))
    assert follow("two_opinions", task, *replies)[0]["status"] == "review"


@given(st.text("0123456789.,/ R$\netotalfrç", max_size=60), st.text(max_size=12))
def test_any_text_and_name_give_a_logit_for_each_candidate(text, name):
    if spans := spans_in(text, "money"):
        logits, absent = cue_logits(text, spans, name, "money")
        assert len(logits) == len(spans) and absent < max(logits) < 100


def test_an_amount_may_be_given_in_thousands_or_millions():
    spans = spans_in("R$ 2,5 mil, $3 million and 4 miles", "money")
    assert [float(*span.readings.values()) for span in spans] == [2500, 3e6, 4]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Pago no boleto.", "BOLETO"), ("Nem boletos, nem cartão: o outro.", "PIX")],
)
def test_one_named_option_gains_and_several_lose(follow, text, expected):
    task = TRIAGE | {"text": text, "options": ["CARTÃO", "PIX", "BOLETO"]}
    scores = {"cartão": -1, "pix": -1.2, "boleto": -1.1}
    assert follow("two_opinions", task, lambda *_: {"logprobs": scores})[1][0]["answer"] == expected


@pytest.mark.parametrize("policy", ["fast", "best"])
def test_our_policies_accept_no_label_or_value_from_one_model_however_sure(follow, policy):
    labels, values = iter("abc"), iter(["12.00", "40.00"])
    task = TRIAGE | {"options": ["a", "b", "c"]}
    scores = dict.fromkeys("abc", -20)
    answer, *_ = follow(policy, task, lambda *_: {"logprobs": scores | {next(labels): 0}})
    assert answer["status"] == "review"
    task = EXTRACT | {"text": "Goods $40.00. Freight $12.00.", "fields": {"extra": "money"}}
    answer, *_ = follow(policy, task, lambda *_: {"text": next(values), "written_logprob": 0})
    assert answer["status"] == "review"


@pytest.mark.parametrize("policy", ["fast", "best"])
def test_our_policies_can_answer_a_users_file(defaults, policy):
    for kind, ask in {"triage": "words", "extract": "spans", "filter": "conditions"}.items():
        steps = load_policy(policy, defaults, {kind})
        assert {step["methods"][kind]["ask"] for step in steps} == {ask}


def test_a_function_must_pass_the_tests_that_it_was_not_shown(follow):
    def showing_one(policy):
        [step] = policy["steps"]
        return {"steps": [step | {"code": step["code"] | {"shown_tests": 1}}]}

    answer, _, [request] = follow("P2", CODE, {"text": SQUARE}, edit=showing_one)
    assert [test in str(request) for test in CODE["tests"]] == [True, False, False, False]
    assert answer["status"] == "review"


@pytest.mark.parametrize(
    ("chosen", "status", "asked"),
    [("aa", "accepted", 2), ("aba", "accepted", 3), ("abb", "accepted", 3), ("abc", "review", 3)],
)
def test_a_label_is_accepted_from_two_models_and_the_third_is_asked_last(
    follow, chosen, status, asked
):
    task = TRIAGE | {"options": ["a", "b", "c"]}
    replies = [{"logprobs": dict.fromkeys("abc", -9) | {each: 0}} for each in chosen]
    answer, _, requests = follow("two_opinions", task, *replies)
    assert (answer["answer"], answer["status"], len(requests)) == (chosen[-1], status, asked)


def test_a_value_that_could_not_be_read_does_not_confirm_an_absent_one(follow):
    task = EXTRACT | {"text": "Amount: $40.00", "fields": {"discount_amount": "money"}}
    absent, invented = ({"text": text, "written_logprob": 0} for text in ("N/A", "99.00"))
    assert follow("two_opinions", task, invented, absent)[0]["status"] == "review"
    assert (
        follow("two_opinions", task, absent | {"written_logprob": -1}, absent)[0]["status"]
        == "accepted"
    )


def test_the_learned_tier_confirms_nothing():
    learned = {"outcome": "rejected", "model": LEARNED, "step": LEARNED_STEP, "doubt": ""}
    other = learned | {"model": "a", "step": "1-answer"}
    assert other_opinions([learned, other], ["b"]) == [other]


def test_a_model_cannot_confirm_itself(follow):
    def all_on_one(policy):
        return {"steps": [step | {"model": "tier2"} for step in policy["steps"]]}

    task = TRIAGE | {"options": ["a", "b"]}
    answer, *_ = follow(
        "two_opinions", task, lambda *_: {"logprobs": {"a": 0, "b": -9}}, edit=all_on_one
    )
    assert answer["status"] == "review"


def test_the_function_that_others_agree_with_wins_over_one_that_only_passes(follow):
    written = [{"text": code} for code in (SQUARE, RIGHT, ALSO_RIGHT)]
    answer, decisions, requests = follow("two_opinions", DOUBLE, *written)
    assert [each["outcome"] for each in decisions] == ["accepted"]
    assert answer["answer"] == RIGHT and len({each.get("seed") for each in requests}) == 3


def test_a_later_sample_settles_two_that_pass_and_disagree(follow):
    written = [{"text": code} for code in (SQUARE, RIGHT, ALSO_RIGHT, "broken")]
    answer, decisions, _ = follow("tier3_alone", DOUBLE, *written)
    assert [each["outcome"] for each in decisions] == ["rejected", "accepted"]
    assert "disagree on dobro(3)" in decisions[0]["reason"] and answer["answer"] == RIGHT


def test_a_function_with_no_second_opinion_is_kept_for_review(follow):
    answer, *_ = follow("two_opinions", DOUBLE, {"text": RIGHT}, *[{"text": "broken"}] * 2)
    assert (answer["answer"], answer["status"]) == (RIGHT, "review")


LITERALS = st.recursive(
    st.integers() | st.booleans() | st.text() | st.none(), st.lists, max_leaves=4
)


@given(st.lists(st.lists(LITERALS, max_size=3), min_size=1, max_size=4))
def test_new_calls_are_python_and_no_test_makes_them(arguments):
    made = [f"f({', '.join(map(repr, each))})" for each in arguments]
    calls = new_calls("f", [f"assert {call} == 1" for call in made])
    assert len(calls) <= MOST_CALLS and not {*calls} & {*made}
    assert all(compile(call, "", "eval") for call in calls)


def test_results_are_marked_in_the_sandbox_and_braces_stay_text(sandbox):
    calls = ["f(1)", "f(-1)", "f(0)", "f({'{a}': 1})"]
    first, second, *failed = behaviour(sandbox, "def f(n): return {1 / n}", "f", calls)
    assert first != second and FAILED not in (first, second) and failed == [FAILED] * 2
    assert behaviour(sandbox, "import os; os._exit(0)", "f", calls) == [FAILED] * 4
