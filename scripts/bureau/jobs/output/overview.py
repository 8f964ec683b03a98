"""A job's outcome in plain words, for a reader who has not read the manual."""

from collections import Counter
from statistics import fmean

from bureau.cascade.kinds.yes_no import YES
from bureau.files.errors import counted
from bureau.jobs.certification.decide import Outcome, Status
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results

_MOST_UNRATED = 0.2  # No accuracy is estimated if a larger share of rows lack a usable confidence.
_LEAST_RATED = 20
_OTHER_ROWS: dict[Status, str] = {"likely": "likely rows", "review": "rows for review"}


def _percent(share: float) -> str:
    return f"{100 * share:g}%"


def _recall(results: Results, outcome: Outcome, label: str, share: float) -> str:
    job = results.job
    has_it = (x for x in outcome.verdicts if label in job.answer_type.labels_in(x["answer"]))
    found, all_rows = (
        Counter(x["status"] for x in has_it),
        Counter(x["status"] for x in outcome.verdicts),
    )
    what = "that are relevant" if job.where and label == YES else f"with the label {label!r}"
    text = f"You found {counted(found['given'], 'row')} {what}"
    if found["accepted"]:
        text += f", and Bureau marked {found['accepted']:,} more as such"
    if unchecked := all_rows["review"] + all_rows["likely"]:
        return (
            f"{text}. With 95% confidence, those and the {counted(unchecked, 'row')} still to be "
            f"checked include at least {_percent(share)} of all such rows."
        )
    verb = "those include" if found["accepted"] else "that is"
    return f"{text}; with 95% confidence, {verb} at least {_percent(share)} of them."


def promise_in_words(results: Results, outcome: Outcome) -> list[str]:
    """Return the sentences that state the promise, or an empty list if there is no certificate."""
    if not outcome.certificate:
        return []
    job, statuses = results.job, Counter(each["status"] for each in outcome.verdicts)
    lines = [_recall(results, outcome, *each) for each in job.recall.items()]
    accepted, given = statuses["accepted"], statuses["given"]
    if job.target:
        lines.append(
            f"With 95% confidence, at least {_percent(job.target)} of the {accepted:,} accepted "
            "rows are right."
        )
    if job.overall:
        lines.append(
            f"With 95% confidence, at least {_percent(job.overall)} of the {accepted + given:,} "
            "accepted and labelled rows are right, counting a person's labels as right."
        )
    if outcome.certificate.audit.kind == "column":
        lines.append("This assumes that the labelled rows are a random sample of the file.")
    return lines


def estimated_accuracy(results: Results, outcome: Outcome, status: Status) -> float | None:
    """Estimate the accuracy of the rows with a status as their mean confidence.

    Return None if the confidences were not calibrated on labelled rows, or too few are usable.
    """
    rows = [each for each in outcome.verdicts if each["status"] == status and each["id"]]
    predictions = (results.prediction(each["id"]) for each in rows)
    rated = [x.confidence or 0 for x in predictions if x.is_eligible and not x.caveat]
    is_calibrated = results.plan["scale"] and results.plan["learned"] == "answers"
    is_enough = len(rated) >= max(_LEAST_RATED, (1 - _MOST_UNRATED) * len(rows))
    return fmean(rated) if is_calibrated and is_enough else None


def bulk_lines(results: Results, store: Store) -> list[str]:
    if not (count := len(store.only_confirmed() & results.first_rows.keys())):
        return []
    return [
        f"The labels of {counted(count, 'row')} are suggestions that a person confirmed in bulk. "
        "Any promise and every count takes them as right."
    ]


def other_rows_in_words(results: Results, store: Store, outcome: Outcome) -> list[str]:
    """Return sentences on the estimated accuracy of the answers that no promise covers."""
    statuses, lines = Counter(each["status"] for each in outcome.verdicts), []
    for status, name in _OTHER_ROWS.items():
        if (accuracy := estimated_accuracy(results, outcome, status)) is not None:
            lines.append(
                f"Roughly {int(20 * accuracy) * 5}% of the {statuses[status]:,} {name} are right, "
                "going by the classifier's confidence. That is an estimate, not a promise."
            )
        elif statuses[status]:
            lines.append(f"How many of the {name} are right has not been measured.")
    return lines + bulk_lines(results, store)
