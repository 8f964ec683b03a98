"""What a step takes and gives, as its files hold them. Requests and replies are in `models`."""

from typing import Any, Literal, NotRequired, TypedDict

from bureau.files.records import Record

LEARNED = "learned"  # The model of a step whose method is a learner.
RULES = "rules"  # The model of a decision for which no model was asked and no learner was fitted.
# Among a decision's facts: why the answer is not `likely`. Unlike a doubt, it leaves the row
# eligible for an audit, which measures such errors.
CAVEAT = "caveat"
Outcome = Literal["accepted", "rejected", "skipped", "noted", "pending"]


class Task(TypedDict, total=False):
    """Each kind uses some of these keys."""

    id: str
    kind: str
    position: int  # In its task set.
    text: str
    question: str
    options: list[str]
    multi: bool  # Any number of the options may hold.
    may_have_none: bool  # With `multi`: some labelled row has no label.
    fields: dict[str, Any]  # Each one's type, or for a filter its values.
    lists: list[str]  # The fields that have any number of values.
    descriptions: dict[str, str]  # Of the options or fields.
    examples: list[Record]
    shown: list[str]  # The options that a language model saw, if it read the text to teach.
    conventions: list[str]  # How the file writes numbers and dates.
    typed: bool  # A program wrote the text's numbers.
    currency: str  # That of the job's locale.
    schema: Record  # The `fields`, `checks` and `lines` of a job that has a schema.
    remembered: dict[str, list[Record]]  # By field: its labels, with their documents' traits.
    xml_paths: dict[str, list[str]]  # With no schema: where an e-invoice has each field.
    # These are of a document, as `files/documents/document.py` has them.
    pages: list[int]
    unsure: list[list[int]]
    doubt: str
    xml: list[list[str]]
    is_scanned: bool
    conditions: list[str]
    embedded_characters: int  # The learned tier's embedder reads no more of the text.
    few_labels: bool  # Too few rows are labelled to show what a filter misses.
    negates: bool  # A condition has a negation, and no labels show how the tiers read it.
    records: dict[str, str]
    function: str
    tests: list[str]


class Step(TypedDict):
    name: str
    models: list[str]
    tiers: list[str]  # The name under which each model's calls are counted.
    methods: dict[str, Record]  # By the kind of task, which adds keys of its own.
    fits: NotRequired[list[str]]  # The folders of its calibrations.
    constants: NotRequired[Record]  # A calibration that is given.


class Decision(TypedDict):
    """What a step made of one item of a task."""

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
