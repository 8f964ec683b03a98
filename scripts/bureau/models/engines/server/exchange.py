"""The calls that answer one request on a server. An unusable response becomes an error."""

from dataclasses import replace
from itertools import accumulate
from typing import NoReturn

from bureau.files.errors import BureauError
from bureau.models.engines.server import thoughts
from bureau.models.engines.server.client import Server, UnansweredError
from bureau.models.engines.server.completion import Api, Call, Completion, Token
from bureau.models.engines.server.control_tokens import SPACER, as_text
from bureau.models.engines.server.probes import Probes, check_uncut
from bureau.models.engines.server.top_tokens import LEAST_SHARE, option_logprobs
from bureau.models.grammar import grammar_of
from bureau.models.request import Reply, Request

_TOP_TOKENS = 20  # The most that Ollama and vLLM give.
# Without a prefill to steer it, the model must give the options at least this probability.
_LEAST_SHARE_UNHELD = 0.5
_BROKEN_OFF = ("content_filter", "tool_calls", "function_call", "abort", "error")


def _thinks(reply: Completion) -> bool:
    # A server that sets thinking apart hides its opening tag, except among the tokens.
    opened = any(thoughts.OPENING.match(token.text) for token in reply.tokens[:1])
    hidden = reply.reasoning.strip() or (opened and not reply.content.strip())
    return bool(hidden or thoughts.split_thought(reply.content)[0])


def _logprob_through(tokens: list[Token], text: str | None) -> float:
    """Sum the log-probabilities of the tokens up to the end of `text`.

    All tokens count if `text` is None or the tokens do not spell it.
    """
    spelt = enumerate(accumulate(token.text for token in tokens), 1)
    count = next((n for n, each in spelt if text and each.startswith(text)), len(tokens))
    return round(sum(token.logprob for token in tokens[:count]), 6)


class Exchange:
    def __init__(self, server: Server, api: Api, probes: Probes, request: Request) -> None:
        self._server, self._api, self._probes, self._request = server, api, probes, request
        self._counts: Reply = {"prompt_tokens": 0, "read_tokens": 0, "written_tokens": 0}

    def _messages(self, prefill: str = "", addition: str = "") -> list[dict[str, str]]:
        messages = [dict(each) for each in self._request.messages]
        if addition:
            messages[-1]["content"] += f"\n{addition}"
        if prefill:
            messages.append({"role": "assistant", "content": prefill})
        return [each | {"content": as_text(each["content"])} for each in messages]

    def _complete(self, call: Call) -> Completion:
        """Make a call, and return its completion with any repeated prefill removed."""
        reply, padded = self._api.complete(call), None
        if not self._counts["prompt_tokens"]:
            self._counts["prompt_tokens"] = reply.prompt_tokens
            padded = check_uncut(self._api, call, reply)
        for each in filter(None, (reply, padded)):
            self._counts["read_tokens"] += each.prompt_tokens - each.cached_tokens
            self._counts["written_tokens"] += each.written_tokens
        if reply.finish in _BROKEN_OFF:
            raise UnansweredError(f"unanswered: the server broke off its reply ({reply.finish})")
        last = call.messages[-1]
        # Some servers give the prefill again.
        content = reply.content.removeprefix(last["content"] * (last["role"] == "assistant"))
        return replace(reply, content=content.replace(SPACER, ""))

    def _stop(self, cause: str) -> NoReturn:
        raise BureauError(f"{self._server.url}: {cause}")

    def _lacks_logprobs(self, purpose: str) -> NoReturn:
        self._stop(
            f"gives no log-probabilities, and this step needs them to {purpose}. Use a server "
            "that does (Ollama from 0.12.11), or give this tier steps that only write"
        )

    def _no_answer(self, thought: bool) -> NoReturn:
        """Raise an error that stops the run if every reply would fail, or else this request."""
        request, greeting = self._request, self._probes.greeting()
        wanted = thoughts.is_wanted(self._server.template_options)
        if greeting and _thinks(greeting):
            if not wanted:
                self._stop(
                    "the model thinks before it answers, though it was told not to. Use a model "
                    "that does not, or put its template's own switch in `template_options`"
                )
            if request.options or request.weighed:
                self._stop(
                    "this step needs the probability of an answer with no thinking before it. "
                    "Turn thinking off in `template_options`"
                )
        elif greeting and not greeting.content.strip():
            self._stop("gives empty replies, even to a greeting. Check its model and chat template")
        if thought:
            raise UnansweredError(
                "unanswered: the model thought in place of answering; turn thinking off in "
                "`template_options`, or raise the step's max_tokens"
            )
        raise UnansweredError("unanswered: the server's reply was empty")

    def _may_be_in_a_thought(self, call: Call, reply: Completion) -> bool:
        """Return whether the reply may be unfinished thinking that has no tags.

        That happens when the template opens the thinking block and the reply is cut short.
        """
        if thoughts.CLOSING.search(reply.content) or call.messages[-1]["role"] == "assistant":
            return False
        greeting = self._probes.greeting() if call.stop or reply.finish == "length" else None
        content = greeting.content if greeting else ""
        return bool(thoughts.CLOSING.search(content) and not thoughts.OPENING.search(content))

    def _writing_call(self, held: bool) -> Call:
        request = self._request
        # Quoted values and candidates can do without a grammar, as they are checked afterwards.
        needs_grammar = request.grammar and not (request.weighed or request.candidates)
        if needs_grammar and not (held and self._probes.follows_grammar()):
            self._stop(
                f"ignores {'grammars' if held else 'prefills'}, and this step needs its grammar. "
                "Use llama-server or vLLM, or give this tier a step with none, such as `ask: spans`"
            )
        asked = f"\nBegin your reply with: {request.prefill}"
        return Call(
            self._messages(request.prefill) if held else self._messages(addition=asked),
            request.max_tokens,
            request.temperature,
            request.seed,
            # A server leaves out the probability of a stop, which is all that an empty value has.
            stop=request.stop if held and not request.weighed else [],
            grammar=grammar_of(request) if held else "",
            top_logprobs=int(request.weighed),
        )

    def _write(self) -> Reply:
        """Generate the text. If the server ignores prefills, ask the model to write the prefill."""
        request = self._request
        held = not request.prefill or self._probes.continues()
        reply = self._complete(call := self._writing_call(held))
        if self._may_be_in_a_thought(call, reply):
            self._no_answer(thought=True)
        thought, answer = _thinks(reply), thoughts.split_thought(reply.content)[1]
        # After a thought the answer is a foregone conclusion, so its probability says nothing.
        if not answer.strip() or (thought and request.weighed):
            self._no_answer(thought)
        if request.weighed and not reply.tokens:
            self._lacks_logprobs("weigh a quoted value")
        rest = answer if held else self._after_prefill(answer)
        stops = [(rest.find(stop), stop) for stop in request.stop if stop in rest]
        end, stop = min(stops, default=(len(rest), ""))
        text, finish = rest[:end], "length" if reply.finish == "length" and not stop else "end"
        if not text.strip() and not request.weighed:
            self._no_answer(thought)
        if request.candidates and finish == "end" and text not in request.candidates:
            raise UnansweredError("unanswered: the server's reply is none of the candidates")
        used = reply.content.removesuffix(rest) + text + stop
        logprob = _logprob_through(reply.tokens, used if stop else None)
        return {"text": text, "finish": finish, "written_logprob": logprob}

    def _after_prefill(self, answer: str) -> str:
        _, found, rest = answer.partition(self._request.prefill)
        if not found:
            raise UnansweredError(
                "unanswered: the server ignores prefills, and the model did not begin as it was "
                "asked to; use a larger model, or llama-server"
            )
        return rest

    def _score(self, start: str) -> dict[str, float]:
        """Score the options after `start`, which ends the question if prefills are ignored."""
        held = not start or self._probes.continues()

        def top_tokens(more: str) -> list[tuple[str, float]]:
            if more and not self._probes.continues():
                return []
            messages = self._messages(start + more) if held else self._messages(addition=start)
            reply = self._complete(Call(messages, max_tokens=1, top_logprobs=_TOP_TOKENS))
            if _thinks(reply):
                self._no_answer(thought=True)
            top = reply.tokens[0].top if reply.tokens else []
            # After part of an option, a reply that ends there may list nothing.
            if not top and not more:
                if reply.content:
                    self._lacks_logprobs("score options")
                self._no_answer(thought=False)
            return top

        least_share = LEAST_SHARE if held else _LEAST_SHARE_UNHELD
        return option_logprobs(self._request.options, top_tokens, least_share)

    def reply(self) -> Reply:
        request = self._request
        reply: Reply = {"text": "", "finish": "scored", "logprobs": {}, "written_logprob": 0.0}
        try:
            if request.max_tokens:
                reply |= self._write()
            if request.options:
                closing_text = reply["text"].rstrip() + request.closure
                reply["logprobs"] = self._score(request.prefill + closing_text)
        except UnansweredError as error:
            return {"error": str(error)}
        return reply | self._counts
