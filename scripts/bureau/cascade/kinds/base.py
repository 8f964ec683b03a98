"""The interface that each kind of task implements."""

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
    """One item of a task, with the method and the history that a step needs for it."""

    task: Task
    item: str  # Empty if the task is not split into items.
    method: Record
    best: Decision | None  # The best earlier decision on the item.
    by_others: list[Decision] = field(default_factory=list)  # Earlier attempts of other models.
    learned: Decision | None = None  # The decision of a job's learned tier.
    # For a long text, the start and end of the sections chosen for each subject.
    sections: dict[str, list[list[int]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Subject:
    """Something to look for in a long text."""

    wording: str
    places: list[tuple[int, int]] = field(default_factory=list)  # Its candidates' positions.


@dataclass(frozen=True)
class Question:
    """One request about a task: the values for its prompt, and the options to score."""

    variables: Record
    options: list[str] = field(default_factory=list)
    grammar: str = ""  # Overrides the prompt's grammar.
    source: str = ""  # The text that the grammar's rule `span` quotes.
    sample: int = 0  # Questions that differ only in this number get different seeds.
    weighed: bool = False  # Whether to return the probability of the generated text.
    length: int = 1  # The reply may be this many times as long as the prompt allows.
    function: str = ""  # Generation may stop once this function is defined.
    embed: bool = False  # Whether to return the prompt's embedding instead of a reply.
    message: str = ""  # If set, only this key of the prompt is sent, as the whole chat.


@dataclass(frozen=True)
class Attempt:
    answer: Any
    merit: float  # From 0 to 1. Where no attempt is accepted, the highest is kept.
    facts: Record  # What the checks look at, and later steps may use.
    votes: list[Record] = field(default_factory=list)  # Each model's attempt, if several voted.
    # If not empty, the attempt is rejected for this reason, whatever the checks say.
    doubt: str = ""


@dataclass(frozen=True)
class Context:
    """The resources that are needed to interpret a reply, besides the task."""

    sandbox: Sandbox
    calibration: Record | None = None
    predictions: dict[str, Attempt] = field(default_factory=dict)  # The learner's, by task id.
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
    no_gold: tuple[object, ...] = (None, "", [], {})  # The values that mean "no gold answer".
    runs_code = False

    @abstractmethod
    def clean(self, task: Record) -> Record:
        """Return the kind's own keys in normal form, or raise an error if they are invalid."""

    @abstractmethod
    def clean_gold(self, task: Record, gold: object) -> object: ...

    def variables_for(self, method: Record) -> tuple[str, ...]:
        return self.variables

    def items(self, task: Task) -> list[str]:
        """Return the parts of a task that are accepted or escalated separately."""
        return [""]

    def subjects(self, case: Case) -> dict[str, Subject]:
        """Return what to look for in a long text, by name. If empty, the whole text is read."""
        return {}

    def join(self, answers: Record) -> Any:
        """Combine the items' answers into the task's answer."""
        return answers[""]

    @abstractmethod
    def questions(self, case: Case) -> dict[str, Question]:
        """Return the requests to make, by name. Items that use the same name share a request."""

    @abstractmethod
    def read(self, case: Case, replies: dict[str, Reply], context: Context) -> Attempt:
        """Return the attempt at one item, from one model's replies about the whole task."""

    @abstractmethod
    def score(self, task: Task, answer: Any, gold: Any, sandbox: Sandbox) -> Score:
        """Compare an answer with `gold`. This is only for evaluation, and no check calls it."""

    def check_method(self, method: Record) -> None:
        """Raise an error if this kind does not support the method's settings."""
        if not method["prompt"].get("max_tokens"):
            raise BureauError("its prompt needs max_tokens")


def require_text(value: object, name: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise BureauError(f"'{name}' must be text, and not empty")
    return value
