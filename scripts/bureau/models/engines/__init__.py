"""What runs a model. A module or folder here that defines `ENGINE` adds an engine.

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

Work = dict[str, tuple[Request, Prompt]]  # By the key in the cache.
Replies = Iterator[dict[str, Reply]]  # Likewise. Each batch is saved as it comes.


class OnTokens(Protocol):
    def __call__(self, count: int, share_done: float | None = None, /) -> None:
        """Take the tokens just computed. Without `share_done`, progress goes by the requests."""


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
    keys: tuple[str, ...]  # An entry under `models` that has one of these is this engine's.
    schema: str | Record  # Of such an entry: a JSON Schema, or its name in config/schemas.
    can_write = True  # If not, it only scores options or embeds.
    has_layers = False  # They can be split over workers, and timed.
    needs_extra = False  # Only the extra `llm` installs its libraries.

    def source(self, name: str, entry: Record, config: Record) -> Record:
        """All that a model's card depends on. It is made again when this changes."""
        return entry

    @abstractmethod
    def obtain(self, source: Record) -> Card:
        """Fetch the model if need be. Gives at least its `sha256` and `parameters`."""

    @abstractmethod
    def identities(self, card: Card, settings: Settings) -> list[Record]:
        """All that changes a reply but the request. New replies are saved under the first."""

    def cache_key(self, request: Request, prompt: Prompt) -> Record:
        """All of a request that changes its reply."""
        return request.content() | {"prompt": prompt}

    def prompt_tokens(self, card: Card, requests: list[Request]) -> list[int]:
        """For a budget. With no tokenizer at hand, each byte counts as a token."""
        chats = ([r.prefill, *r.options, *(m["content"] for m in r.messages)] for r in requests)
        return [sum(len(text.encode()) + MARKUP_TOKENS for text in chat) for chat in chats]

    @abstractmethod
    def answer(self, card: Card, work: Work, settings: Settings, on_tokens: OnTokens) -> Replies:
        """A request that cannot be answered gets a reply with an `error`."""


@cache
def all_engines() -> dict[str, Engine]:
    return discover(__name__, "ENGINE")


def engine_of(entry: Record) -> Engine:
    return next(each for each in all_engines().values() if entry.keys() & each.keys)
