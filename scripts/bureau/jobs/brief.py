"""What a job's tasks share, how it is to be run, and what its labels are good for."""

from typing import Literal, TypedDict

from bureau.cascade.types import Task
from bureau.files.records import Record

LearnerUse = Literal["none", "shortlists", "taught", "answers"]


class Brief(TypedDict, total=False):
    """`brief.json`. With what the fitting rows chose, it becomes `tuning.json`."""

    shared: Task
    learned: LearnerUse
    embedder: str
    is_large: bool  # The texts are so many that the embedder's speed decides the job's.
    trust: Record  # How far a taught learner follows its model and its file.
    budget: int  # The tokens that a teacher reads, unless the job says otherwise.
    longest: int  # The characters of the longest text.
    spares_models: bool  # The labels are so many that no language model is tried.
    content: str  # The input's digest.
    is_whole: bool  # No row is left out by --limit.
    file: str  # A digest of the question and the rows, by which the ledger knows them.
    order: str  # Likewise, of the rows in their order.
    fit_key: str
    in_rounds: bool
    predictions: dict[str, Record | None]  # The ledger's, of the rows that fit.
    own_labels: int
    other_labels: int
    certifying: int
    labels_needed: int | None
    sample_skipped: int
    sample_foreign: bool
    added: int
    corrected: int
    from_ledger: int
    stray_corrections: int
    other_corrections: Record
    warnings: list[str]
    steps: dict[str, Record]  # What was fitted for each.
    evidence: dict[str, Record]  # How each step did on its trial.
    read: dict[str, list[str]]  # The texts that a model read to teach, with the options it saw.
    teaching: Record  # How that went.
    scale: list[float] | None  # Calibrates the final confidence.
