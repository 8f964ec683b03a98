"""The rows of compare.csv, and their formatting as a Markdown or LaTeX table."""

from pathlib import Path

from tabulate import tabulate

from bureau.files.records import Record
from bureau.studies.outcomes import Outcome
from bureau.studies.policies.tables import table3_row
from bureau.studies.statistics import paired

_PAIRED = {"ci_low": "difference_ci_low", "ci_high": "difference_ci_high"}


def comparison_rows(combinations: Record, outcomes: dict[str, Outcome]) -> list[Record]:
    """Return a row for each combination, with its difference in audited accuracy from the first.

    Each seed has its own row; seeds are not pooled.
    """
    baseline, rows = next(iter(outcomes)), []
    for name, outcome in outcomes.items():
        test = paired(outcome.marks(), outcomes[baseline].marks())
        test = {_PAIRED.get(key, key): test[key] for key in ("difference", *_PAIRED, "p_value")}
        chosen = {key: combinations[name][key] for key in ("model", "prompt", "seed")}
        against = dict.fromkeys(test) if name == baseline else test
        figures = table3_row(name, outcome.answers, outcome.costs)
        rows.append(chosen | {"combination": figures.pop("policy")} | figures | against)
    return rows


def _interval(row: Record, value: str, prefix: str, sign: str = "") -> str:
    if row[value] is None:
        return ""
    centre, low, high = (100 * row[key] for key in (value, f"{prefix}ci_low", f"{prefix}ci_high"))
    return f"{centre:{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


def typeset(rows: list[Record], style: str) -> str:
    """Format the rows in one of tabulate's styles, which escapes LaTeX's special characters."""
    cells = [
        {
            "Model": row["model"],
            "Prompt": row["prompt"] and Path(row["prompt"]).stem.replace("|", " "),
            "Seed": row["seed"],
            "Correct": f"{row['audited_correct']}/{row['total']}",
            "Accuracy, % (95% interval)": _interval(row, "audited_accuracy", "audited_"),
            "Points above the first row": _interval(row, "difference", "difference_", "+"),
            "p": row["p_value"],
            "Seconds": round(row["seconds"]),
        }
        for row in rows
    ]
    kept = [{k: v for k, v in row.items() if any(c[k] is not None for c in cells)} for row in cells]
    return f"{tabulate(kept, 'keys', style, disable_numparse=True)}\n"
