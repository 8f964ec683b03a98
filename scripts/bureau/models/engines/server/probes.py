"""What a server does with the fields that it may silently ignore, found by trying them."""

from contextlib import suppress
from dataclasses import replace
from threading import Lock

from bureau.models.engines.server.client import BadRequestError, TooLongError
from bureau.models.engines.server.completion import Api, Call, Completion
from bureau.models.grammar import one_of

_GREETING = [{"role": "user", "content": "Say hello."}]
_GREETING_TOKENS = 256  # Enough for a thought about it to end.
# Neither follows from the greeting, so a model writes them only if the server makes it.
_COUNT, _NEXT = "1, 2, 3, 4, 5, 6, 7,", "8"
_ODD_WORD = "zq7"
# A prompt with fewer bytes fits the smallest context that a server has by default.
_SMALLEST_CONTEXT = 2048
_LEAST_PADDING = 8


class Probes:
    """Test calls, each sent at most once in a run and only when a request depends on it."""

    def __init__(self, api: Api) -> None:
        self._api, self._lock = api, Lock()
        self._replies: dict[str, Completion | None] = {}

    def _reply(self, name: str, call: Call) -> Completion | None:
        """Return the probe's reply, or None if the server refuses the call."""
        with self._lock:
            if name not in self._replies:
                reply = None
                with suppress(BadRequestError):
                    reply = self._api.complete(call)
                self._replies[name] = reply
            return self._replies[name]

    def greeting(self) -> Completion | None:
        """Return the reply to a greeting, which shows whether a fault affects every reply."""
        return self._reply("greeting", Call(_GREETING, _GREETING_TOKENS))

    def continues(self) -> bool:
        """Return whether the server continues a prefill, instead of dropping or ending it."""
        messages = [*_GREETING, {"role": "assistant", "content": _COUNT}]
        reply = self._reply("prefill", Call(messages, max_tokens=4))
        return reply is not None and reply.content.removeprefix(_COUNT).lstrip().startswith(_NEXT)

    def follows_grammar(self) -> bool:
        call = Call(_GREETING, max_tokens=8, grammar=one_of([_ODD_WORD]))
        reply = self._reply("grammar", call)
        return reply is not None and _ODD_WORD in (reply.content.strip(), reply.reasoning.strip())


def check_uncut(api: Api, call: Call, reply: Completion) -> Completion | None:
    """Raise `TooLongError` if the server silently truncated the prompt.

    The call is sent again with padding, and the server's token count must grow accordingly. Return
    the padded call's reply, or None if no check was needed or possible.
    """
    size = sum(len(each["content"].encode()) for each in call.messages) + call.max_tokens
    if reply.whole_prompt or not reply.prompt_tokens or size < _SMALLEST_CONTEXT:
        return None
    # The padding stands for the reply. It goes in the message that a server drops first.
    padding, messages = max(call.max_tokens, _LEAST_PADDING), [dict(m) for m in call.messages]
    next(each for each in messages if each["role"] != "system")["content"] += " x" * padding
    padded = api.complete(replace(call, messages=messages, max_tokens=1))
    # A token may be saved where the padding joins the text.
    if padded.prompt_tokens < reply.prompt_tokens + padding - 1:
        raise TooLongError(
            f"too long: the server cuts its prompt to {padded.prompt_tokens} tokens; give the "
            "server a larger context"
        )
    return padded
