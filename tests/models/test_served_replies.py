"""What is no answer must not become one, whatever a server ignores. All on a mock."""

import math

import pytest

from bureau.files.errors import BureauError
from bureau.models.request import Request
from samples import EXTRACT
from servers import SURE, Mock, ask, request, scripted

pytestmark = pytest.mark.slow

TASK = EXTRACT | {"text": "In November {1} Acme Ltd billed us.", "fields": {"firm": "text"}}
RIGHT = '{"firm": "Acme Ltd"}'
SCORED = request("Text: x", prefill="Label:", options=["billing", "outage"])
WRITTEN = request("List them.", max_tokens=40)


@pytest.fixture
def extract(follow, tmp_path):
    def extract(server, **keys):
        def reply(_, asked):
            return server.reply(tmp_path, Request.from_record(asked), **keys)

        return follow("job_extract", TASK, reply)[0]

    return extract


@pytest.mark.parametrize("prefills", [True, False])
@pytest.mark.parametrize(("answer", "firm"), [(RIGHT, "Acme Ltd"), ('{"firm": "N/A"}', None)])
def test_a_value_is_quoted_with_no_grammar(extract, prefills, answer, firm):
    found = extract(Mock(answer, prefills=prefills))
    assert (found["answer"], found["status"]) == ({"firm": firm}, "accepted")


@pytest.mark.parametrize("prefills", [True, False])
@pytest.mark.parametrize("answer", ["", " \n", '{"firm": "Apex"}', '{"month": "November"}'])
def test_an_empty_or_stray_reply_is_not_accepted(extract, prefills, answer):
    assert extract(Mock(answer, prefills=prefills))["status"] != "accepted"


@pytest.mark.parametrize("answer", ['"Acme Ltd"', 'In"', "November"])
def test_a_new_turn_is_not_read_as_the_rest_of_the_prefill(extract, answer):
    assert extract(Mock(answer, prefills=False))["status"] != "accepted"


@pytest.mark.parametrize(("value", "count"), [("", 1), ("Acme Ltd", 3)])
def test_a_value_is_weighed_through_its_stop_and_with_no_mask(tmp_path, value, count):
    asked = request("?", max_tokens=9, stop=['"'], weighed=True, grammar="root ::= x")
    reply = (server := Mock(f'{value}"}} and more')).reply(tmp_path, asked)
    assert reply["text"] == value
    assert reply["written_logprob"] == pytest.approx(count * math.log(SURE), abs=1e-5)
    assert "structured_outputs" not in server.log[0][1]


def test_an_empty_reply_is_left_unanswered_and_is_not_cached(tmp_path):
    for asked in (WRITTEN, SCORED, request("List them.", max_tokens=9, stop=["\n"])):
        with Mock("\nA1" if asked.stop else "").running() as (url, _):
            first, second = (ask(url, tmp_path, asked)[0] for _ in range(2))
        assert "empty" in first["error"] and not second["cached"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"message": {"content": None}}, "empty replies"),
        ({"message": {"content": "", "reasoning_content": "Hm"}}, "thinks before it answers"),
        ({"message": {"reasoning": "Hm"}}, "thinks before it answers"),
        ({"message": {"content": ["a"]}}, "not a chat completion"),
    ],
)
def test_a_server_that_never_answers_stops_the_run(tmp_path, choice, message):
    with scripted(lambda _: (200, {"choices": [choice]})) as (url, _):
        for asked in (WRITTEN, SCORED, request("?", max_tokens=4, weighed=True)):
            with pytest.raises(BureauError, match=message):
                ask(url, tmp_path, asked)


@pytest.mark.parametrize("logprob", [None, "x", math.nan, 3.0])
def test_a_broken_log_probability_is_none(tmp_path, logprob):
    choice = {"message": {"content": "a"}, "logprobs": {"content": [{"logprob": logprob}]}}
    server = scripted(lambda _: (200, {"choices": [choice]}))
    with server as (url, _), pytest.raises(BureauError, match="gives no log-probabilities"):
        ask(url, tmp_path, request("?", max_tokens=4, weighed=True))


def test_a_filtered_reply_is_no_answer(tmp_path):
    choice = {"message": {"content": "A1"}, "finish_reason": "content_filter"}
    with scripted(lambda _: (200, {"choices": [choice]})) as (url, _):
        assert "broke off" in ask(url, tmp_path, WRITTEN)[0]["error"]


@pytest.mark.parametrize("switch", ["enable_thinking", "thinking", "reasoning_effort"])
def test_thinking_is_off_by_default(extract, switch):
    assert extract(Mock(RIGHT, thinks="content", switch=switch))["status"] == "accepted"


def test_a_users_options_win(tmp_path):
    server = Mock("A2", thinks="content", switch="enable_thinking")
    options = {"enable_thinking": True, "tone": "dry"}
    assert server.reply(tmp_path, WRITTEN, template_options=options)["text"] == "A2"
    [(_, body)] = server.log
    assert body["chat_template_kwargs"] == options | {"thinking": True}
    assert "reasoning_effort" not in body
    with pytest.raises(BureauError, match="Turn thinking off"):
        server.reply(tmp_path, SCORED, template_options=options)
    short = request("List them.", max_tokens=3)
    assert "max_tokens" in server.reply(tmp_path, short, template_options=options)["error"]


def test_a_strict_server_is_not_sent_the_fields_that_it_refuses(tmp_path):
    def respond(body):
        unknown = body.keys() & {"reasoning_effort", "chat_template_kwargs"}
        unknown |= body.keys() & {"continue_final_message"}
        return (400, {"error": f"unknown: {unknown}"}) if unknown else Mock("outage").respond(body)

    with scripted(respond) as (url, _):
        assert ask(url, tmp_path, SCORED)[0]["logprobs"]["outage"] > -0.1
        with pytest.raises(BureauError, match="HTTP 400"):
            ask(url, tmp_path, WRITTEN, template_options={"tone": "dry"})


@pytest.mark.parametrize("thinks", ["reasoning_content", "content", "unopened"])
def test_a_thought_is_never_the_answer(extract, tmp_path, thinks):
    server = Mock("A2", thinks=thinks)
    assert server.reply(tmp_path, WRITTEN)["text"] == "A2"
    for cut in ({"max_tokens": 3}, {"max_tokens": 40, "stop": ["\n"]}):
        with pytest.raises(BureauError, match="thinks before it answers"):
            server.reply(tmp_path, request("List them.", **cut))
    with pytest.raises(BureauError, match="thinks before it answers"):
        extract(Mock(RIGHT, thinks=thinks))


@pytest.mark.parametrize("thinks", ["reasoning_content", "content"])
def test_the_start_of_a_thought_is_not_scored(tmp_path, thinks):
    with pytest.raises(BureauError, match="thinks before it answers"):
        Mock("billing", thinks=thinks).reply(tmp_path, SCORED)


def test_a_prefill_that_would_be_dropped_ends_the_question(tmp_path):
    server = Mock("outage", prefills=False)
    assert server.reply(tmp_path, SCORED)["logprobs"]["outage"] > -0.1
    assert server.log[-1][1]["messages"] == [{"role": "user", "content": "Text: x\nLabel:"}]


def test_options_that_begin_alike_need_a_prefill(tmp_path):
    asked = request("Text: x", options=["card", "card fee"])
    assert Mock("card fee").reply(tmp_path, asked)["logprobs"]["card fee"] > -0.1
    assert "begin alike" in Mock("card fee", prefills=False).reply(tmp_path, asked)["error"]


def test_code_is_read_from_a_new_turn(tmp_path):
    asked = request("Write it.", prefill="```python\n", max_tokens=40, stop=["```"])
    server = Mock("Here:\n```python\nx = 1\n```\nDone.", prefills=False)
    assert server.reply(tmp_path, asked)["text"] == "x = 1\n"


def test_an_ignored_grammar_is_found_out(tmp_path):
    asked = request("?", max_tokens=4, grammar='root ::= "a"')
    assert Mock("b", grammars=True).reply(tmp_path, asked)["text"] == "a"
    with pytest.raises(BureauError, match="ignores grammars"):
        Mock("b").reply(tmp_path, asked)
    chosen = request("?", max_tokens=4, candidates=["a", "c"])
    assert "none of the candidates" in Mock("b").reply(tmp_path, chosen)["error"]


def test_a_prompt_that_the_server_cuts_is_too_long(tmp_path):
    server, asked = Mock("A1", context=2048), request("word " * 2100, max_tokens=40)
    assert server.reply(tmp_path, asked)["error"].startswith("too long")
    no_room = request("word " * 2030, max_tokens=40)
    assert server.reply(tmp_path, no_room)["error"].startswith("too long")
    assert server.reply(tmp_path, request("word " * 1900, max_tokens=40))["text"] == "A1"
    llama_server = Mock("A1", more={"timings": {}})
    assert llama_server.reply(tmp_path, asked)["text"] == "A1" and len(llama_server.log) == 1


def test_replies_of_the_first_revision_are_asked_again(tmp_path, monkeypatch):
    with Mock("A1").running() as (url, _):
        with monkeypatch.context() as earlier:
            earlier.setattr("bureau.models.engines.server.REVISION", 1)
            ask(url, tmp_path, WRITTEN)
        assert not ask(url, tmp_path, WRITTEN)[0]["cached"]
