"""The shipped policies, with scripted replies in place of a model's."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cascade.calibration import fit
from bureau.cascade.kinds.code import code_in
from bureau.cascade.kinds.extract import first_object
from bureau.cascade.kinds.triage import stated_option
from bureau.cascade.kinds.weighing import probabilities
from samples import CODE, EXTRACT, PUBLISHED, TRIAGE, function, yes


def letters(*logits):
    return {"logprobs": dict(zip("ABC", logits, strict=True))}


def fields(cnpj="12345678000195", total="1.200.50", evidence="Total de R$ 1.200,50"):
    return {"text": json.dumps({"cnpj": cnpj, "total": total, "evidence": evidence})}


def test_raw_confidence_accepts_what_calibration_doubts(follow):
    answer, *_ = follow("P3", TRIAGE, letters(3, 0, 0))
    assert (answer["answer"], answer["status"], answer["model"]) == (
        "SUPORTE",
        "accepted",
        "smollm2-360m",
    )
    answer, decisions, _ = follow(
        "P4", TRIAGE, letters(3, 0, 0), letters(0, 0, 3), letters(0, 9, 0)
    )
    assert (answer["answer"], answer["model"]) == ("FINANCEIRO", "granite3.3-2b")
    # exp(0.5 / 1.6) / (exp(0.5 / 1.6) + 2)
    assert decisions[0]["reason"] == "calibrated probability 0.406 is below 0.85"


def test_the_same_option_must_win_in_reverse(follow):
    answer, _, requests = follow("P4", TRIAGE, letters(0, 0, 9), letters(12, 0, 0))
    assert (answer["answer"], answer["status"]) == ("VENDAS", "accepted")
    assert "A) VENDAS" in requests[1]["messages"][-1]["content"]
    answer, decisions, _ = follow(
        "P4", TRIAGE, letters(0, 0, 9), letters(0, 0, 9), letters(0, 1, 0)
    )
    assert decisions[0]["reason"] == "SUPORTE wins in reverse order, not VENDAS"
    assert (answer["answer"], answer["status"]) == ("FINANCEIRO", "review")


def test_closure_saves_a_rationale_that_runs_out(follow):
    doubt, cut = [letters(0, 0, 1)] * 2, {"text": "A cobrança em dobro é um"}
    answer, _, requests = follow("P5a", TRIAGE, *doubt, cut)
    assert (answer["answer"], answer["status"], requests[-1]["max_tokens"]) == (
        "VENDAS",
        "review",
        45,
    )
    answer, _, requests = follow("P5b", TRIAGE, *doubt, cut | letters(0, 5, 0))
    assert (answer["answer"], answer["status"], requests[-1]["max_tokens"]) == (
        "FINANCEIRO",
        "accepted",
        65,
    )
    assert requests[-1]["closure"].strip() == "Resposta final:"


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("É cobrança.\nResposta final: B", "FINANCEIRO"),
        ("Resposta final: **C) VENDAS**", "VENDAS"),
        ("The answer is financeiro.", "FINANCEIRO"),
        ("A resposta depende do caso. Resposta final: B", "FINANCEIRO"),
        ("Resposta final: A equipe de", None),
        ("Resposta final: F", None),
        ("B is about money", None),
    ],
)
def test_a_written_answer_is_read(text, option):
    assert stated_option(text, TRIAGE["options"]) == option


def test_evidence_is_placed_and_values_are_normalised_by_code(follow):
    answer, [decision], _ = follow("P4", EXTRACT, fields())
    assert (answer["answer"], answer["status"], answer["flags"]) == (
        EXTRACT["gold"],
        "accepted",
        [],
    )
    span = decision["checks"][0]["values"]
    assert EXTRACT["text"][span["start"] : span["end"]] == "Total de R$ 1.200,50"


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (fields(evidence="Total geral"), "quotation is not in the text"),
        (fields(evidence="R$ 1"), "shorter than 5"),
        (fields(total="1.300,00"), "1300.0 is not in the text"),
        (fields(total="-1.200,50"), "not positive"),
        (fields(cnpj="11.222.333/0001-81"), "is not in the text"),
        (fields(cnpj="12.345.678/0001-96"), "is not in the text"),
        (fields(cnpj="12.345"), "cnpj has no value"),
        ({"text": '{"cnpj": "12', "finish": "length"}, "no value; the reply was cut"),
        ({"error": "too long: needs 9000 tokens"}, "too long"),
    ],
)
def test_an_extraction_without_grounds_escalates(follow, reply, reason):
    answer, decisions, _ = follow("P4", EXTRACT, reply, fields())
    assert reason in decisions[0]["reason"] and answer["model"] == "granite3.3-2b"


def test_a_wrong_check_digit_in_the_document_is_flagged_not_rejected(follow):
    task = EXTRACT | {"text": EXTRACT["text"].replace("12.345.678/0001-95", "12.ABC.345/01DE-36")}
    answer, *_ = follow("P4", task, fields(cnpj="12ABC34501DE36"))
    assert answer["status"] == "accepted" and "wrong check digits" in answer["flags"][0]


def test_a_repair_sees_the_code_and_one_counterexample(follow):
    answer, _, requests = follow("P4", CODE, function("1"), function("n * n"), function("n + n"))
    assert (answer["status"], answer["step"]) == ("accepted", "3-repair")
    prompt = requests[-1]["messages"][-1]["content"]
    assert all(part in prompt for part in ("return n * n", "dobro(3) must give 6, but gave 9"))
    assert "dobro(10)" not in prompt


def test_a_second_round_needs_half_of_the_tests_and_the_best_attempt_is_kept(follow):
    poor, half = function("n"), function("n * n")
    answer, decisions, _ = follow("P4", CODE, poor, half, poor)
    assert [each["outcome"] for each in decisions] == ["rejected"] * 3 + ["skipped"]
    assert (answer["status"], answer["step"]) == ("review", "2-escalate")
    answer, *_ = follow("P5b", CODE, poor, poor, half, poor, function("2 * n"))
    assert (answer["status"], answer["model"]) == ("accepted", "smollm3-3b")


def test_samples_stop_at_the_first_pass_or_when_the_budget_is_spent(follow):
    poor, dear = function("n"), {"compute": 250}
    answer, _, requests = follow("best_of_n", CODE, poor, poor, poor, function("2 * n"))
    assert answer["step"] == "4-sample"
    assert [each.get("seed") for each in requests] == [None, 1, 2, 3]
    answer, decisions, _ = follow("best_of_n", CODE, *[poor | dear] * 3, budget=600)
    assert (answer["status"], answer["compute"]) == ("review", 750)
    assert {each["reason"] for each in decisions[3:]} == {"750.0 of the budget of 600 is spent"}


def test_each_role_of_the_swarm_reads_the_one_before(follow):
    written = [function("1"), function("n * n"), function("n")]
    revised = [function("n + n"), function("2 * n")]
    ballots = [yes(p) for p in (0.9, 0.2, 0.6, 0.5, 0.1, 0.9)]
    answer, decisions, requests = follow(
        "role_swarm",
        CODE,
        {"text": " add."},
        *written,
        {"text": " it squares."},
        *revised,
        *ballots,
    )
    _, write, review, revise, *_ = (each["messages"][-1]["content"] for each in requests)
    assert "First, add." in write and "return n * n" in review and "because it squares." in revise
    outcomes = ["noted", "rejected", "noted", "rejected", "accepted"]
    assert [each["outcome"] for each in decisions] == outcomes
    assert "n + n" in answer["answer"] and len(decisions[-1]["votes"]) == 3


def test_the_swarm_stops_at_a_function_with_no_rival(follow):
    written = [function("n + n"), function("1"), function("n + n")]
    answer, *_ = follow("role_swarm", CODE, {"text": " add."}, *written)
    assert (answer["status"], answer["step"]) == ("accepted", "2-write")


def test_a_tasks_text_is_no_template(follow):
    text = "{{ 7 * 7 }} {% raw %} {options}"
    *_, [request] = follow("P1", TRIAGE | {"text": text}, letters(0, 1, 0))
    assert text in request["messages"][-1]["content"]


@given(st.text() | st.text('{}[]":,\\ud80 1`\n'))
def test_any_reply_can_be_read_and_stored(text):
    assert code_in(text) in text
    assert stated_option(text, ["X", "Y"]) in ("X", "Y", None)
    assert json.dumps(first_object(text), ensure_ascii=False).encode()


def test_code_and_json_are_found_among_other_words():
    assert code_in("Here:\n```python\nx = 1\n```\nDone.") == "x = 1"
    assert first_object('Sure {ok}: {"total": 14.850} Bye') == {"total": "14.850"}


def test_calibration_finds_the_constants_that_made_the_data():
    chance = random.Random(0)
    tasks, gold, replies = [], {}, []
    for number in range(600):
        logits = [chance.gauss(centre, 3) for centre in (2.5, 0, 0)]
        order = chance.choice(["given", "reversed"])
        shown = TRIAGE["options"][:: 1 if order == "given" else -1]
        tasks.append(TRIAGE | {"id": number})
        [gold[number]] = chance.choices(shown, probabilities(logits, **PUBLISHED))
        replies.append({"id": number, "part": order, **letters(*logits)})
    assert fit(tasks, gold, replies)["constants"] == pytest.approx(PUBLISHED, rel=0.15)
