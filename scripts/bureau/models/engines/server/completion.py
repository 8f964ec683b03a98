"""A call to a server and its result, whichever API carries them."""

from dataclasses import dataclass, field
from typing import Protocol

from bureau.files.records import Record


@dataclass(frozen=True)
class Call:
    messages: list[dict[str, str]]  # A last message from the assistant is to be continued.
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0
    stop: list[str] = field(default_factory=list)
    grammar: str = ""
    top_logprobs: int = 0  # With 0, no log-probabilities are asked for.


@dataclass(frozen=True)
class Token:
    text: str
    logprob: float
    top: list[tuple[str, float]]


@dataclass(frozen=True)
class Completion:
    content: str
    reasoning: str  # What the server itself set apart as thinking.
    finish: str
    tokens: list[Token]  # Empty if the server gave no usable log-probabilities.
    prompt_tokens: int
    cached_tokens: int
    written_tokens: int
    whole_prompt: bool  # This server is known to refuse a long prompt, and not to cut it.


class Api(Protocol):
    def complete(self, call: Call) -> Completion: ...


def text_of(value: object) -> str:
    if value is not None and not isinstance(value, str):
        raise TypeError
    # JSON can name half a character, which no file can hold.
    return (value or "").encode(errors="replace").decode()


def _logprob(entry: Record) -> float:
    value = float(entry["logprob"])
    if not value < 1e-3:  # Also refuses NaN. Rounding can leave a little above zero.
        raise ValueError
    return max(min(value, 0.0), -1e4)


def tokens_of(entries: list[Record] | None) -> list[Token]:
    try:
        return [
            Token(
                text_of(entry.get("token")),
                _logprob(entry),
                [(text_of(t.get("token")), _logprob(t)) for t in entry.get("top_logprobs") or []],
            )
            for entry in entries or []
        ]
    except (LookupError, TypeError, AttributeError, ValueError):
        return []
