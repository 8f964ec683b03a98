"""Calibration of logits with a bias and a temperature, fitted by minimising the log loss.

The bias is subtracted from the first option's logit. A study fits both constants for each model and
prompt, either to the letters' logits in both orders or to a filter's margin. A job fits them to the
log odds of its final confidence, which is Platt scaling.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from bureau.cascade.kinds.filter import FEWEST_RECORDS, margin
from bureau.cascade.kinds.triage import in_order, letter_logits
from bureau.cascade.step import asked_cases
from bureau.cascade.types import Step, Task
from bureau.files.errors import BureauError, warn
from bureau.files.records import Record
from bureau.models.request import Reply

Numbers = NDArray[np.float64]
_BIASES = np.linspace(-8, 8, 321)
_TEMPERATURES = np.geomspace(1 / 16, 16, 161)
# Weak normal priors, centred on no correction, prevent overfitting to a dozen tasks.
_BIAS_SPREAD, _LOG_TEMPERATURE_SPREAD = 3.0, 1.0
_LEAST_UNIT = 0.1  # Constants are rounded to three decimals, and the temperature must stay above 0.


def _log_loss(logits: Sequence[Any], right: int, bias: Any, temperature: Any) -> Any:
    """Return the log loss of the right option. Any of the numbers may be an array."""
    scaled = np.stack([(x - (0 if i else bias)) / temperature for i, x in enumerate(logits)])
    return np.logaddexp.reduce(scaled) - scaled[right]


def fit(tasks: list[Task], gold: dict[str, str], replies: list[Reply]) -> Record:
    """Fit the bias and the temperature to a model's replies to labelled triage tasks."""
    options = {
        task["id"]: task["options"] for task in tasks if task["id"] in gold and "options" in task
    }
    samples = [
        (
            letter_logits(reply),
            in_order(options[reply["id"]], reply["part"]).index(gold[reply["id"]]),
        )
        for reply in replies
        if reply["id"] in options and "error" not in reply
    ]
    if not samples:
        raise BureauError("cannot calibrate: the model answered no triage task of dev_tasks")
    return _most_probable(samples)


def fit_filter(step: Step, tasks: list[Task], gold: Record, replies: list[Reply]) -> Record:
    """Fit the bias and the temperature to the margins of one model in a filter step."""
    by_task: dict[str, dict[str, Reply]] = defaultdict(dict)
    for reply in replies:
        by_task[reply["id"]][reply["part"]] = reply
    refused = {reply["id"] for reply in replies if "error" in reply}
    leads = [
        (lead, case.item in gold[case.task["id"]])
        for case in asked_cases(step, [t for t in tasks if t["id"] in gold.keys() - refused], [])
        if (lead := margin(case, by_task[case.task["id"]])) is not None
    ]
    about = {"kind": "filter", "model": step["models"][0]}
    if len(leads) < FEWEST_RECORDS or len({matches for _, matches in leads}) < 2:
        need = f"{FEWEST_RECORDS} scored records, of which some match and some do not"
        warn(f"{about['model']} is not calibrated: that takes {need}")
        return about | {"constants": {}, "samples": len(leads)}
    # Margins are standardised, because they differ tenfold between models and share one grid.
    margins = np.array([lead for lead, _ in leads])
    centre, unit = float(margins.mean()), max(float(margins.std()), _LEAST_UNIT)
    samples = [([(lead - centre) / unit, 0.0], int(not matches)) for lead, matches in leads]
    return about | _most_probable(samples, centre, unit)


def _most_probable(
    samples: Sequence[tuple[Sequence[float], int]], centre: float = 0, unit: float = 1
) -> Record:
    """Return the constants with the highest posterior probability, by a grid search.

    Each sample holds the logits, standardised by `centre` and `unit`, and the right option's index.
    """
    bias, temperature = np.meshgrid(_BIASES, _TEMPERATURES)
    loss = ((bias / _BIAS_SPREAD) ** 2 + (np.log(temperature) / _LOG_TEMPERATURE_SPREAD) ** 2) / 2
    for logits, right in samples:
        loss += _log_loss(logits, right, bias, temperature)
    best = loss.argmin()
    constants = {
        "bias": centre + unit * bias.flat[best],
        "temperature": unit * temperature.flat[best],
    }
    return {
        "constants": {name: round(float(value), 3) for name, value in constants.items()},
        "samples": len(samples),
    }


def _log_odds(confidences: Numbers) -> Any:
    return logit(np.clip(confidences, 1e-6, 1 - 1e-6))


def fit_scale(confidences: Numbers, is_right: NDArray[np.bool_]) -> list[float]:
    """Fit a slope and a shift for the log odds, regularised towards no change."""
    from scipy.optimize import minimize  # Imported here because it is slow to load.

    groups = [_log_odds(confidences[each]) for each in (is_right, ~is_right)]

    def loss(scale: Numbers) -> float:
        slope, shift = scale
        misfit = sum(
            _log_loss([odds, np.zeros_like(odds)], option, -shift / slope, 1 / slope).sum()
            for option, odds in enumerate(groups)
        )
        return float(misfit + (slope - 1) ** 2 + shift**2 / 4)

    return [round(float(x), 3) for x in minimize(loss, [1, 0], bounds=[(0.1, 5), (-9, 9)]).x]


def scaled(confidences: Numbers, scale: list[float]) -> Numbers:
    return np.asarray(expit(scale[0] * _log_odds(confidences) + scale[1]))
