"""A job's progress, as shown in the app's header and on its last screen."""

from collections import Counter
from typing import TypedDict

from bureau.jobs.certification.decide import Status, settle
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.batches import AUDIT, CONFLICT, DROPPED, Batch
from bureau.jobs.learning.recheck import RECHECK
from bureau.jobs.learning.results import Results
from bureau.jobs.output.outlook import forecast_lines, is_too_early, screening_lines
from bureau.jobs.output.overview import other_rows_in_words, promise_in_words
from bureau.jobs.output.promise import promise_lines

# For each way of selecting a row: the stage's name, and why the user is asked about the row.
STAGES = {
    "random": ("Getting started", "This is a random row, to give the classifier a start."),
    "doubt": ("Training", "The classifier learns most from rows like this one."),
    AUDIT: (
        "Audit",
        "This row was drawn at random to test the classifier, so its suggestion is hidden. "
        "A skipped row counts as an error.",
    ),
    CONFLICT: ("Disagreements", "The labels of this row conflict. The one that you give decides."),
    DROPPED: ("Labelling again", "The label of this row was dropped, so it needs another."),
    RECHECK: (
        "Checking again",
        "This row is worth a second look. Give the same label, or another.",
    ),
    "review": ("Review", "Bureau is not confident about this row."),
}
_STATUSES: dict[Status, str] = {
    "accepted": "accepted under the promise",
    "likely": "likely",
    "review": "for review",
    "pending": "pending",
}


class Progress(TypedDict):
    stage: str
    rows: int
    labelled: int
    left: int | None  # The estimated number of rows still to label.
    stopping: str  # The outcome if the user stopped now.
    screening: list[str]
    forecast: list[str]
    promise: list[str]
    caveats: list[str]
    statuses: list[Status]  # One per row. These are not sent to the page.
    label_counts: dict[str, int]


def progress_of(results: Results, store: Store, batch: Batch) -> Progress:
    outcome = settle(results, store)
    counts = Counter(statuses := [each["status"] for each in outcome.verdicts])
    parts = [f"{counts['given']:,} labelled"]
    parts += [f"{counts[status]:,} {name}" for status, name in _STATUSES.items() if counts[status]]
    promise = promise_in_words(results, outcome)
    lack = promise_lines(results, store, outcome) if results.job.strictest and not promise else []
    return {
        "stage": STAGES[batch.drawn][0]
        if batch.ids
        else "Fitting"
        if batch.needs_refit
        else "Done",
        "rows": len(statuses),
        "labelled": counts["given"],
        "left": None if is_too_early(results, store, outcome, batch) else batch.left,
        "stopping": ", ".join(parts) + ("" if promise else "; no promise"),
        "screening": screening_lines(results, store),
        "forecast": forecast_lines(results, store, outcome, batch),
        "promise": promise,
        "caveats": [*lack, *other_rows_in_words(results, store, outcome)],
        "statuses": statuses,
        "label_counts": results.job.answer_type.label_counts(results.given(store).values()),
    }
