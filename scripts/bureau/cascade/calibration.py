"""Fitting the study's two constants, a bias on the first letter and a temperature."""

import numpy as np

from bureau.cascade.kinds.triage import in_order, letter_logits
from bureau.cascade.types import Task
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.request import Reply

_BIASES = np.linspace(-8, 8, 321)
_TEMPERATURES = np.geomspace(1 / 16, 16, 161)
# Weak normal priors around "no correction": a dozen tasks can be fitted perfectly by chance.
_BIAS_SPREAD, _LOG_TEMPERATURE_SPREAD = 3.0, 1.0


def fit(tasks: list[Task], gold: dict[str, str], replies: list[Reply]) -> Record:
    """The most probable constants, given the right answers to these replies."""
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
        raise BureauError("no triage task of dev_tasks could be answered, so none can calibrate")
    bias, temperature = np.meshgrid(_BIASES, _TEMPERATURES)
    loss = ((bias / _BIAS_SPREAD) ** 2 + (np.log(temperature) / _LOG_TEMPERATURE_SPREAD) ** 2) / 2
    for logits, right in samples:
        scaled = np.stack([(x - (0 if i else bias)) / temperature for i, x in enumerate(logits)])
        loss += np.logaddexp.reduce(scaled) - scaled[right]
    best = loss.argmin()
    constants = {"bias": bias.flat[best], "temperature": temperature.flat[best]}
    return {
        "constants": {name: round(float(value), 3) for name, value in constants.items()},
        "samples": len(samples),
    }
