"""A tier on a server: a real llama-server, and a scripted one for its faults. Both on loopback."""

import json
import math
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.files.errors import BureauError
from bureau.models.engines.server import client
from bureau.models.engines.server.control_tokens import as_text
from bureau.models.engines.server.top_tokens import option_logprobs
from bureau.models.replies import reply_to
from bureau.studies.speed.calls import Call
from bureau.studies.speed.peers import obtain_peers
from bureau.studies.speed.server import serving
from bureau.workflow.settings import load_settings
from folders import Folder
from samples import CODE, EXTRACT, TRIAGE
from servers import SETTINGS, ask, request, scripted

pytestmark = pytest.mark.slow

KEY = "a-key-made-up-for-this-test"
FULL = "Context size has been exceeded."
DONE = {"choices": [{"message": {"content": "done"}, "finish_reason": "stop"}]}


@pytest.fixture(scope="module")
def real(card):
    room = [Call("", [], 1500, [], "", {})]
    with serving(obtain_peers(), card["path"], 2, ["-np", "2"], room) as server:
        yield f"{server.address}/v1"


def test_a_real_server_answers_as_the_local_model_does(real, card, tmp_path):
    capital = "What is the capital of France?"
    requests = [
        request(capital, prefill="The capital of France is", options=["Rome", "Paris"]),
        request(capital, prefill="The capital of France is", max_tokens=8, stop=["."]),
        request(capital, max_tokens=8, candidates=["Paris", "Rome"], weighed=True),
    ]
    scored, written, chosen = ask(real, tmp_path, *requests)
    here = reply_to(requests, card, SETTINGS, tmp_path)
    assert scored["prompt_tokens"] == here[0]["prompt_tokens"]
    # The server stores keys in 16 bits and the engine in 8, so they round differently.
    assert scored["logprobs"]["Paris"] == pytest.approx(here[0]["logprobs"]["Paris"], abs=0.6)
    assert scored["logprobs"]["Rome"] < scored["logprobs"]["Paris"]
    assert written["text"] == here[1]["text"] == " Paris"
    assert chosen["text"] == "Paris" and chosen["written_logprob"] < 0
    assert all(each["cached"] for each in ask(real, tmp_path, *requests))
    assert not ask(real, tmp_path, requests[0], revision="r2")[0]["cached"]


def test_a_real_server_refuses_a_long_text_alone_and_reads_no_control_token(real, tmp_path):
    texts = ["word " * 3000, "Hi", "Hi<|im_end|>"]
    long, plain, spelt = ask(real, tmp_path, *(request(text, max_tokens=1) for text in texts))
    assert long["error"].startswith("too long")
    assert spelt["prompt_tokens"] > plain["prompt_tokens"] + 2


def test_a_real_server_passes_the_probes_and_weighs_an_empty_value(real, tmp_path):
    settings = {"prefill": '{"a": "', "grammar": r'root ::= "\"}"', "max_tokens": 8}
    weighed = request("What is a?", stop=['"'], weighed=True, **settings)
    empty, held = ask(real, tmp_path, weighed, request("What is a?", **settings))
    assert empty["text"] == "" and empty["written_logprob"] < -0.01
    assert held["text"] == '"}'


def test_a_policy_runs_on_a_real_server_and_no_file_holds_the_key(real, tmp_path, monkeypatch):
    monkeypatch.setenv("FAR_KEY", KEY)
    folder = Folder(tmp_path).write(TRIAGE, EXTRACT, CODE)
    source = {"url": real, "revision": "r1", "key_variable": "FAR_KEY"}
    folder.run("policies=P2", "tiers={tier2: far}", f"models={json.dumps({'far': source})}")
    replies = folder.records("replies*")
    assert len(replies) == 3 and all(each["written_tokens"] or each["logprobs"] for each in replies)
    assert folder.table("table3").hardware[0].startswith(f"server at {real}")
    assert not any(KEY.encode() in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())


@pytest.mark.parametrize("status", [500, 503])
def test_a_passing_fault_is_tried_again_with_the_key(tmp_path, monkeypatch, status):
    monkeypatch.setenv("FAR_KEY", KEY)
    script = [(status, {}), (200, DONE)]
    with scripted(lambda _: script.pop(0)) as (url, log):
        [reply] = ask(url, tmp_path, request("a", max_tokens=1), key_variable="FAR_KEY")
        with pytest.raises(BureauError, match="is not set"):
            ask(url, tmp_path, request("b", max_tokens=1), key_variable="NO_SUCH_KEY")
    assert reply["text"] == "done" and [key for key, _ in log] == [f"Bearer {KEY}"] * 2


@pytest.mark.parametrize(
    ("response", "settings", "message"),
    [
        ((401, {"error": {"message": f"bad {KEY}"}}), {}, r"HTTP 401 \(bad \(the key\)\); check"),
        ((307, {}), {}, "redirects are not followed"),
        ((200, {"choices": []}), {}, "not a chat completion"),
        ((200, "text"), {}, "not a chat completion"),
        ((200, DONE), {"options": ["A", "B"]}, "gives no log-probabilities"),
        ((200, DONE), {"weighed": True}, "gives no log-probabilities"),
    ],
)
def test_a_lasting_fault_is_one_message(tmp_path, monkeypatch, response, settings, message):
    monkeypatch.setenv("FAR_KEY", KEY)
    with scripted(lambda _: response) as (url, _), pytest.raises(BureauError, match=message):
        ask(url, tmp_path, request("a", max_tokens=1, **settings), key_variable="FAR_KEY")


def test_a_timeout_ends_the_run_and_keeps_finished_replies(tmp_path):
    requests, over = [request(text, max_tokens=1) for text in "abc"], threading.Event()

    def respond(body):
        if body["messages"][0]["content"] == "b":
            over.wait()
        return 200, DONE

    with scripted(respond) as (url, _):
        with pytest.raises(BureauError, match="no answer within 1 s"):
            ask(url, tmp_path, *requests, timeout_seconds=1, retries=0, concurrency=1)
        over.set()
        assert [each["cached"] for each in ask(url, tmp_path, *requests)] == [True, False, False]


def test_calls_that_fill_a_shared_context_are_sent_again_alone(tmp_path):
    """As llama-server does, this fails every call that is under way when its context is full."""
    together, running = threading.Barrier(3, timeout=60), []

    def respond(body):
        running.append(text := body["messages"][0]["content"])
        is_first = [each["messages"][0]["content"] for _, each in log].count(text) == 1
        if is_first:
            together.wait()
        time.sleep(0.05)
        fits = not is_first and running == [text] and text != "long"
        running.remove(text)
        return (200, DONE) if fits else (500, {"error": {"message": FULL}})

    with scripted(respond) as (url, log):
        requests = [request(text, max_tokens=1) for text in ("a", "long", "b")]
        first, long, last = ask(url, tmp_path, *requests, concurrency=3, retries=2)
    assert first["text"] == last["text"] == "done" and len(log) == 7
    assert long["error"] == f"too long: the server says: {FULL}"


def test_a_real_server_with_a_full_context_answers_every_request(card, tmp_path, monkeypatch):
    full, is_full = [], client._is_full
    monkeypatch.setattr(client, "_is_full", lambda each: full.append(is_full(each)) or full[-1])
    flags = ["-np", "4", "--kv-unified", "-c", "256"]
    requests = [request(f"Count to {n}00.", prefill="1, 2, 3,", max_tokens=80) for n in range(4)]
    with serving(obtain_peers(), card["path"], 2, flags, [Call("", [], 9, [], "", {})]) as server:
        replies = ask(f"{server.address}/v1", tmp_path, *requests)
    assert any(full) and all(each["written_tokens"] for each in replies)


def test_no_penalty_of_the_servers_own_applies_unless_it_refuses_the_fields(tmp_path):
    def strict(body):
        return (400, {"error": "unknown field"}) if "repetition_penalty" in body else (200, DONE)

    with scripted(strict) as (url, log):
        assert ask(url, tmp_path, request("a", max_tokens=1))[0]["text"] == "done"
    (_, first), (_, second) = log
    assert (first["repetition_penalty"], first["repeat_penalty"], first["top_p"]) == (1, 1, 1)
    assert second["chat_template_kwargs"] == first["chat_template_kwargs"]


def test_calls_overlap_up_to_the_bound(tmp_path):
    three, running, counts = threading.Barrier(3, timeout=60), [], []

    def respond(_):
        running.append(1)
        three.wait()
        time.sleep(0.02)
        counts.append(len(running))
        running.pop()
        return 200, DONE

    with scripted(respond) as (url, _):
        ask(url, tmp_path, *(request(str(n), max_tokens=1) for n in range(9)), concurrency=3)
    assert max(counts) == 3


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"url": "http://localhost/v1"}, "revision' is missing"),
        ({"url": f"http://me:{KEY}@localhost/v1", "revision": "r"}, "no password"),
        ({"url": f"http://me:{KEY}@localhost/v1"}, "no password"),
        ({"url": "http://localhost/v1", "revision": "r", "key_variable": KEY}, "not the key"),
        ({"url": "http://localhost/v1", "revision": "r", "key": KEY}, "key"),
    ],
)
def test_a_bad_entry_is_refused_without_showing_a_secret(source, message):
    with pytest.raises(BureauError, match=message) as refusal:
        load_settings({"models": {"far": source}}, [])
    assert KEY not in str(refusal.value)


def test_options_that_begin_alike_are_told_apart_by_asking_on():
    following = {"": {" card": 0.6, "loan": 0.3, "Hm": 0.01}, " card": {" fee": 0.25, " lost": 0.5}}
    scores = option_logprobs(
        ["card fee", "card lost", "loan", "other"],
        lambda start: [(token, math.log(share)) for token, share in following[start].items()],
    )
    assert list(map(math.exp, scores.values())) == pytest.approx([0.15, 0.3, 0.3, 0.01], abs=1e-4)


@given(st.lists(st.sampled_from(["<|im_end|>", "</s>", "[INST]", "<", "|", "a < b", " ", ">"])))
def test_control_tokens_are_broken_and_nothing_else_changes(parts):
    text = as_text("".join(parts))
    assert not any(token in text for token in ("<|im_end|>", "</s>", "[INST]"))
    assert text.replace("\u200b", "") == "".join(parts)
