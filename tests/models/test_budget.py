"""A policy's budget is a hard limit."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.files.records import read_records
from bureau.models.budget import OVER_BUDGET, affordable
from bureau.models.request import Request
from folders import Folder
from samples import CODE, FILTER, PROBLEM, function, write_tasks
from tickets import Desk

pytestmark = pytest.mark.slow


@given(st.text(max_size=200), st.integers(0, 300), st.floats(0, 5000), st.integers(1, 3))
def test_what_is_asked_fits_the_allowance_even_at_a_token_a_byte(text, longest, allowance, count):
    cards = [{"source": {"url": ""}, "parameters": 2e9}] * count
    request = Request([{"role": "user", "content": text}], max_tokens=longest)
    [kept] = affordable([request], [allowance], cards)
    if kept:
        assert 2 * count * (len(text.encode()) + kept.max_tokens) <= allowance
        assert min(longest, 48) <= kept.max_tokens <= longest
    else:
        assert 2 * count * (len(text.encode()) + longest + 20) > allowance


def test_a_request_is_allowed_what_its_task_has_left(follow):
    poor = function("n") | {"compute": 250}
    script = [poor, poor, *[OVER_BUDGET] * 6]
    answer, decisions, requests = follow("best_of_n", CODE, *script, budget=600)
    assert [each["allowance"] for each in requests[:3]] == [600, 350, 100]
    assert (answer["compute"], decisions[2]["outcome"]) == (500, "skipped")


def test_the_records_of_a_block_pay_for_it_together(follow):
    *_, requests = follow("blocks", FILTER, lambda *_: {"text": "none"}, budget=10)
    assert [each["allowance"] for each in requests] == [60, 60]


def test_a_task_that_cannot_pay_for_its_first_step_is_left_for_review(follow):
    answer, *_ = follow("one_try", CODE, OVER_BUDGET, budget=1)
    assert (answer["answer"], answer["status"]) == (None, "review") and "budget" in answer["reason"]


def test_no_problem_passes_its_budget_with_a_real_model(tmp_path):
    folder, budget = Folder(tmp_path, ["mbpp"]), 20
    write_tasks(tmp_path / "mbpp.jsonl", PROBLEM | {"test_list": ["assert double(0) == 1 / 7"] * 2})
    mbpp = {"source": "mbpp.jsonl", "tasks": 1, "policies": ["one_try", "role_swarm"]}
    folder.run(f"mbpp={json.dumps(mbpp | {'budget': budget})}")
    assert all(0 < spent <= budget for spent in folder.table("mbpp").most_compute)
    replies = read_records(*folder.results.glob("mbpp/*/*/*/replies.jsonl"))
    assert any("max_tokens" in r for r in replies) and any("over_budget" in r for r in replies)
    assert "all agree" in Desk(tmp_path).run("verify", folder.results, "--sample", "5")
