"""Mock servers on loopback: a scripted one, and one with the habits of real ones."""

import json
import math
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bureau.models.card import make_card
from bureau.models.engines import Settings
from bureau.models.replies import reply_to
from bureau.models.request import Request

SETTINGS = Settings(memory_mib=1500, sequences=4, threads="auto", gpu_layers=0)
SURE = 0.99  # The probability of each token that the mock's model writes.


def request(text, **settings):
    return Request([{"role": "user", "content": text}], **settings)


def ask(url, cache, *requests, **keys):
    card = make_card("far", {"url": url, "model": "far", "revision": "r1"} | keys)
    return reply_to(list(requests), card, SETTINGS, cache)


@contextmanager
def scripted(respond, pages=()):
    """`respond` gets a request's body, and gives a status and a body. Yields a URL and a log."""
    log = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(dict(pages).get(self.path, "").encode())

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            log.append((self.headers["Authorization"], body))
            status, reply = respond(body | {"path": self.path})
            with suppress(OSError):
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", log
        finally:
            server.shutdown()


def tokens(text):
    return re.findall(r"</?think>| ?\w+|[^\w]", text)


@dataclass
class Mock:
    """An OpenAI-compatible server, whose model means to give `answer` to any task."""

    answer: str = ""
    about: str = ""  # It has no answer to a prompt that lacks this.
    prefills: bool = True
    grammars: bool = False
    thinks: str = ""  # Where a thought goes: "reasoning_content", "content" or "unopened".
    switch: str = ""  # The field that turns thinking off, if one does.
    context: int = 10**6  # A longer prompt is cut.
    logprobs: bool = True
    more: dict = field(default_factory=dict)  # Further fields of each reply.

    def _writes(self, body):
        *_, last = messages = body["messages"]
        start = last["content"] if last["role"] == "assistant" and self.prefills else ""
        if self.grammars and (word := re.fullmatch(r'root ::= "(\w+)"', body.get("grammar", ""))):
            return word[1]
        if messages[0]["content"] == "Say hello.":
            return " 8, 9" if start else "Hello!"
        if not any(self.about in each["content"] for each in messages):
            return "Sorry"
        if listed := re.search(rf"(?m)^([A-Z])\. {re.escape(self.answer)}$", last["content"]):
            return listed[1]
        return self.answer.removeprefix(start) if self.answer.startswith(start) else self.answer

    def _is_thinking(self, body):
        fields = body.get("chat_template_kwargs", {}) | body
        return self.thinks and fields.get(self.switch) not in (False, "none")

    def generate(self, body):
        """The content, the thought that is set apart, the reason to end, and the tokens."""
        thinking = self._is_thinking(body)
        thought = "<think>" * (self.thinks != "unopened") + "Maybe A1, or No.\n</think>"
        written = tokens((thought if thinking else "") + self._writes(body))
        finish = "length" if len(written) > body["max_tokens"] else "stop"
        text = "".join(written[: body["max_tokens"]])
        for stop in body.get("stop", []):
            text, finish = text.partition(stop)[0], "stop" if stop in text else finish
        top = [[(token, SURE), ("~", 0.001)] for token in tokens(text)]
        top = [[{"token": t, "logprob": math.log(p)} for t, p in each] for each in top]
        listed = [each[0] | {"top_logprobs": each} for each in top]
        thought = ""
        if thinking and self.thinks == "reasoning_content":
            thought, _, text = text.removeprefix("<think>").partition("</think>")
        return text, thought, finish, listed if self.logprobs and body.get("logprobs") else None

    def count(self, body):
        return sum(len(tokens(each["content"])) for each in body["messages"])

    def respond(self, body):
        text, thought, finish, listed = self.generate(body)
        choice = {"message": {"content": text, "reasoning_content": thought}}
        choice |= {"finish_reason": finish, "logprobs": {"content": listed}}
        usage = {"prompt_tokens": min(self.count(body), self.context)}
        return 200, {"choices": [choice], "usage": usage, **self.more}

    def running(self):
        return scripted(self.respond)

    def reply(self, cache, request, **keys):
        with self.running() as (url, self.log):
            return ask(url, cache, request, **keys)[0]
