"""Estimates of a job's running time, made without downloading or loading a model."""

import re

from bureau.cascade.types import Step, text_of
from bureau.cli.workload import tokens_of_step
from bureau.files.records import Record
from bureau.jobs.inputs import Inputs
from bureau.jobs.language import LARGE_EMBEDDER
from bureau.jobs.learning.teaching import budget_of, tokens_of
from bureau.jobs.scans import UNREAD
from bureau.jobs.spec import Job
from bureau.models import compiling

# The rates are per core, measured on a Zen 3 EPYC and an Ice Lake Xeon.
_TOKENS_A_SECOND = 75  # Prompt tokens, for a model with a billion parameters.
_EMBEDDED_CHARACTERS_A_SECOND = 6500
_INT8_GAIN = 3
_LARGE_EMBEDDER_COST = 6
_STARTUP_SECONDS = 4
_USUAL_BILLIONS = 1.7


def _billions(model: str) -> float:
    size = re.search(r"(\d+(?:\.\d+)?)([mb])\b", model.lower())
    return float(size[1]) / (1000 if size[2] == "m" else 1) if size else _USUAL_BILLIONS


def _duration(seconds: float) -> str:
    unit, size = next(
        each
        for each in (("hours", 3600), ("minutes", 60), ("seconds", 0.5))
        if seconds >= 2 * each[1]
    )
    return f"{round(seconds / max(size, 1)):,} {unit}"


def _all_tokens(inputs: Inputs, teaching: Record) -> int:
    """Return the tokens needed for the teacher model to label every candidate training row."""
    shared, teachers = inputs.plan["shared"], teaching["teachers"]
    return sum(tokens_of(task, shared, teachers) for task in inputs.training_tasks)


def rounds_needed(job: Job, inputs: Inputs, teaching: Record) -> int:
    if inputs.plan["learned"] != "taught":
        return 0
    rounds: int = teaching["rounds"]
    budget = budget_of(job, inputs.plan)
    return rounds if _all_tokens(inputs, teaching) > budget else min(1, rounds)


def _embedding_rate(inputs: Inputs) -> float:
    has_int8 = compiling.suits_processor() and not compiling.lacks_compiler()
    cost = _LARGE_EMBEDDER_COST if inputs.plan["embedder"] == LARGE_EMBEDDER else 1
    return _EMBEDDED_CHARACTERS_A_SECOND * (_INT8_GAIN if has_int8 else 1) / cost


def _ocr_lines(inputs: Inputs) -> list[str]:
    unread = sum(cause.endswith(UNREAD) for cause in inputs.sheet.unreadable.values())
    line = f"{unread:,} more documents need OCR, at 1 to 3 seconds a page. They are not counted."
    return [line] if unread else []


def estimate(
    job: Job, inputs: Inputs, steps: list[Step], cores: int, teaching: Record
) -> list[str]:
    """Return the lines of a time estimate. `steps` are the steps that use a language model."""
    limit = inputs.plan["shared"].get("embedded_characters")
    characters = sum(len(text_of(task)[:limit]) for task in inputs.tasks)
    learned, about = inputs.plan["learned"], []
    if learned == "taught" and steps:
        budget, whole = budget_of(job, inputs.plan), _all_tokens(inputs, teaching)
        tokens = [min(budget, whole) / len(steps)] * len(steps)
        share = "every text" if whole <= budget else "some texts, to teach the learned tier"
        about = [f"The language model would read {share}: {round(tokens[0]):,} tokens."]
    else:
        tokens = [tokens_of_step(step, inputs.tasks, inputs.plan["shared"]) for step in steps]
    tiers = [
        count * sum(map(_billions, step["models"])) / _TOKENS_A_SECOND / cores
        for step, count in zip(steps, tokens, strict=True)
    ]
    least = _STARTUP_SECONDS + (learned != "none") * characters / _embedding_rate(inputs) / cores
    most = least + sum(tiers)
    least += 0 if learned == "answers" else sum(tiers if learned == "taught" else tiers[:1])
    upper = f", and up to {_duration(most)} if every tier is asked about every row"
    return [
        f"{len(inputs.rows):,} rows, of which {len(inputs.tasks):,} different ones need an answer.",
        *about,
        *_ocr_lines(inputs),
        f"Estimated time on {cores} cores: about {_duration(least)}{upper * (most > least)}.",
        "This is rough, and leaves out downloads and the cache. --limit measures your own machine.",
    ]
