"""A section for each study that has been built: our figures, beside the published ones."""

import base64
from collections.abc import Callable, Iterator
from typing import Any

from bureau.files.shipped import ROOT
from bureau.files.text import read_yaml
from bureau.report.page import plots
from bureau.report.page.parts import Cell, Plot, Section, Table, link, percent
from bureau.report.page.study_tables import Line, cells, linker, read_lines
from bureau.report.stored import Stored
from bureau.report.story import Row
from bureau.report.study_rows import STUDIES, is_outdated

_OTHER_TASKS = "The published figures come from other tasks, and by default from other models."


class _Study:
    def __init__(self, stored: Stored, name: str, title: str, rows: list[Row]) -> None:
        self._stored, self.name, self.section = stored, name, Section(title)
        policies = dict.fromkeys(r.facets["policy"] for r in rows if r.facets["study"] == name)
        self.link = linker(name, policies)
        self._everything = link(study=name) if policies else ""
        self.lines = self.read(name)
        if any(is_outdated(stored, k) for k, table in STUDIES.items() if table == f"{name}.csv"):
            self.section.verdict = (
                f"{name}.csv is older than its tasks or answers, so its rows are left out. "
                "Build it again."
            )

    def read(self, name: str) -> list[Line]:
        return (
            read_lines(self._stored.folder / f"{name}.csv")
            if self._stored.has(f"{name}.csv")
            else []
        )

    def cell(self, line: Line, column: str, total: str = "") -> Cell:
        return Cell(line[column] + (f"/{line[total]}" if total else ""), self.link(line, column))

    def columns(self, line: Line, names: str) -> dict[str, Cell]:
        return {
            name.replace("_", " ").capitalize(): self.cell(line, name) for name in names.split()
        }

    def bar(self, name: str, line: Line, published: float | None) -> plots.Bar:
        interval = (float(line["ci_low"]), float(line["ci_high"]))
        return plots.Bar(
            name, float(line["accuracy"]), published, self.link(line, "accuracy"), interval
        )

    def add_bars(self, bars: list[plots.Bar], label: str) -> None:
        if bars:
            caption = f"{label}, with 95% intervals. A bar leads to its rows."
            self.section.plots.append(Plot(caption, plots.beside_published(bars, label)))

    def add_picture(self, name: str, caption: str) -> None:
        if self._stored.has(name):
            png = base64.b64encode((self._stored.folder / name).read_bytes()).decode()
            self.section.plots.append(Plot(caption, png=png, link=self._everything))

    def add_files(self, *names: str) -> None:
        for name in (self.name, *names):
            if lines := self.read(name):
                self.section.tables.append(Table(f"{name}.csv", cells(lines, self.link), True))


def _interval(line: Line) -> Cell:
    ends = [percent(float(line[key])) for key in ("ci_low", "ci_high") if line[key]]
    return Cell(" to ".join(ends))


def _table3(study: _Study, published: Any) -> None:
    theirs, section = published["table3"], study.section
    rows, bars, points = [], [], []
    for line in study.lines:
        correct, name = theirs["correct"].get(line["policy"]), line["policy"]
        rows.append(
            {
                "Policy": study.cell(line, "policy"),
                "Ours": study.cell(line, "correct", "total"),
                "Published": Cell(f"{correct}/{theirs['total']}" if correct else ""),
                "95% interval": _interval(line),
                "Audited": study.cell(line, "audited_correct"),
                **study.columns(line, "accepted accepted_correct seconds"),
                "Published seconds": Cell(str(theirs["seconds"].get(name, ""))),
            }
        )
        if line["accuracy"]:
            bars.append(study.bar(name, line, correct and correct / theirs["total"]))
            place = (float(line["seconds"]), float(line["audited_accuracy"]))
            points.append(plots.Point(*place, study.link(line, "audited_correct"), name))
    section.notes.append(_OTHER_TASKS)
    section.tables.append(Table("Table 3: tasks right", rows))
    section.tables.append(
        Table("Table 4: accepted functions on unseen cases", _table4(study, published))
    )
    study.add_bars(bars, "Tasks right")
    if points:
        svg = plots.scatter(points, "Seconds", "Audited accuracy")
        section.plots.append(Plot("Our accuracy against time. A point leads to its rows.", svg))
    study.add_files("table4", "table3_pairs")


def _table4(study: _Study, published: Any) -> list[dict[str, Cell]]:
    def theirs(line: Line, form: str) -> Cell:
        its = published["table4"].get(line["policy"])
        return Cell(form.format(**its) if its else "")

    return [
        {
            "Policy": study.cell(line, "policy"),
            "Functions that pass": study.cell(line, "tasks_passed", "tasks_accepted"),
            "Published": theirs(line, "{tasks_passed}/{tasks_accepted}"),
            "Cases that pass": study.cell(line, "cases_passed", "cases_total"),
            "Published cases": theirs(line, "{cases_passed}/{cases_total}"),
            **study.columns(line, "false_acceptance"),
        }
        for line in study.read("table4")
    ]


def _frontier(study: _Study, _: Any) -> None:
    rows = [
        study.columns(line, "policy role cost")
        | {"Audited": study.cell(line, "audited_correct", "total")}
        | {"Cross-validated": Cell(percent(float(x)) if (x := line["cv_accuracy"]) else "")}
        | study.columns(line, "accepted accepted_correct left_out")
        for line in study.lines
    ]
    study.section.notes.append(
        "The points were chosen on the development tasks, and then run on the test tasks. A model "
        "that a point leaves out did not pay for itself there. Each point is a policy file in "
        "frontier_policies."
    )
    study.section.tables.append(Table("Audited accuracy and cost", rows))
    study.add_picture("frontier.png", "The frontier, beside the baselines and each model alone.")
    study.add_files("frontier_candidates")


def _table2(study: _Study, published: Any) -> None:
    theirs = {(each["condition"], each["delay_ms"]): each for each in published["table2"]}
    rows, bars = [], []
    for line in study.lines:
        its = theirs.get((line["condition"], float(line["delay_ms"])), {})
        rows.append(
            study.columns(line, "condition delay_ms gain")
            | {"Published gain": Cell(str(its.get("gain", "")))}
            | study.columns(line, "steps_per_s")
            | {"Published steps": Cell(str(its.get("steps_per_s", "")))}
            | study.columns(line, "read_gib peak_mib max_diff measure")
        )
        if its:
            name = f"{line['condition']}, {its['delay_ms']} ms"
            bars.append(plots.Bar(name, float(line["gain"]), its["gain"]))
    study.section.notes.append(
        "The published figures come from another machine. Each row is one timed run, whose steps "
        "are in memory/CONDITION-DELAY/steps.csv."
    )
    study.section.tables.append(Table("Table 2: streaming against a pipeline", rows))
    svg = plots.beside_published(bars, "Gain over streaming", are_shares=False)
    study.section.plots.append(Plot("Steps a second, over those of streaming from disk.", svg))
    study.add_picture("table2.png", "The delay at which the pipeline stops paying.")
    study.add_files("table2_break_even")


def _proportions(
    study: _Study, names: str, counted: str, theirs: Callable[[Line], float | None]
) -> None:
    rows = [
        study.columns(line, names)
        | {counted.title(): study.cell(line, counted, "total")}
        | {"Ours": Cell(percent(float(line["accuracy"]))), "Published": Cell(percent(theirs(line)))}
        | {"95% interval": _interval(line), **study.columns(line, "seconds tokens")}
        for line in study.lines
    ]
    if any(row["Published"].text for row in rows):
        study.section.notes.append(_OTHER_TASKS)
    study.section.tables.append(Table(f"Tasks {counted}", rows))
    titled = [(", ".join(line[name] for name in names.split()), line) for line in study.lines]
    study.add_bars(
        [study.bar(title, line, theirs(line)) for title, line in titled], f"Tasks {counted}"
    )


def _sections(study: _Study, published: Any) -> None:
    theirs = published.get(study.name, {})
    _proportions(
        study, "method model", "exact", lambda r: theirs.get(r["model"], {}).get(r["method"])
    )
    study.add_picture(
        f"{study.name}_positions.png", "Each record's fate, by its place in the list."
    )
    study.add_files(*(f"{study.name}_{n}" for n in ("swarm", "elements", "pairs", "positions")))


def _sweep(study: _Study, published: Any) -> None:
    _proportions(study, "block model", "exact", lambda _: None)
    study.add_picture("sections_sweep.png", "Accuracy against the size of a block.")
    study.add_files()


def _mbpp(study: _Study, published: Any) -> None:
    _proportions(study, "method", "solved", lambda line: published["mbpp"].get(line["method"]))
    study.add_files("mbpp_pairs")


def _plain(columns: str, *files: str, note: str = "") -> Callable[[_Study, Any], None]:
    def fill(study: _Study, published: Any) -> None:
        study.section.notes += filter(None, [note])
        study.section.tables.append(Table("", [study.columns(r, columns) for r in study.lines]))
        study.add_files(*files)

    return fill


_SECTIONS = {
    "table3": ("The cascade", _table3),
    "frontier": ("The frontier", _frontier),
    "table2": ("Memory", _table2),
    "sections": ("Sections", _sections),
    "sections_sentences": ("Sections, on sentences", _sections),
    "sections_sweep": ("The size of a block", _sweep),
    "mbpp": ("MBPP", _mbpp),
    "compare": (
        "Comparison",
        _plain("combination audited_correct total difference p_value seconds", "compare_pairs"),
    ),
    "speed": (
        "Speed",
        _plain(
            "model workload engine seconds speedup same_replies requests",
            note="Each timed run is in speed/WORKLOAD/MODEL/runs.jsonl, with its replies.",
        ),
    ),
    "hosts": (
        "Workers",
        _plain(
            "link delay_ms sequences tokens_per_s peak_mib same_replies",
            note="Each timed run is in hosts/LINK.jsonl, with its replies.",
        ),
    ),
}


def study_sections(stored: Stored, rows: list[Row]) -> Iterator[Section]:
    published = read_yaml(ROOT / "data" / "published.yaml")
    for name, (title, fill) in _SECTIONS.items():
        if stored.has(f"{name}.csv"):
            fill(study := _Study(stored, name, title, rows), published)
            yield study.section
