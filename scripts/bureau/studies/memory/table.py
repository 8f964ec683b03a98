"""The rows of Table 2, and the prediction of the delay at which the pipeline breaks even."""

from collections.abc import Iterator
from statistics import linear_regression

from bureau.files.records import Record
from bureau.studies.memory.conditions import BASELINES, PIPELINE, READ_AHEAD, STREAMING

_SIDES = {"below": 0.8, "above": 1.25}


def step_ms(run: Record) -> float:
    return float(1000 / run["steps_per_s"])


def table_rows(runs: list[Record]) -> list[Record]:
    rates = {run["condition"]: run["steps_per_s"] for run in runs}
    return [
        {
            "condition": run["condition"],
            "delay_ms": run["delay_ms"],
            "steps_per_s": round(run["steps_per_s"], 3),
            "gain": round(run["steps_per_s"] / rates[STREAMING], 2),
            **{key: each for key, each in run.items() if key != "steps_per_s"},
            "gain_over_read_ahead": round(run["steps_per_s"] / rates[READ_AHEAD], 2),
        }
        for run in runs
    ]


def predictions(runs: list[Record]) -> Iterator[Record]:
    """Yield the delays at which to check the predicted break-even point with each baseline.

    A line is fitted to the pipeline's runs: a step takes `fixed_ms` plus `hops` times the delay.
    The checks lie just below and just above the delay at which this line meets the baseline.
    """
    pipeline = [run for run in runs if run["condition"] == PIPELINE]
    hops, fixed = linear_regression([r["delay_ms"] for r in pipeline], list(map(step_ms, pipeline)))
    for baseline in (run for run in runs if run["condition"] in BASELINES):
        # If the pipeline is slower at every delay, there is nothing to check below break-even.
        even = max(0, (step_ms(baseline) - fixed) / hops) if hops > 0 else 0
        for side, share in _SIDES.items() if even else [("above", 0)]:
            yield {
                "baseline": baseline["condition"],
                "baseline_step_ms": round(step_ms(baseline), 2),
                "fixed_ms": round(fixed, 2),
                "hops": round(hops, 3),
                "break_even_ms": round(even, 1),
                "side": side,
                "delay_ms": round(share * even, 1),
                "predicted_step_ms": round(fixed + hops * share * even, 2),
            }


def checked(prediction: Record, run: Record) -> Record:
    gain = prediction["baseline_step_ms"] / step_ms(run)
    return prediction | {
        "measured_step_ms": round(step_ms(run), 2),
        "gain": round(gain, 3),
        "as_predicted": int((gain > 1) == (prediction["side"] == "below")),
        "max_diff": run["max_diff"],
    }
