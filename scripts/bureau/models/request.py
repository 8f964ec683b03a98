"""What can be asked of a model."""

from dataclasses import dataclass, field, fields

from bureau.files.records import Record

# The reply to a request that is not in the cache, in a run that may compute nothing.
PENDING: Record = {"error": "the run was stopped before this was asked", "pending": True}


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

    @classmethod
    def from_record(cls, record: Record) -> "Request":
        return cls(**{each.name: record[each.name] for each in fields(cls) if each.name in record})

    def to_record(self) -> Record:
        """Defaults are left out, so that a new setting does not change the keys of old replies."""
        return {name: value for name, value in vars(self).items() if value}
