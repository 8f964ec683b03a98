"""A long text is read by the sections that the embedder ranks first."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.cascade import relevance
from bureau.cascade.kinds.base import Context
from bureau.cascade.step import ask, judge
from bureau.files.records import read_records
from bureau.workflow.policies import load_policy
from samples import EXTRACT, TRIAGE, yes
from tickets import Desk, save

FILLER = "The weather stayed mild and the garden needed little water that month. "


def chosen(step, task, word):
    """The notes, from an embedder that looks for one word."""
    replies = {
        (r.id, r.part): {"logprobs": {option: float(word in option) for option in r.options}}
        for r in relevance.ask(step, [task], [])
    }
    return list(relevance.notes(step, [task], [], replies))


@given(st.text("ab \né😀", min_size=1, max_size=30).filter(str.strip), st.integers(701, 3000))
def test_the_chosen_sections_are_in_order_and_within_the_limit(defaults, piece, length):
    [step] = load_policy("job_classify", defaults, {"triage"})
    text = (piece * length)[:length]
    [note] = chosen(step, TRIAGE | {"text": text}, "b")
    [places] = note["facts"]["sections"].values()
    ends = [end for place in places for end in place]
    assert ends == sorted({*ends}) and ends[0] >= 0 and ends[-1] <= length
    assert 0 < sum(len(text[start:end].encode()) for start, end in places) <= 600


@pytest.mark.parametrize(("said", "outcome"), [("Oregon", "accepted"), ("N/A", "rejected")])
def test_a_value_is_placed_in_the_whole_text_and_an_absence_is_not_trusted(
    defaults, sandbox, said, outcome
):
    [step] = load_policy("job_extract", defaults, {"extract"})
    text = f"{FILLER * 100}The law of Oregon governs. {FILLER * 100}"
    task = EXTRACT | {"text": text, "fields": {"state": "text"}, "question": ""}
    notes = chosen(step, task, "Oregon")
    [request] = ask(step, [task], notes)
    assert "Oregon" in (shown := request["messages"][-1]["content"]) and len(shown) < 3000
    reply = request | {"model": step["models"][0], "text": said, "finish": "stop"}
    [decision] = judge(step, [task], notes, [reply | {"written_logprob": 0}], Context(sandbox))
    assert decision["outcome"] == outcome
    assert decision["facts"]["fields"]["state"].get("start", -1) == text.find(said)


@pytest.mark.parametrize("field", ["deposit", "total"])
@pytest.mark.parametrize(("later", "is_doubted"), [("250.00", False), ("300.00", True)])
def test_a_value_is_doubted_if_an_unread_section_gives_the_field_another(
    defaults, sandbox, field, later, is_doubted
):
    [step] = load_policy("job_extract", defaults, {"extract"})
    del step["methods"]["extract"]["cues"]
    text = f"{field}: $250.00. {FILLER * 100}\n{field}: ${later}."
    task = EXTRACT | {"text": text, "fields": {field: "money"}, "question": ""}
    [note] = chosen(step, task, "250")
    note["facts"]["sections"][field] = [[0, 500]]
    [request] = ask(step, [task], [note])
    reply = request | {"model": step["models"][0], "text": "250.00", "finish": "stop"}
    [decision] = judge(step, [task], [note], [reply | {"written_logprob": 0}], Context(sandbox))
    assert bool(decision["doubt"]) == is_doubted


@pytest.mark.parametrize(("chance", "outcome"), [(0.999, "accepted"), (0.001, "rejected")])
def test_a_condition_that_no_chosen_section_meets_may_hold_in_another(
    defaults, sandbox, chance, outcome
):
    [step] = load_policy("job_filter", defaults, {"filter"})
    task = {"id": "t", "kind": "filter", "records": {"row": FILLER * 99}, "conditions": ["a fee"]}
    [request] = ask(step, [task], notes := chosen(step, task, "fee"))
    reply = request | {"model": step["models"][0]} | yes(chance)
    assert judge(step, [task], notes, [reply], Context(sandbox))[0]["outcome"] == outcome


@pytest.mark.slow
def test_the_real_embedder_finds_the_section_and_the_story_shows_it(tmp_path):
    text = f"{FILLER * 60}The bank charged me a late fee on my mortgage. {FILLER * 60}"
    desk = Desk(tmp_path)
    save(tmp_path / "in.csv", [{"text": text}])
    desk.run("filter", "in.csv", "--where", "mentions a fee", "--config", "tiny", "-o", "out.csv")
    [reply, _] = read_records(*tmp_path.glob("*/results/job/filter/*/*/replies.jsonl"))
    assert "late fee on my mortgage" in reply["prompt"] and len(reply["prompt"]) < len(text) / 3
    story = desk.run("explain", "1", "out.csv")
    assert "Sections read for mentions a fee" in story
    assert story.count("A. mentions a fee") == story.count("B. mentions a fee") == 2
