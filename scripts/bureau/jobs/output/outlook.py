"""Forecasts of what more labelling would achieve, and the progress of a screening."""

from statistics import fmean

from bureau.cascade.kinds.yes_no import YES
from bureau.files.errors import counted
from bureau.jobs.certification.decide import Outcome
from bureau.jobs.certification.sequential import Claim, claims_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.batches import AUDIT, CONFLICT, DROPPED, Batch
from bureau.jobs.learning.forecast import RECALL_BIAS, Forecast, chance_of, cheapest
from bureau.jobs.learning.recheck import RECHECK
from bureau.jobs.learning.results import Results
from bureau.jobs.learning.rounds import batch_after_settling
from bureau.jobs.learning.timing import first_promise

LEAST_TO_FORECAST = 100  # Labelled rows.
_FIRST = {
    CONFLICT: "of conflicting labels",
    DROPPED: "a label was dropped",
    RECHECK: "a second look may change the label",
}
_LAST_ROWS = 100
_LITTLE, _FAIR = 0.15, 0.35  # Shares of the unlabelled rows that a promise covers.
# A hundred labels give only a rough error rate for the confident rows, and near the target a small
# difference changes the outcome. A forecast therefore averages over these multiples of the error
# rate.
_ERROR_FACTORS = (0.5, 0.8, 1.2)
_LOWER_TARGETS = (0.9, 0.85, 0.8)


def _about(count: float) -> str:
    """Format a forecast with two significant digits, since it is no more precise than that."""
    return f"about {int(float(f'{count:.2g}')):,}"


def _name(claims: list[Claim]) -> str:
    first = claims[0]
    if first.label is not None or len(claims) > 1 or (first.share and first.overall):
        return "For these targets" if len(claims) > 1 or first.overall else "For this recall"
    return f"At {100 * (first.share or first.overall):g}%" + " overall" * (not first.share)


def expected_rows(forecast: Forecast, claims: list[Claim] | None = None) -> int:
    """Return how many rows will probably be accepted when labelling ends."""
    options = (forecast.options(claims, pessimism=each, learns=True) for each in _ERROR_FACTORS)
    return round(fmean(cheapest(each).accepted for each in options))


def _expectation(results: Results, claims: list[Claim], unlabelled: int, accepted: int) -> str:
    if accepted < _LITTLE * unlabelled:
        return (
            f"{_name(claims)}, labelling will save little: the target is probably out of reach for "
            f"most of the {unlabelled:,} unlabelled rows, so you would label them yourself."
        )
    return (
        f"{_name(claims)}, expect to label {_about(unlabelled - accepted)} more rows, and a "
        f"promise to cover {_about(accepted)} of the {counted(len(results.rows), 'row')}."
    )


def _alternatives(
    results: Results, forecast: Forecast, unlabelled: int, accepted: int
) -> list[str]:
    """Return suggestions of easier targets, if the current one would accept few rows."""
    job, lines = results.job, []
    if job.recall or accepted >= _FAIR * unlabelled:
        return []
    lower = [x for x in _LOWER_TARGETS if x < job.strictest]
    ways = {
        "--overall": [Claim(0, overall=x) for x in [job.target] * (not job.overall) + lower],
        "--target": [Claim(each) for each in lower if job.target],
    }
    for flag, claims in ways.items():
        for claim in claims:
            if (rows := expected_rows(forecast, [claim])) >= _FAIR * unlabelled:
                text = _expectation(results, [claim], unlabelled, rows).removesuffix(".")
                lines.append(f"{text} ({flag} {claim.share or claim.overall:g}).")
                break
    return lines


def is_too_early(results: Results, store: Store, outcome: Outcome, batch: Batch) -> bool:
    """Return whether too few rows are labelled to forecast what a promise will take."""
    has_few = len(results.given(store)) < LEAST_TO_FORECAST and batch.drawn != AUDIT
    return bool(results.job.strictest) and has_few and not outcome.certificate


def forecast_lines(results: Results, store: Store, outcome: Outcome, batch: Batch) -> list[str]:
    """Return lines that forecast further labelling. `batch` is the next batch to be labelled."""
    claims, unlabelled = claims_of(results.job), len(results.unlabelled(store))
    if batch.drawn in _FIRST:
        asked = f"You are asked about {counted(batch.left or 0, 'row')}"
        later = forecast_lines(results, store, outcome, batch_after_settling(results, store))
        return [f"{asked} first, because {_FIRST[batch.drawn]}.", *later]
    if not batch.left and batch.left is not None:
        return []
    if not claims:
        return [f"{_about(batch.left).capitalize()} rows are left to label."] if batch.left else []
    if batch.left is None or is_too_early(results, store, outcome, batch):
        return [f"After about {LEAST_TO_FORECAST} labels, Bureau says what to expect."]
    if batch.drawn == AUDIT and not (outcome.assessment and outcome.assessment.audit.is_partial):
        return [_expectation(results, claims, unlabelled, unlabelled - batch.left)]
    covered = outcome.certificate.covered.total() if outcome.certificate else 0
    if outcome.certificate and outcome.certificate.audit.kind != "sequential":
        return []
    forecast = Forecast(results, store, results.eligible(store))
    accepted = max(expected_rows(forecast), unlabelled - batch.left)
    if covered:
        lines = [f"You can stop, and keep the {covered:,} accepted rows."]
        if accepted < (1 + _LITTLE) * covered:
            return [
                *lines,
                f"More labels will clear the other {counted(unlabelled - covered, 'row')}, and "
                "add little to the promise.",
            ]
        return [*lines, _expectation(results, claims, unlabelled, accepted)]
    lines = [_expectation(results, claims, unlabelled, accepted)]
    is_ahead = accepted >= _LITTLE * unlabelled and batch.drawn != AUDIT
    if is_ahead and (first := first_promise(results, store, forecast)):
        lines.append(f"A first promise, for part of them, may come after {_about(first)}.")
    return lines + _alternatives(results, forecast, unlabelled, accepted)


def estimated_recall(results: Results, store: Store, label: str) -> float | None:
    """Estimate the share of a label's rows that the user has found, from the confidences."""
    found, unlabelled = results.found(store)[label], results.unlabelled(store)
    if unlabelled and (not results.plan["scale"] or results.plan["learned"] != "answers"):
        return None
    left = sum(min(1, RECALL_BIAS * chance_of(results, each, label)) for each in unlabelled)
    return found / (found + left) if found else None


def screening_lines(results: Results, store: Store) -> list[str]:
    """Return lines on how many rows have been found, to help the user decide whether to stop."""
    job, lines = results.job, []
    labelled = [x.id for x in reversed(store.history) if not x.is_from_file]
    last = [i for i in dict.fromkeys(labelled) if i in store.settled.labels][:_LAST_ROWS]
    lately = job.answer_type.label_counts(store.settled.labels[each] for each in last)
    for label in (list(job.recall) or [YES] * bool(job.where)) if last else []:
        recall = estimated_recall(results, store, label)
        # The estimate is rounded down, so that it cannot wrongly show 100%.
        estimate = "too early to say" if recall is None else f"{int(100 * recall)}%"
        found = counted(results.found(store)[label], "row")
        lines.append(
            f"Screening: you have found {found} with {label!r}, "
            f"{lately[label]:,} of them in the last {len(last):,} that you labelled. "
            f"Estimated recall, which is not a promise: {estimate}."
        )
    return lines
