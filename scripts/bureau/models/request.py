"""The data types for a request to a model, its reply, and the model's card."""

from dataclasses import dataclass, field
from typing import TypedDict

from bureau.files.records import Record

# The pieces alternate between markup, in which control tokens are parsed, and plain text.
Prompt = list[str]


@dataclass(frozen=True)
class Request:
    """A chat, and what to do after it: write up to `max_tokens`, score `options`, or both."""

    messages: list[dict[str, str]]
    prefill: str = ""  # The reply starts with this.
    max_tokens: int = 0
    stop: list[str] = field(default_factory=list)
    function: str = ""  # The reply is Python, and ends once this function is whole.
    temperature: float = 0.0
    seed: int = 0
    grammar: str = ""  # GBNF.
    source: str = ""  # Gives the grammar a rule `span`: any run of this text's words.
    candidates: list[str] = field(default_factory=list)  # The text must be one of these.
    closure: str = ""  # Appended to the text before the options are scored.
    options: list[str] = field(default_factory=list)
    weighed: bool = False  # The text's probability is needed. Only a server may lack it.
    embed: bool = False  # The last message's vector is wanted, in place of all the above.
    id: str = ""  # The task's id.
    part: str = ""  # Tells a task's requests apart.

    @classmethod
    def from_record(cls, record: Record) -> "Request":
        return cls(
            **{name: each for name, each in record.items() if name in cls.__dataclass_fields__}
        )

    def content(self) -> Record:
        """Return the fields that are set, so that adding a field does not change old cache keys."""
        return {name: v for name, v in vars(self).items() if v and name not in ("id", "part")}

    def to_record(self) -> Record:
        return {"id": self.id, "part": self.part, **self.content()}


class Reply(TypedDict, total=False):
    id: str
    part: str
    tier: str
    model: str
    prompt: str
    key: str  # The cache key.
    cached: bool
    recorded: bool  # It is from the recorded run, and no model was asked.
    error: str  # If this is set, the reply has no text or scores.
    pending: bool
    over_budget: bool
    max_tokens: int  # Where a budget left fewer than the request asked for.
    text: str
    finish: str
    logprobs: dict[str, float]  # The log-probability of each option.
    written_logprob: float
    vector: str  # 16-bit floats in base 64.
    prompt_tokens: int
    read_tokens: int
    written_tokens: int
    compute: float  # Tokens times billions of parameters.
    seconds: float
    load_seconds: float
    hardware: str
    threads: int
    sequences: int
    peak_mib: int
    watts: float | None


# The reply to a request that is not in the cache, in a run that may compute nothing.
PENDING: Reply = {"error": "the run was stopped before this was asked", "pending": True}


class Card(TypedDict, total=False):
    """The weights and chat template that a model's name refers to in this run."""

    name: str
    source: Record
    sha256: str
    parameters: int
    path: str
    stamp: list[int]
    chat: Record
    template_options: Record
    long_rope: bool
    lacked_kernels: bool  # An embedder was to run in 8 bits, and could not when its card was made.
    pooling: str
    prefix: str
    pending: bool  # It was not fetched, as the run may compute nothing.
    recorded: Record  # In a replay: the provenance of the recorded run.
