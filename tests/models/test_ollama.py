"""A tier on a mock of Ollama, whose OpenAI endpoint drops fields and cuts long prompts."""

import json
from dataclasses import dataclass

import pytest

from bureau.files.errors import BureauError
from samples import CODE
from servers import Mock, request, scripted
from tickets import Desk, load, save

pytestmark = pytest.mark.slow


@dataclass
class Ollama(Mock):
    version: str = "0.24.0"
    banner: str = "Ollama is running"

    def respond(self, body):
        if body["path"] == "/v1/chat/completions":
            status, reply = super().respond(body | {"chat_template_kwargs": {}})
            return status, reply | {"system_fingerprint": "fp_ollama"}
        assert body["path"] == "/api/chat" and body["stream"] is False
        if self.count(body) > self.context and body.get("truncate") is body.get("shift") is False:
            return 400, {"error": "the input length exceeds the context length"}
        options = body["options"]
        body = body | {"max_tokens": options["num_predict"], "stop": options.get("stop", [])}
        text, thought, finish, listed = self.generate(body | {"reasoning_effort": body["think"]})
        reply = {"message": {"content": text, "thinking": thought}, "logprobs": listed}
        counts = {"prompt_eval_count": self.count(body), "eval_count": 1}
        return 200, reply | counts | {"done": True, "done_reason": finish} | self.more

    def running(self):
        pages = {"/": self.banner, "/api/version": json.dumps({"version": self.version})}
        return scripted(self.respond, pages)


THINKER = {"thinks": "reasoning_content", "switch": "reasoning_effort"}
ROW = {"text": "Acme Ltd charged me twice.", "function": "dobro", "tests": CODE["tests"][1]}
FUNCTION = "def dobro(n):\n    return 2 * n"
CONDITION = "is about being charged twice"
JOBS = {
    "classify": (["--labels", "billing,outage"], " billing", "billing"),
    "filter": (["--where", CONDITION], CONDITION, "yes"),
    "extract": (["--field", "firm:text"], '{"firm": "Acme Ltd"}', "Acme Ltd"),
    "code": (["--tests", "tests"], f"```python\n{FUNCTION}\n```", FUNCTION),
}


def run(desk, url, command):
    entry = {"url": url, "model": "far", "revision": "r1"}
    (desk.path / "far.yaml").write_text(json.dumps({"models": {"far": entry}}))
    words = [save(desk.path / "in.csv", [ROW]), "--text", "text", *JOBS[command][0]]
    return desk.start(command, *words, "--config", "far.yaml", "--model", "far", "-o", "out.csv")


@pytest.mark.parametrize("command", JOBS)
def test_each_command_works_with_a_thinking_model(tmp_path, command):
    _, answer, expected = JOBS[command]
    with Ollama(answer, about="Acme", **THINKER).running() as (url, _):
        process = run(Desk(tmp_path), url, command)
        said = "".join(process.communicate())
    assert not process.returncode, said
    [row] = load(tmp_path / "out.csv")
    assert {expected, "likely"} <= set(row.values())


def test_a_command_stops_with_one_message_where_thinking_cannot_be_turned_off(tmp_path):
    with Ollama(JOBS["extract"][1], thinks="reasoning_content").running() as (url, _):
        process = run(Desk(tmp_path), url, "extract")
        said = "".join(process.communicate())
    assert process.returncode and "Traceback" not in said
    assert said.count("though it was told not to") == 1


def test_a_prompt_is_refused_however_small_the_context(tmp_path):
    reply = Ollama("Yes", context=20).reply(tmp_path, request("word " * 30, options=["Yes", "No"]))
    assert reply["error"].startswith("too long") and "OLLAMA_CONTEXT_LENGTH" in reply["error"]


@pytest.mark.parametrize("unknown", [{"version": "0.12.5"}, {"banner": "<html>"}])
def test_an_old_or_hidden_ollama_is_asked_as_any_other_server(tmp_path, unknown):
    server = Ollama("Yes", context=2048, **THINKER, **unknown)
    assert server.reply(tmp_path, request("Is it?", max_tokens=4))["text"] == "Yes"
    assert "cuts" in server.reply(tmp_path, request("word " * 3000, max_tokens=4))["error"]


@pytest.mark.parametrize("version", ["0.24.0", "0.12.5"])
def test_a_template_option_that_it_would_drop_stops_the_run(tmp_path, version):
    server, asked = Ollama("Yes", version=version), request("Is it?", max_tokens=4)
    with pytest.raises(BureauError, match="drops the template option 'tone'"):
        server.reply(tmp_path, asked, template_options={"tone": "dry"})


@pytest.mark.parametrize(
    ("options", "think"),
    [({}, False), ({"enable_thinking": True}, True), ({"reasoning_effort": "low"}, "low")],
)
def test_the_options_for_thinking_are_passed_on(tmp_path, options, think):
    server = Ollama("Yes")
    server.reply(tmp_path, request("Is it?", max_tokens=4), template_options=options)
    assert server.log[0][1]["think"] == think


def test_a_reply_that_it_gave_up_on_is_no_answer(tmp_path):
    asked, server = request("Is it?", max_tokens=4), Ollama("Yes", more={"done": False})
    assert "broke off" in server.reply(tmp_path, asked)["error"]
    server.respond = lambda _: (500, {"error": "prediction aborted, token repeat limit reached"})
    assert server.reply(tmp_path, asked, retries=0)["error"].startswith("unanswered")
