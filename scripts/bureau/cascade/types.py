"""The records that a step reads and writes. Requests and replies are defined in `models`."""

from typing import Any, Literal, NotRequired, TypedDict

from bureau.files.records import Record

LEARNED = "learned"  # The model of a step whose method is a learner.
RULES = "rules"  # The model of a decision for which no model was asked and no learner was fitted.
# A decision's fact that says why the answer is not `likely`. Unlike a doubt, a caveat leaves the
# row eligible for an audit, which measures such errors.
CAVEAT = "caveat"
Outcome = Literal["accepted", "rejected", "skipped", "noted", "pending"]


class Task(TypedDict, total=False):
    """One thing to answer. Each kind of task uses some of these keys."""

    id: str
    kind: str
    position: int  # Its index in the task set.
    text: str
    question: str
    options: list[str]
    multi: bool  # Any number of the options may apply.
    may_have_none: bool  # With `multi`: some labelled row has no label.
    fields: dict[str, Any]  # Each field's type, or for a filter its possible values.
    lists: list[str]  # The fields that have any number of values.
    descriptions: dict[str, str]  # The descriptions of the options or fields.
    examples: list[Record]
    shown: list[str]  # The options that the teacher saw, if it read this text.
    conventions: list[str]  # How the file writes numbers and dates.
    typed: bool  # The text comes from XML or a typed cell, so its numbers have a decimal point.
    currency: str  # The currency of the job's locale.
    schema: Record  # The `fields`, `checks` and `lines` of a job that has a schema.
    # Each field's labelled values, with their documents' traits.
    remembered: dict[str, list[Record]]
    xml_paths: dict[str, list[str]]  # With no schema: where an e-invoice has each field.
    # These keys describe a document; see `files/documents/document.py`.
    pages: list[int]
    unsure: list[list[int]]
    doubt: str
    xml: list[list[str]]
    is_scanned: bool
    conditions: list[str]
    embedded_characters: int  # The learned tier embeds only this many characters of the text.
    few_labels: bool  # Too few rows are labelled to show what a filter misses.
    negates: bool  # A condition has a negation, and no labels show how the tiers read it.
    records: dict[str, str]
    function: str
    tests: list[str]


class Step(TypedDict):
    name: str
    models: list[str]
    tiers: list[str]  # The name under which each model's calls are counted.
    methods: dict[str, Record]  # The settings for each kind of task.
    fits: NotRequired[list[str]]  # The folders of its calibrations.
    constants: NotRequired[Record]  # Calibration constants that are given instead of fitted.


class Decision(TypedDict):
    """A step's result for one item of a task: the attempt, its checks and the outcome."""

    id: str
    item: str
    step: str
    model: str
    outcome: Outcome
    reason: str
    answer: Any
    merit: float
    facts: Record
    votes: list[Record]
    doubt: str
    checks: list[Record]
    compute: float
    seconds: float


def text_of(task: Task) -> str:
    records = task.get("records", {})
    if len(records) == 1:
        return str(*records.values())
    return task.get("text") or "\n".join(f"{key}: {text}" for key, text in records.items())
