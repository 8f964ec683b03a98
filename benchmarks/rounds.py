"""A benchmark of labelling in rounds, in which a data set's labels simulate the user."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.harness import shuffled_rows
from benchmarks.in_process import Learning, User
from bureau.files.records import Record
from bureau.jobs.learning.forecast import Forecast
from bureau.jobs.output.counts import count_labels
from bureau.jobs.output.outlook import LEAST_TO_FORECAST, expected_rows
from bureau.jobs.spec import Job
from bureau.studies.statistics import share


def job_for(
    rows: list[Record], target: float, recall: str, overall: float = 0, seed: int = 0
) -> Job:
    """Return a job for the rows. Its question only seeds the random order; no model sees it."""
    labels = dict.fromkeys(sorted({row["label"] for row in rows}), "")
    job = Job("classify", "rows.csv", "answers.csv", labels=labels, embedder="english")
    label, _, wanted = recall.rpartition("=")
    job = replace(job, overall=overall, question=f"seed {seed}")
    return replace(job, target=target, recall={label: float(wanted)} if recall else {})


def rows_of(file: Path, text: str, seed: int) -> list[Record]:
    rows = shuffled_rows(file, [*text.split(","), "label"], seed)
    joined = ("\n\n".join(filter(str.strip, map(r.__getitem__, text.split(",")))) for r in rows)
    return [{"text": t, "label": row["label"]} for t, row in zip(joined, rows, strict=True) if t]


def _scored(user: User, after: int) -> Record:
    user.label_in_rounds(LEAST_TO_FORECAST + 20)  # The fourth batch ends there.
    results, store = user.results, user.store
    forecast = expected_rows(Forecast(results, store, results.eligible(store)))
    early = len(user.accepted(user.label_in_rounds(after)))
    outcome, store = user.label_in_rounds(), user.store
    accepted, truth = user.accepted(outcome), [user.truth[x["id"] or ""] for x in outcome.verdicts]
    counts = [c for c in count_labels(user.results, store, outcome)[0] if c["ci_low"] is not None]
    return {
        "rows": len(outcome.verdicts),
        "labelled": len(store.labels()),
        "audited": sum(bool(each.audit) for each in store.labels()),
        "failed_audits": sum(each.outcome == "failed" for each in store.audits.values()),
        "review": sum(each["status"] == "review" for each in outcome.verdicts),
        "first_forecast": forecast,
        f"accepted_after_{after}": early,
        "accepted": len(accepted),
        "accepted_accuracy": share(sum(a == t for a, t in accepted), len(accepted)),
        "recall": {label: round(each, 4) for label, each in user.recalls(outcome).items()},
        "promised": outcome.certificate is not None,
        "kept": not user.was_misled,
        "intervals": len(counts),
        "covered": sum(c["ci_low"] <= truth.count(c["label"]) <= c["ci_high"] for c in counts),
    }


def rounds(
    file: Path,
    target: float = 0.95,
    overall: float = 0,
    recall: str = "",
    text: str = "text",
    embedder: str = "english",
    after: int = 700,
    seeds: int = 5,
) -> Record:
    """Label from no rows to the end of the rounds. With --overall, the target is not used."""
    found, learner = {}, Learning(embedder)
    for seed in range(seeds):
        # An audit's draws depend only on the texts, so each seed drops a different ten rows.
        rows, started = rows_of(file, text, seed)[10:], time.perf_counter()
        job = job_for(rows, 0 if overall else target, recall, overall, seed)
        found[f"seed {seed}"] = _scored(User(learner, job, rows), after)
        print(found[f"seed {seed}"], f"{time.perf_counter() - started:.0f} s", file=sys.stderr)
    keys = ("labelled", "first_forecast", f"accepted_after_{after}", "accepted")
    return found | {"mean": {key: round(fmean(x[key] for x in found.values())) for key in keys}}
