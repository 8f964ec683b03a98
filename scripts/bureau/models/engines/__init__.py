"""The engines that run models. To add one, define `ENGINE` in a module or package here.

Every job imports these modules, so each imports its libraries only when it needs them.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Protocol

from bureau.files.plugins import discover
from bureau.files.records import Record
from bureau.models.request import Card, Prompt, Reply, Request
from bureau.models.tokens import MARKUP_TOKENS

Work = dict[str, tuple[Request, Prompt]]  # The requests to answer, by cache key.
Replies = Iterator[dict[str, Reply]]  # Batches of replies by cache key, saved as they arrive.


class OnTokens(Protocol):
    def __call__(self, count: int, share_done: float | None = None, /) -> None:
        """Report newly computed tokens. Without `share_done`, progress counts requests."""


@dataclass(frozen=True)
class Settings:
    """The config's `engine` section."""

    memory_mib: int | str
    sequences: int
    threads: int | str
    gpu_layers: int | str
    independent: bool = True
    kernels: str = "auto"
    worker_mib: int | str = "auto"
    workers: list[str] = field(default_factory=list)  # From the config's `workers`.


class Engine(ABC):
    keys: tuple[str, ...]  # An entry under `models` with one of these keys uses this engine.
    schema: str | Record  # The entry's JSON Schema, or its name in config/schemas.
    can_write = True  # If not, it only scores options or embeds.
    has_layers = False  # Whether its layers can be split over workers and timed.
    needs_extra = False  # Only the extra `llm` installs its libraries.

    def source(self, name: str, entry: Record, config: Record) -> Record:
        """Return the settings that a model's card depends on. A change rebuilds the card."""
        return entry

    @abstractmethod
    def obtain(self, source: Record) -> Card:
        """Fetch the model if needed, and return a card with its `sha256` and `parameters`."""

    @abstractmethod
    def identities(self, card: Card, settings: Settings) -> list[Record]:
        """Return descriptions of everything besides the request that affects a reply.

        New replies are cached under the first identity. The others are only read.
        """

    def cache_key(self, request: Request, prompt: Prompt) -> Record:
        """Return the parts of a request that affect its reply."""
        return request.content() | {"prompt": prompt}

    def prompt_tokens(self, card: Card, requests: list[Request]) -> list[int]:
        """Count each prompt's tokens for a budget. By default, each byte counts as a token."""
        chats = ([r.prefill, *r.options, *(m["content"] for m in r.messages)] for r in requests)
        return [sum(len(text.encode()) + MARKUP_TOKENS for text in chat) for chat in chats]

    @abstractmethod
    def answer(self, card: Card, work: Work, settings: Settings, on_tokens: OnTokens) -> Replies:
        """Yield batches of replies. A request that cannot be answered gets an `error` reply."""


@cache
def all_engines() -> dict[str, Engine]:
    return discover(__name__, "ENGINE")


def engine_of(entry: Record) -> Engine:
    return next(each for each in all_engines().values() if entry.keys() & each.keys)
