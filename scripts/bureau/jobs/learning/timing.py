"""When an audit is opened, and which stages it gets."""

import numpy as np

from bureau.jobs.labels.store import Store
from bureau.jobs.learning.forecast import Forecast, Option, cheapest
from bureau.jobs.learning.results import Results

Design = tuple[Option, list[float]]  # The rows to freeze, and the thresholds of their stages.
_STAGES = 16
# Confidences are often off by half. No stage can pass unless the first does, so that one is chosen
# pessimistically. Optimism costs little, as the draws soon show which stages can pass.
_PESSIMISM, _OPTIMISM = 2, 0.7
_CAUTION = 1.25  # An audit that comes too early costs far more than one that comes too late.
_LEAST_LABELS = 350  # An earlier fit is too weak to be worth freezing.
_EARLY_GAIN = 3  # An early audit must be expected to accept this many rows for each draw.
_LEAST_SHARE = 0.15  # It must also be expected to accept this share of the unlabelled rows.
_MATURE = 0.75  # A fit is audited in full once more training would leave this share of its errors.
_THRIFT = 1.2  # Until then, an audit may take this multiple of the fewest possible draws.


def last_audit(results: Results, forecast: Forecast) -> Option:
    """Return the audit to make once the uncertain rows are labelled."""
    usual = 1 if results.job.recall or results.job.overall else _CAUTION
    # If the alternative is to label every row, trying an audit costs nothing.
    for pessimism in (usual,) if forecast.kept else (usual, 1, _OPTIMISM):
        option = cheapest(forecast.options(pessimism=pessimism))
        if option.accepted > option.draws:
            break
    return option


def stages_of(results: Results, forecast: Forecast) -> Design:
    """Return an audit of all rows, whose first stage is the cheapest one to pass."""
    whole = first = forecast.options()[-1]
    for pessimism in () if results.job.recall else (_PESSIMISM, _PESSIMISM**0.5, 1, _OPTIMISM):
        if options := [each for each in forecast.options(pessimism=pessimism) if each.accepted]:
            least = min(each.draws / each.size for each in options)
            first = [each for each in options if each.draws <= _THRIFT * least * each.size][-1]
            break
    ends = np.linspace(first.size, whole.size, _STAGES).astype(int) - 1
    confidences = {results.prediction(forecast.rows[each]).confidence or 0 for each in ends}
    return whole, sorted(confidences, reverse=True) if len(confidences) > 1 else []


def _early_options(forecast: Forecast, pessimism: float = 1) -> list[Option]:
    """Return the audits that would give a promise well before the uncertain rows are labelled."""
    final, least = cheapest(forecast.options()), _LEAST_SHARE * len(forecast.rows)
    return [
        each
        for each in forecast.options(pessimism=pessimism, is_for_now=True)
        if each.accepted >= max(least, _EARLY_GAIN * each.draws) and each.draws < final.others
    ]


def first_promise(results: Results, store: Store, forecast: Forecast) -> int | None:
    """Return how many more labels an early promise may take, if one can be foreseen."""
    options = [] if results.job.recall else _early_options(forecast, _OPTIMISM)
    training = max(0, _LEAST_LABELS * (1 + len(store.audits)) - len(store.labels()))
    # The widest option is the best estimate, as optimism makes them all look cheap.
    labels = training + options[-1].draws if options else None
    return labels if labels and labels < cheapest(forecast.options(learns=True)).labels else None


def early_audit(results: Results, store: Store, forecast: Forecast) -> Design | None:
    """Return an audit that is worth making before the uncertain rows are labelled, if any is."""
    job = results.job
    if job.recall or len(store.labels()) < _LEAST_LABELS * (1 + len(store.audits)):
        return None
    training = cheapest(forecast.options(learns=True)).others
    if not job.overall and forecast.learning(training) >= _MATURE:
        return stages_of(results, forecast) if _early_options(forecast, _OPTIMISM) else None
    if not (options := _early_options(forecast)):
        return None
    # A later audit will replace this one. With one stage it can pass in full and spend no risk.
    fewest = min(each.draws for each in options)
    option = [each for each in options if each.draws <= _THRIFT * fewest][-1]
    return option, [results.prediction(forecast.rows[option.size - 1]).confidence or 0]
