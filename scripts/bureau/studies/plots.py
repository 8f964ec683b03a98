"""The studies' plots."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from bureau.files.records import Record, replacing
from bureau.studies.frontier.points import BASELINE, ON_FRONTIER, ONE_MODEL

_RATES = {"recall": "Recall", "yes_rate": "Rate of yes", "false_positive_rate": "False positives"}
_COMPARED = ("whole", "blocks")


def _save(figure: Figure, path: Path) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=100, metadata={"Software": None})


def plot_positions(rows: list[Record], path: Path) -> None:
    table = pd.DataFrame([row for row in rows if row["position"].isdigit()])
    if table.method.isin(_COMPARED).any():
        table = table[table.method.isin(_COMPARED)]
    models = table.model.unique()
    figure = Figure((10, 0.8 + 1.8 * len(models)), layout="constrained")
    panels = figure.subplots(len(models), len(_RATES), sharex=True, sharey=True, squeeze=False)
    for model, its_panels in zip(models, panels, strict=True):
        for rate, panel in zip(_RATES, its_panels, strict=True):
            for method, line in table[table.model == model].groupby("method", sort=False):
                panel.plot(line.position.astype(int), line[rate].astype(float), ".-", label=method)
            panel.set(ylim=(-0.05, 1.05), xticks=[1, 7, 13, 18])
            panel.grid(alpha=0.3)
        its_panels[0].set_ylabel(model)
    for title, panel in zip(_RATES.values(), panels[0], strict=True):
        panel.set_title(title)
    figure.supxlabel("Position of the record in the list")
    _save(figure, path)


def plot_sweep(rows: list[Record], path: Path) -> None:
    table = pd.DataFrame(rows).sort_values("block", kind="stable")
    titles = {"accuracy": "Exact tasks"} | _RATES
    figure = Figure((11, 3.2), layout="constrained")
    panels = figure.subplots(1, len(titles), sharey=True)
    sizes = table.block.unique()
    for (column, title), panel in zip(titles.items(), panels, strict=True):
        for model, line in table.groupby("model", sort=False):
            panel.plot(line.block, line[column], "o-", label=model)
            if column == "accuracy":
                panel.fill_between(line.block, line.ci_low, line.ci_high, alpha=0.15)
        panel.set(title=title, xscale="log", ylim=(-0.05, 1.05))
        panel.set_xticks(sizes, list(map(str, sizes)))
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    figure.supxlabel("Records in a block")
    _save(figure, path)


def plot_tradeoff(rows: list[Record], path: Path) -> None:
    """Plot each policy's audited accuracy, with its interval, against its seconds."""
    figure = Figure((7, 4), layout="constrained")
    panel = figure.subplots()
    for row in rows:
        accuracy = row["audited_accuracy"]
        spread = [[accuracy - row["audited_ci_low"]], [row["audited_ci_high"] - accuracy]]
        panel.errorbar(row["seconds"], accuracy, spread, fmt="o", capsize=3, label=row["policy"])
        place = (row["seconds"], accuracy)
        panel.annotate(row["policy"], place, (5, 4), textcoords="offset points")
    panel.set(xlabel=f"Seconds ({rows[0]['timing']})", xlim=(0, None), ylim=(0, 1))
    panel.set_ylabel(f"Audited accuracy on {rows[0]['total']} tasks")
    panel.grid(alpha=0.3)
    _save(figure, path)


def _name_points(panel: Axes, points: dict[str, tuple[float, float]]) -> None:
    """Put each name at the nearest free place above or below its point, with a line to it."""
    centres = panel.transData.transform(list(points.values()))
    taken = [Bbox.from_bounds(x - 6, y - 6, 12, 12) for x, y in centres]
    for name, place in points.items():
        label = panel.annotate(
            name,
            place,
            (0, 0),
            textcoords="offset points",
            fontsize=8,
            ha="left" if place[0] < 0.1 * panel.get_xlim()[1] else "center",
            va="center",
            arrowprops={"arrowstyle": "-", "color": "grey", "linewidth": 0.5},
        )
        label.set_in_layout(False)
        for height in (sign * step for step in range(14, 100, 10) for sign in (1, -1)):
            label.xyann = (0, height)
            label.get_window_extent()  # Updates the position; the box below omits the line.
            if not (box := Text.get_window_extent(label).padded(2)).count_overlaps(taken):
                break
        taken.append(box)


def plot_frontier(rows: list[Record], path: Path) -> None:
    """Plot audited accuracy against cost, with a line through the search's points."""
    figure = Figure((7.5, 4.5), layout="constrained")
    panel, table = figure.subplots(), pd.DataFrame(rows).sort_values("cost")
    for role, style in ((ON_FRONTIER, "o-"), (ONE_MODEL, "s"), (BASELINE, "^")):
        its = table[table.role == role]
        panel.plot(its.cost, its.audited_accuracy, style, label=role)
    panel.set_xlabel("Cost, in tokens times billions of parameters")
    panel.set(xlim=(0, 1.15 * table.cost.max() or 1), ylim=(0, 1.05))
    panel.set_ylabel(f"Audited accuracy on {rows[0]['total']} test tasks")
    panel.grid(alpha=0.3)
    figure.draw_without_rendering()
    _name_points(panel, {row["policy"]: (row["cost"], row["audited_accuracy"]) for row in rows})
    _save(figure, path)


def plot_break_even(runs: list[Record], checks: list[Record], path: Path) -> None:
    """Plot the time of a step against the delay, with the fitted line and the baselines."""
    figure = Figure((7.5, 4), layout="constrained")
    panel = figure.subplots()
    table, checked, fit = pd.DataFrame(runs), pd.DataFrame(checks), checks[0]
    fitted = table[table.condition == "pipeline"]
    panel.plot(fitted.delay_ms, 1000 / fitted.steps_per_s, "o", label="pipeline: fitted on")
    panel.plot(checked.delay_ms, checked.measured_step_ms, "x", label="pipeline: checked at")
    label = f"{fit['fixed_ms']:.0f} ms + {fit['hops']:.2f} delays"
    panel.axline((0, fit["fixed_ms"]), slope=fit["hops"], color="C0", linewidth=1, label=label)
    for each in {check["baseline"]: check for check in checks}.values():
        panel.axhline(each["baseline_step_ms"], color="grey", linestyle="--", linewidth=1)
        text = f"{each['baseline']}: even at {each['break_even_ms']:.0f} ms"
        panel.annotate(text, (0, each["baseline_step_ms"]), (4, 4), textcoords="offset points")
    panel.set(xlabel="Delay on each hop (ms)", ylabel="Time of a step (ms)", ylim=(0, None))
    panel.grid(alpha=0.3)
    _save(figure, path)
