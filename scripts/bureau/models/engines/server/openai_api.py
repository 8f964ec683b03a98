"""The chat endpoint of an OpenAI-compatible server."""

from bureau.files.records import Record
from bureau.models.engines.server import thoughts
from bureau.models.engines.server.client import BadRequestError, Client
from bureau.models.engines.server.completion import Call, Completion, text_of, tokens_of
from bureau.models.engines.server.ollama_api import check_options

# vLLM takes these from the model's generation_config.json, and llama-server has its own defaults.
# A penalty steers a model away from copying the text. The two servers name it differently.
_PLAIN_SAMPLING: Record = {
    **{"repetition_penalty": 1.0, "repeat_penalty": 1.0},
    **{"presence_penalty": 0.0, "frequency_penalty": 0.0},
    **{"top_p": 1.0, "top_k": -1, "min_p": 0.0},
}


def _thinking_fields(options: Record) -> list[Record]:
    """List the ways to set thinking, the most complete first. All keep the user's options."""
    wanted = thoughts.is_wanted(options)
    switches = {"chat_template_kwargs": dict.fromkeys(thoughts.SWITCHES, wanted) | options}
    effort = options.get(thoughts.EFFORT, None if wanted else "none")
    fullest = [switches | {thoughts.EFFORT: effort}] if effort else []
    return [*fullest, switches, {"chat_template_kwargs": options} if options else {}]


def _body(call: Call) -> Record:
    body: Record = {"messages": call.messages, "max_tokens": call.max_tokens}
    body |= {"temperature": call.temperature, "seed": call.seed}
    if call.messages[-1]["role"] == "assistant":
        body |= {"continue_final_message": True, "add_generation_prompt": False}
    if call.stop:
        body["stop"] = call.stop
    if call.top_logprobs:
        body |= {"logprobs": True, "top_logprobs": call.top_logprobs}
    if call.grammar:
        body["grammar"] = call.grammar
    # vLLM takes log-probabilities after a grammar's mask, so a forced token would look certain.
    if call.grammar and not call.top_logprobs:
        body["structured_outputs"] = {"grammar": call.grammar}
    return body


def _completion(reply: Record) -> Completion:
    choice, usage = reply["choices"][0], reply.get("usage") or {}
    message = choice["message"]
    return Completion(
        content=text_of(message.get("content")),
        reasoning=text_of(message.get("reasoning_content") or message.get("reasoning")),
        finish=text_of(choice.get("finish_reason")),
        tokens=tokens_of((choice.get("logprobs") or {}).get("content")),
        prompt_tokens=int(usage.get("prompt_tokens") or 0),
        cached_tokens=int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0),
        written_tokens=int(usage.get("completion_tokens") or 0),
        # These fields are llama-server's and vLLM's own.
        whole_prompt="timings" in reply or "stop_reason" in choice,
    )


class OpenAiApi:
    def __init__(self, client: Client) -> None:
        self._client = client
        thinking = _thinking_fields(client.server.template_options)
        self._ways = [each | sampling for each in thinking for sampling in (_PLAIN_SAMPLING, {})]

    def _post(self, body: Record) -> Record:
        """Send the call, dropping optional fields in turn if a strict server refuses them."""
        url, ways = f"{self._client.server.url.rstrip('/')}/chat/completions", self._ways
        while True:
            try:
                reply = self._client.post(url, body | ways[0])
            except BadRequestError:
                if not (ways := ways[1:]):
                    raise
            else:
                self._ways = ways
                return reply

    def complete(self, call: Call) -> Completion:
        reply = self._post(_body(call))
        if reply.get("system_fingerprint") == "fp_ollama":
            check_options(self._client.server)
        with self._client.reading():
            return _completion(reply)
