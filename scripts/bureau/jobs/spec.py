"""The config's `job` section, with its defaults."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from bureau.cascade.forms.equations import parse_checks
from bureau.cascade.values.fields import FIELD_TYPES, TABLE
from bureau.cascade.values.locales import conventions_of
from bureau.files.errors import BureauError, located, suggest
from bureau.files.records import Record, digest
from bureau.files.text import UTF_8, require_encoding
from bureau.jobs.answer_types import AnswerType, all_answer_types
from bureau.jobs.names import has_arrays, is_workbook, table_file
from bureau.jobs.schema import job_keys

FORMAT = 1
DEFAULT_MODELS = "default"
WITHOUT_EXTRA = "without-llm"  # The preset that replaces the default in the base install.
WORK_SUFFIX = ".bureau"
_MULTI = "multi"  # This answer type is chosen by a key rather than by a command.
# The job is an argument of a command, which Linux limits to 128 KiB.
_MOST_BYTES = 100_000


@dataclass(frozen=True)
class Job:
    command: str
    input: str
    output: str
    format: int = FORMAT
    work: str = ""
    sheet: str = ""
    encoding: str = ""
    ocr_language: str = ""
    like_input: bool = False
    text: str | list[str] = ""
    tests: str = ""
    question: str = ""
    labels: dict[str, str] = field(default_factory=dict)  # With their descriptions.
    proposal: str = ""  # The groups of `bureau discover`, whose texts are the labels' examples.
    proposed_as: dict[str, str] = field(default_factory=dict)  # A rewritten label's name there.
    multi: bool = False  # A row has any number of the labels.
    where: list[str] = field(default_factory=list)
    fields: dict[str, Record] = field(default_factory=dict)  # `type`, `description` and `list`.
    # With a schema: its checks, and the labels of a document's other lines. See `jobs/schema.py`.
    checks: list[str] = field(default_factory=list)
    lines: dict[str, list[str]] = field(default_factory=dict)
    gold: list[str] = field(default_factory=list)  # Columns of the input.
    sample: str = ""
    examples: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    target: float = 0
    overall: float = 0  # The accuracy of the accepted and the labelled rows together.
    recall: dict[str, float] = field(default_factory=dict)  # By label.
    failed_test: bool = False  # The examples come from a job that failed its test.
    models: list[str] = field(default_factory=lambda: [DEFAULT_MODELS])
    budget: int = 0  # The tokens that the teacher may read; 0 means the default.
    policy: str = ""
    embedder: str = ""
    locale: str = ""
    limit: int = 0
    wide: bool = False  # The output has a 0/1 column for each label.
    summary: str = ""  # A workbook of counts and quotes.
    by: str = ""  # The column by which the counts are broken down.

    @cached_property
    def answer_type(self) -> AnswerType:
        return all_answer_types()[_MULTI if self.multi else self.command](self)

    @property
    def field_types(self) -> dict[str, str]:
        return {name: field["type"] for name, field in self.fields.items()}

    @property
    def lists(self) -> list[str]:
        """Return the names of the fields that take any number of values."""
        return [name for name, field in self.fields.items() if field.get("list")]

    @property
    def tables(self) -> dict[str, dict[str, Record]]:
        """Return the columns of each field that is a table."""
        return {name: field["columns"] for name, field in self.fields.items() if "columns" in field}

    @property
    def has_schema(self) -> bool:
        return bool(self.lines or self.checks or self.tables)

    @property
    def texts(self) -> list[str]:
        """Return the columns that are read together, or [] for the default column."""
        return [name for name in _listed(self.text) if name]

    @property
    def has_labels(self) -> bool:
        return bool(self.gold or self.sample or self.examples or self.corrections)

    @property
    def question_key(self) -> str:
        """Return a digest of what the job asks. A label holds only while that stays the same."""
        shape = ["multi"] * self.multi + self.lists
        shape += [f"{t}.{k}:{x['type']}" for t, its in self.tables.items() for k, x in its.items()]
        return digest([self.command, self.question, self.where, self.field_types, *shape])[:12]

    @property
    def strictest(self) -> float:
        """Return the highest accuracy or recall to be promised, or 0 if there is none."""
        return max([self.target, self.overall, *self.recall.values()])

    def sources(self) -> list[Path]:
        beside = (table_file(each, table) for each in self.corrections for table in self.tables)
        return [*map(Path, source_names(vars(self))), *filter(Path.exists, beside)]

    def table_files(self) -> dict[str, Path]:
        """Return the file of each table that the output itself cannot hold."""
        is_inside = has_arrays(self.output) or (is_workbook(self.output) and not self.like_input)
        return {} if is_inside else {name: table_file(self.output, name) for name in self.tables}

    def to_record(self) -> Record:
        return {name: value for name, value in asdict(self).items() if value}


def _absolute(name: str) -> str:
    return str(Path(name).expanduser().absolute()) if name else ""


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def source_names(section: Record) -> list[str]:
    """Return the files that a job reads, starting with its input."""
    keys = ("input", "sample", "examples", "corrections", "proposal")
    return [name for key in keys for name in _listed(section.get(key, [])) if name]


def _field(name: str, given: str | Record) -> Record:
    given = {"type": given} if isinstance(given, str) else given
    if "columns" in given:
        return given | {
            "type": TABLE,
            "columns": {k: _field(k, x) for k, x in given["columns"].items()},
        }
    if (kind := given["type"].strip().lower()) not in FIELD_TYPES:
        raise BureauError(f"the field '{name}' has the type '{kind}'; {suggest(kind, FIELD_TYPES)}")
    return given | {"type": kind}


def _locale(name: str) -> str:
    if not name:
        return ""
    conventions_of(name)
    language, _, country = name.replace("_", "-").partition("-")
    return f"{language.lower()}-{country.upper()}"


def make_job(given: Record) -> Job:
    """Build a job from a validated `job` section, expanding its short forms and paths."""
    if source := (given := dict(given)).pop("schema", None):
        keys = job_keys(source)
        given |= keys | {"fields": keys["fields"] | given.get("fields", {})}
    job = Job(**given)
    types = {name: each for name, each in all_answer_types().items() if name != _MULTI}
    if job.command not in types:
        raise BureauError(f"'{job.command}' is not a job's command; {suggest(job.command, types)}")
    for key in sorted(
        {k for each in types.values() for k in each.keys} - {*types[job.command].keys}
    ):
        if given.get(key):
            raise BureauError(f"'{key}' does not go with {job.command}")
    labels = job.labels if isinstance(job.labels, dict) else dict.fromkeys(job.labels, "")
    job = replace(
        job,
        input=_absolute(job.input),
        output=_absolute(job.output),
        work=_absolute(job.work or job.output + WORK_SUFFIX),
        sample=_absolute(job.sample),
        proposal=_absolute(job.proposal),
        summary=_absolute(job.summary),
        examples=list(map(_absolute, _listed(job.examples))),
        corrections=list(map(_absolute, _listed(job.corrections))),
        labels={str(label).strip(): description or "" for label, description in labels.items()},
        text=job.texts if len(job.texts) > 1 else "".join(job.texts),
        where=_listed(job.where),
        gold=_listed(job.gold),
        models=_listed(job.models),
        fields={name: _field(name, each) for name, each in job.fields.items()},
        locale=_locale(job.locale),
    )
    with located("--recall"):
        recall = {str(job.answer_type.read_label([k], [])): v for k, v in job.recall.items()}
    job = replace(job, recall=recall)
    parse_checks(job.checks, job.fields)
    require_encoding(job.encoding or UTF_8)
    _check(job)
    return job


def _check(job: Job) -> None:
    faults = job.answer_type.faults() | {
        "give labels in a column or in a sample, not in both": bool(job.gold and job.sample),
        f"{job.summary}: the summary is a workbook; end it in .xlsx": (
            bool(job.summary) and Path(job.summary).suffix.lower() != ".xlsx"
        ),
        "--summary and the output must be two files": job.summary == job.output,
        "--gold names one column, or for extract one for each field": (
            len(job.gold) > 1 and len(job.gold) != len(job.fields)
        ),
        f"the labels, fields and conditions are past the limit of {_MOST_BYTES:,} bytes": (
            len(json.dumps(job.to_record())) > _MOST_BYTES
        ),
        f"{job.work}: the work folder is inside the input; name another with --work": (
            Path(job.work).resolve().is_relative_to(Path(job.input).resolve())
        ),
    }
    for message in filter(faults.get, faults):
        raise BureauError(message)
