"""The models of a job that names none. They depend on whether the extra `llm` is installed."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.receipts import receipt_of
from bureau.files.records import Record
from bureau.files.text import read_yaml
from bureau.jobs.names import RESULTS, SUMMARY
from bureau.jobs.spec import DEFAULT_MODELS, WITHOUT_EXTRA, Job
from bureau.models import extra
from bureau.models.engines import engine_of
from bureau.workflow.job_file import NAME


def _earlier_models(job: Job) -> object:
    """Return the models with which the job has delivered an output before."""
    results = Path(job.work, RESULTS)
    if not (Path(job.output).exists() or (results / SUMMARY).exists()):
        return None
    with suppress(BureauError):
        match read_yaml(Path(job.work, NAME)):
            case {"job": {"models": models}}:
                return models
    # Snakemake writes no job file when it is given the user's own.
    reading = receipt_of(results, "read_job")
    return reading and reading.arguments["settings"]["job"].get("models")


def with_default_models(job: Job, settings: Record) -> Job:
    """Return the job without a language model, if it was first run where none was installed.

    The job file records the choice, so that a rerun stays the same whatever is installed later.
    """
    entries = [settings["models"][name] for name in settings["presets"][DEFAULT_MODELS]]
    is_chosen = "models" in settings["job"] or job.policy or not job.answer_type.takes_labels
    if is_chosen or not any(engine_of(entry).needs_extra for entry in entries):
        return job
    earlier = _earlier_models(job)
    if earlier == [WITHOUT_EXTRA] or (earlier != [DEFAULT_MODELS] and not extra.is_installed()):
        return replace(job, models=[WITHOUT_EXTRA])
    return job


def advice(job: Job, summary: Record) -> list[str]:
    """Return a line that says what a language model would add to such a job, and how."""
    if job.models != [WITHOUT_EXTRA] or not summary.get("has_few_labels"):
        return []
    return [
        "No language model was asked. One would give a second opinion, so that fewer rows need "
        f"your review. For that, {extra.way_to_default_model()}"
    ]
