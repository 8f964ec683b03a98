"""Ollama's own chat endpoint. Its OpenAI endpoint cannot be told not to cut a long prompt."""

import re

from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.engines.server import thoughts
from bureau.models.engines.server.client import Client, Server, TooLongError
from bureau.models.engines.server.completion import Call, Completion, text_of, tokens_of

_FIRST_RELEASE = (0, 12, 6)  # Earlier ones ignore `truncate` and `shift`.
# A Modelfile's penalties would steer the model away from copying the text.
_NO_PENALTIES = {"repeat_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}


def _root(server: Server) -> str:
    return server.url.rstrip("/").removesuffix("/v1")


def is_ollama(client: Client) -> bool:
    root = _root(client.server)
    found = re.search(r'"version": ?"(\d+)\.(\d+)\.(\d+)', client.peek(f"{root}/api/version"))
    if not found or tuple(map(int, found.groups())) < _FIRST_RELEASE:
        return False
    return client.peek(f"{root}/") == "Ollama is running"  # Others have that path too.


def check_options(server: Server) -> None:
    if dropped := sorted(server.template_options.keys() - {*thoughts.SWITCHES, thoughts.EFFORT}):
        raise BureauError(
            f"{server.url}: Ollama drops the template option '{dropped[0]}'. Take it out of "
            "`template_options` and set it in the Modelfile's TEMPLATE, or use llama-server"
        )


class OllamaApi:
    def __init__(self, client: Client) -> None:
        check_options(client.server)
        self._client = client
        options = client.server.template_options
        self._think = thoughts.is_wanted(options) and options.get(thoughts.EFFORT, True)

    def _body(self, call: Call) -> Record:
        options: Record = {"num_predict": call.max_tokens, "temperature": call.temperature}
        options |= {"seed": call.seed, "top_p": 1.0, "top_k": 0, "min_p": 0.0, **_NO_PENALTIES}
        if call.stop:
            options["stop"] = call.stop
        body = {"messages": call.messages, "options": options, "think": self._think}
        if call.top_logprobs:
            body |= {"logprobs": True, "top_logprobs": call.top_logprobs}
        return body | {"stream": False, "truncate": False, "shift": False}

    def complete(self, call: Call) -> Completion:
        try:
            reply = self._client.post(f"{_root(self._client.server)}/api/chat", self._body(call))
        except TooLongError as error:
            raise TooLongError(f"{error}; raise OLLAMA_CONTEXT_LENGTH on the server") from None
        with self._client.reading():
            return Completion(
                content=text_of(reply["message"].get("content")),
                reasoning=text_of(reply["message"].get("thinking")),
                # A reply that Ollama gave up on has `done` false.
                finish=text_of(reply.get("done_reason")) if reply["done"] else "abort",
                tokens=tokens_of(reply.get("logprobs")),
                prompt_tokens=int(reply.get("prompt_eval_count") or 0),
                cached_tokens=0,
                written_tokens=int(reply.get("eval_count") or 0),
                whole_prompt=True,
            )
