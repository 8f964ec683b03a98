"""The commands as functions on data frames. Each job returns a copy with answer columns added."""

import copy
import json
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, Unpack

import pandas as pd

from bureau.cli.discovering import run_discovery
from bureau.cli.job_file import compose
from bureau.cli.running import run_job
from bureau.files.errors import BureauError, printable
from bureau.files.records import Record, read_record
from bureau.files.sheets.formats import write_sheet
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.certification.decide import STATUSES
from bureau.jobs.discovery.proposal import Proposal
from bureau.jobs.discovery.spec import PROPOSAL
from bureau.jobs.names import RESULTS
from bureau.jobs.schema import job_keys
from bureau.jobs.spec import Job
from bureau.workflow.work_folder import remembering_risk


class Running(TypedDict, total=False):
    models: str | Sequence[str]
    policy: str
    work: str | Path
    max_seconds: float
    config: str | Path


class Labelled(Running, total=False):
    gold: str | Sequence[str]
    examples: pd.DataFrame
    corrections: str | Path
    target: float
    overall: float
    recall: Mapping[str, float]
    budget: int
    wide: bool
    summary: str | Path
    by: str


class Labels(dict[str, str]):
    """A mapping from discovered labels to their descriptions.

    When it is passed to `classify`, the example texts of each label are used too.
    """

    def __init__(self, proposal: Proposal) -> None:
        super().__init__(proposal.labels())
        self.proposal = proposal

    def copy(self) -> "Labels":
        return copy.copy(self)

    @property
    def table(self) -> pd.DataFrame:
        """Return the labels as they were proposed, each with its size, keywords and examples."""
        columns = ("name", "description", "rows", "keywords", "examples")
        rows = [[getattr(each, name) for name in columns] for each in self.proposal.groups]
        return pd.DataFrame(rows, columns=list(columns))


def discover(
    frame: pd.DataFrame,
    text: str | Sequence[str],
    n: int | None = None,
    *,
    multi: bool = False,
    question: str = "",
    seed: int = 0,
    models: str | Sequence[str] = (),
    work: str | Path | None = None,
    config: str | Path | None = None,
) -> Labels:
    """Propose labels for the texts in the column `text`. Pass the result to `classify`."""
    section = {"text": text, "count": n, "multi": multi, "question": question, "seed": seed}
    section["models"] = [models] if isinstance(models, str) else models
    with nullcontext(work) if work else TemporaryDirectory() as name:
        folder = Path(name).expanduser().absolute()
        source, overlays = _save(frame, folder / "frame.jsonl"), [str(config)] if config else []
        try:
            found = run_discovery(
                _plain(section) | {"input": source}, folder / "labels.yaml", overlays
            )
        except BureauError as error:
            raise BureauError(str(error).replace(source, "the data frame")) from None
    return Labels(found[0])


def classify(
    frame: pd.DataFrame,
    text: str | Sequence[str],
    labels: Sequence[str] | Mapping[str, str] = (),
    *,
    question: str = "",
    multi: bool = False,
    **options: Unpack[Labelled],
) -> pd.DataFrame:
    """Return a copy of the frame with each row's label, status and confidence."""
    job: Record = {"command": "classify", "text": text, "labels": labels, "question": question}
    if isinstance(labels, Labels):
        job["proposal"] = labels.proposal
    return _answer(frame, job | {"multi": multi or None}, **options)


def filter(
    frame: pd.DataFrame,
    text: str | Sequence[str],
    where: str | Sequence[str],
    **options: Unpack[Labelled],
) -> pd.DataFrame:
    """Return a copy of the frame that says whether each row meets every condition in `where`."""
    return _answer(frame, {"command": "filter", "text": text, "where": where}, **options)


def extract(
    frame: pd.DataFrame,
    text: str | Sequence[str],
    fields: Mapping[str, str | Mapping[str, str | bool]] | None = None,
    *,
    schema: str | Path | Mapping[str, Any] = "",
    locale: str = "",
    **options: Unpack[Labelled],
) -> pd.DataFrame:
    """Return a copy of the frame with the value of each field, and the evidence for it."""
    job: Record = {"command": "extract", "text": text, "fields": fields or {}, "locale": locale}
    if schema:
        keys = job_keys(_plain(schema) if isinstance(schema, Mapping) else str(schema))
        job |= keys | {"fields": keys["fields"] | dict(fields or {})}
    return _answer(frame, job, **options)


def code(
    frame: pd.DataFrame,
    text: str | Sequence[str] = "text",
    tests: str = "tests",
    **options: Unpack[Running],
) -> pd.DataFrame:
    """Return a copy of the frame with a Python function for each row, checked by its tests."""
    return _answer(frame, {"command": "code", "text": text, "tests": tests}, **options)


def _plain(value: Any) -> Any:
    """Convert NumPy and pandas values to built-in Python values, recursively."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if pd.api.types.is_list_like(value):
        return list(map(_plain, value))
    return None if pd.isna(value) else value.item() if hasattr(value, "item") else value


def sheet_of(frame: pd.DataFrame, source: str) -> Sheet:
    rows = [list(map(_plain, row)) for row in frame.itertuples(index=False, name=None)]
    places = [f"row {number + 1}" for number in range(len(rows))]
    return Sheet(source, list(map(str, frame.columns)), rows, places)


def _save(frame: pd.DataFrame, path: Path) -> str:
    write_sheet(sheet_of(frame, str(path)), path)
    return str(path)


def _answer(frame: pd.DataFrame, job: Record, **options: Any) -> pd.DataFrame:
    answer_type = Job(job["command"], "", "", fields=job.get("fields", {})).answer_type
    known = (Labelled if answer_type.takes_labels else Running).__optional_keys__
    for name in options.keys() - known:
        raise TypeError(f"{job['command']}() got an unexpected keyword argument {name!r}")
    work, examples = options.pop("work", None), options.pop("examples", None)
    config, max_seconds = options.pop("config", None), options.pop("max_seconds", None)
    with nullcontext(work) if work else TemporaryDirectory() as name:
        folder = Path(name).expanduser().absolute()
        for key in options.keys() & {"corrections", "summary"}:
            options[key] = str(options[key] or "")
        if proposal := job.get("proposal"):
            proposal.save(path := folder / PROPOSAL)
            job["proposal"] = str(path)
        job = _plain(job | options)
        job |= {"input": _save(frame, folder / "frame.jsonl"), "work": str(folder)}
        job["output"] = str(output := folder / "answers.jsonl")
        if examples is not None:
            job["examples"] = [_save(examples, folder / "examples.jsonl")]
        try:
            overlays = [str(config)] if config else []
            with nullcontext() if work or not job.get("gold") else remembering_risk(folder):
                summary, _ = run_job(*compose(job, overlays), max_seconds, with_report=bool(work))
        except BureauError as error:
            raise BureauError(str(error).replace(job["input"], "the data frame")) from None
        with output.open("rb") as lines:
            rows = list(map(json.loads, lines))
        promise = read_record(folder / RESULTS / "promise.json")
    answered = frame.copy()
    taken = Sheet("", list(map(str, frame.columns)), [])
    for plain, written in zip(answer_type.columns(), summary["columns"], strict=True):
        answered[taken.add_column(plain, [])] = [row[written] for row in rows]
    for written in summary["label_columns"]:
        answered[taken.add_column(written, [])] = [row[written] for row in rows]
    kept = (*STATUSES, "accepted_by", "likely_by", "promised")
    answered.attrs["bureau"] = {k: summary[k] for k in kept} | {
        "summary": list(map(printable, summary["lines"][1:]))
    }
    answered.attrs["bureau"] |= {"counts": summary["counts"], "promise": promise}
    return answered
