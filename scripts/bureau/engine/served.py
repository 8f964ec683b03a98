"""A model on an OpenAI-compatible server, behind the format of request and reply."""

import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

from bureau.engine.client import Client, Server, UnansweredError
from bureau.engine.grammar import grammar_of
from bureau.engine.request import Request
from bureau.engine.top_tokens import option_logprobs
from bureau.errors import BureauError
from bureau.files.records import Record
from bureau.processes import peak_mib

_TOP_TOKENS = 20  # The most that Ollama and vLLM give.
# A server reads a control token wherever it is spelt out, and its vocabulary is not known here.
# So an invisible space goes into all that has the form of one in the common families.
_SPACER = "\u200b"
_CONTROL = re.compile(
    r"<(?=[|\uff5c]\S+?>|\w+[|\uff5c]>|/?(?:s|[be]os|pad|unk|think|tool_\w+|(?:start|end)_of_\w+)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_\w+|AVAILABLE_TOOLS)\])"
)


def as_text(text: str) -> str:
    return _CONTROL.sub(rf"\g<0>{_SPACER}", text)


class _Exchange:
    """The calls that answer one request."""

    def __init__(self, client: Client, request: Request) -> None:
        self._client, self._request = client, request
        self._counts = {"prompt_tokens": 0, "read_tokens": 0, "written_tokens": 0}

    def _call(self, start: str, **settings: object) -> tuple[str, str, list[Record]]:
        """What follows `start`, why it ended, and its tokens, if the server lists them."""
        start = as_text(start)
        messages = [m | {"content": as_text(m["content"])} for m in self._request.messages]
        body: Record = {"messages": messages, **settings}
        if start:
            messages.append({"role": "assistant", "content": start})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        if options := self._client.server.template_options:
            body["chat_template_kwargs"] = options
        reply = self._client.chat(body)
        try:
            choice, usage = reply["choices"][0], reply.get("usage") or {}
            prompt = int(usage.get("prompt_tokens", 0))
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            self._counts["prompt_tokens"] = self._counts["prompt_tokens"] or prompt
            self._counts["read_tokens"] += prompt - cached
            self._counts["written_tokens"] += usage.get("completion_tokens", 0)
            # Some servers give the start again.
            text = (choice["message"]["content"] or "").removeprefix(start)
            tokens = (choice.get("logprobs") or {}).get("content") or []
            return text.replace(_SPACER, ""), choice.get("finish_reason"), list(tokens)
        except (LookupError, TypeError, AttributeError, ValueError):
            raise self._client.misshapen() from None

    def _lacks_logprobs(self, purpose: str) -> BureauError:
        return BureauError(
            f"{self._client.server.url}: gives no log-probabilities, and this step needs them to "
            f"{purpose}. Use a server that does, or give this tier steps that only write"
        )

    def _write(self) -> Record:
        request = self._request
        settings: Record = {"temperature": request.temperature, "seed": request.seed}
        if request.stop:
            settings["stop"] = request.stop
        if grammar := grammar_of(request):
            settings |= {"grammar": grammar, "structured_outputs": {"grammar": grammar}}
        if request.weighed:
            settings |= {"logprobs": True, "top_logprobs": 1}
        text, finish, tokens = self._call(
            request.prefill, max_tokens=request.max_tokens, **settings
        )
        scores = [token.get("logprob") for token in tokens]
        if request.weighed and text and (not scores or None in scores):
            raise self._lacks_logprobs("weigh a quoted value")
        return {
            "text": text,
            "finish": "length" if finish == "length" else "end",
            "written_logprob": round(sum(filter(None, scores)), 6),
        }

    def _score(self, start: str) -> dict[str, float]:
        def top_tokens(more: str) -> list[tuple[str, float]]:
            settings = {"temperature": 0, "logprobs": True, "top_logprobs": _TOP_TOKENS}
            *_, tokens = self._call(start + more, max_tokens=1, **settings)
            try:
                top = [(str(t["token"]), float(t["logprob"])) for t in tokens[0]["top_logprobs"]]
            except (LookupError, TypeError, ValueError):
                top = []
            # After part of an option, a reply that ends there may list nothing.
            if not top and not more:
                raise self._lacks_logprobs("score options")
            return top

        return option_logprobs(self._request.options, top_tokens)

    def reply(self) -> Record:
        request = self._request
        reply: Record = {"text": "", "finish": "scored", "logprobs": {}, "written_logprob": 0.0}
        try:
            if request.max_tokens:
                reply |= self._write()
            if request.options:
                closing_text = reply["text"].rstrip() + request.closure
                reply["logprobs"] = self._score(request.prefill + closing_text)
        except UnansweredError as error:
            return {"error": str(error)}
        return reply | self._counts


def answer(
    server: Server, work: dict[str, Request], on_tokens: Callable[[int], None]
) -> Iterator[tuple[str, Record]]:
    """After a fault no call is started, and those under way are still yielded."""
    run = {"load_seconds": 0, "hardware": f"server at {server.url}", "watts": None}
    run |= {"threads": server.concurrency, "peak_mib": round(peak_mib())}
    faults: list[BureauError] = []

    def ask(request: Request) -> Record | None:
        try:
            return None if faults else _Exchange(client, request).reply()
        except BureauError as error:
            faults.append(error)
            return None

    pool, last = ThreadPoolExecutor(server.concurrency), time.perf_counter()
    with closing(Client(server)) as client:
        try:
            futures = {pool.submit(ask, request): key for key, request in work.items()}
            for future in as_completed(futures):
                if reply := future.result():
                    # The calls overlap, so each counts the time since the one before ended.
                    before, last = last, time.perf_counter()
                    on_tokens(reply.get("read_tokens", 0) + reply.get("written_tokens", 0))
                    yield futures[future], reply | run | {"seconds": round(last - before, 4)}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    if faults:
        raise faults[0]
