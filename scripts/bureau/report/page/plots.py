"""The report's plots, as SVG whose marks link to their rows."""

import io
from dataclasses import dataclass

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

_OURS, _PUBLISHED, _CHOSEN = "#1f5fa8", "#c9962c", "#1a7a46"
_WIDTH = 4.6  # In inches. At this width the text is readable on a phone.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "bureau",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_styled = matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    link: str = ""
    name: str = ""
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Bar:
    name: str
    ours: float
    published: float | None
    link: str = ""
    interval: tuple[float, float] | None = None


def _panel(height: float) -> Axes:
    return Figure((_WIDTH, height), layout="constrained").subplots()


def _svg(panel: Axes) -> str:
    figure, text = panel.get_figure(root=True), io.StringIO()
    assert figure
    if len(panel.get_legend_handles_labels()[1]) > 1:
        figure.legend(loc="outside upper center", ncols=2)
    figure.savefig(
        text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    return text.getvalue()[text.getvalue().index("<svg") :].replace(' target="_blank"', "")


@_styled
def beside_published(bars: list[Bar], label: str, are_shares: bool = True) -> str:
    panel = _panel(1.1 + 0.36 * len(bars))
    theirs = {n: bar.published for n, bar in enumerate(bars) if bar.published is not None}
    places = [number - 0.2 * (number in theirs) for number in range(len(bars))]
    drawn = panel.barh(places, [bar.ours for bar in bars], 0.4, color=_OURS, label="Ours")
    if theirs:
        shifted = [number + 0.2 for number in theirs]
        panel.barh(shifted, list(theirs.values()), 0.4, color=_PUBLISHED, label="Published")
    panel.set_yticks(range(len(bars)), [bar.name for bar in bars])
    for bar, patch, place, name in zip(bars, drawn, places, panel.get_yticklabels(), strict=True):
        patch.set_url(bar.link)
        name.set_url(bar.link)
        if bar.interval:
            panel.hlines(place, *bar.interval, color="black", linewidth=1, url=bar.link)
    panel.set(xlabel=label, ylim=(len(bars) - 0.5, -0.5))
    if are_shares:
        panel.set_xlim(0, 1)
        panel.xaxis.set_major_formatter(PercentFormatter(1))
    panel.grid(axis="x", alpha=0.3)
    return _svg(panel)


def _marks(panel: Axes, points: list[Point], size: int) -> None:
    marks = panel.scatter([p.x for p in points], [p.y for p in points], size, _OURS, zorder=3)
    marks.set_urls([point.link for point in points])
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.grid(alpha=0.3)


@_styled
def scatter(points: list[Point], across: str, up: str) -> str:
    panel = _panel(3.6)
    _marks(panel, points, 50)
    for point in points:
        panel.annotate(point.name, (point.x, point.y), (5, 4), textcoords="offset points")
    panel.set(xlabel=across, ylabel=up, xlim=(0, 1.15 * max(p.x for p in points) or 1), ylim=(0, 1))
    return _svg(panel)


@_styled
def curve(
    points: list[Point], across: str, up: str, chosen: Point | None, target: float | None
) -> str:
    """Return an SVG line plot in which both axes are percentages."""
    panel, xs = _panel(3.4), [point.x for point in points]
    panel.plot(xs, [point.y for point in points], color=_OURS)
    if intervals := [point.interval for point in points if point.interval]:
        lows, highs = zip(*intervals, strict=True)
        panel.fill_between(xs, lows, highs, color=_OURS, alpha=0.15, linewidth=0)
    _marks(panel, points, 24)
    if target:
        panel.axhline(target, color=_PUBLISHED, linestyle="--", label=f"Target, {100 * target:g}%")
    if chosen:
        panel.axvline(chosen.x, color=_CHOSEN, linewidth=1.5, label=chosen.name)
    if len(panel.get_legend_handles_labels()[1]) == 1:
        panel.legend(loc="lower left")
    panel.set(xlabel=across, ylabel=up, xlim=(0, 1.02))
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    return _svg(panel)
