"""What a kind of task provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar

from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.types import Decision, Task
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.request import Reply


@dataclass(frozen=True)
class Case:
    """One item of a task, as a step meets it."""

    task: Task
    item: str  # Empty where the task is its own only item.
    method: Record
    best: Decision | None  # The best earlier decision on the item.
    by_others: list[Decision] = field(default_factory=list)  # Earlier attempts of other models.
    learned: Decision | None = None  # That of a job's learned tier.
    # Of a long text, by subject: where the sections that were chosen for it start and end.
    sections: dict[str, list[list[int]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Subject:
    """Something to look for in a long text."""

    wording: str
    places: list[tuple[int, int]] = field(default_factory=list)  # Where it could be, if code knows.


@dataclass(frozen=True)
class Question:
    """One request about a task: the values for its prompt, and the options to score."""

    variables: Record
    options: list[str] = field(default_factory=list)
    grammar: str = ""  # In place of the prompt's own.
    source: str = ""  # The text that the grammar's rule `span` quotes.
    sample: int = 0  # Questions that differ in this alone get different seeds.
    weighed: bool = False  # The probability of the written text is needed.
    length: int = 1  # The reply may be this many times as long as the prompt allows.
    function: str = ""  # The reply may end once it has defined this.
    embed: bool = False  # The prompt's vector is wanted, and no reply.
    message: str = ""  # The prompt's key that is the whole chat, in place of all the others.


@dataclass(frozen=True)
class Attempt:
    answer: Any
    merit: float  # From 0 to 1. Where no attempt is accepted, the highest is kept.
    facts: Record  # What the checks look at, and later steps may use.
    votes: list[Record] = field(default_factory=list)  # Each model's attempt, if several voted.
    doubt: str = ""  # Why no check can accept it, if none can.


@dataclass(frozen=True)
class Context:
    """What reading a reply may use, besides the task."""

    sandbox: Sandbox
    calibration: Record | None = None
    predictions: dict[str, Attempt] = field(default_factory=dict)  # A learner's, by task.
    # A step of several models has a calibration for each, by the kind of task and the model.
    calibrations: dict[tuple[str, str], Record] = field(default_factory=dict)


@dataclass(frozen=True)
class Score:
    correct: bool
    audited_correct: bool
    cases: list[Record] = field(default_factory=list)


class Kind(ABC):
    keys: tuple[str, ...]  # A task's own keys, besides id, kind and gold.
    variables: tuple[str, ...]  # What its prompts can use.
    settings: ClassVar[Record] = {}  # The JSON Schema of each key that it adds to a step.
    no_gold: tuple[object, ...] = (None, "", [], {})  # Ways to leave `gold` out.
    runs_code = False

    @abstractmethod
    def clean(self, task: Record) -> Record:
        """The kind's own keys in normal form, or an error that says what is wrong with them."""

    @abstractmethod
    def clean_gold(self, task: Record, gold: object) -> object: ...

    def variables_for(self, method: Record) -> tuple[str, ...]:
        return self.variables

    def items(self, task: Task) -> list[str]:
        """The parts of a task that are accepted or escalated one by one."""
        return [""]

    def subjects(self, case: Case) -> dict[str, Subject]:
        """By name. With none, a long text is read whole."""
        return {}

    def join(self, answers: Record) -> Any:
        """The task's answer, from that of each item."""
        return answers[""]

    @abstractmethod
    def questions(self, case: Case) -> dict[str, Question]:
        """The requests to make, by name. Items that use the same name share the request."""

    @abstractmethod
    def read(self, case: Case, replies: dict[str, Reply], context: Context) -> Attempt:
        """`replies` are one model's, about all of the task's items."""

    @abstractmethod
    def score(self, task: Task, answer: Any, gold: Any, sandbox: Sandbox) -> Score:
        """For scoring alone: no check sees `gold`."""

    def check_method(self, method: Record) -> None:
        """Refuse a step's way of asking that this kind cannot carry out."""
        if not method["prompt"].get("max_tokens"):
            raise BureauError("its prompt needs max_tokens")


def require_text(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise BureauError(f"'{name}' must be text, and not empty")
    return value
