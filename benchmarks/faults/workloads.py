"""The two runs that the campaign disturbs: a Snakemake study and a `bureau classify` job."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bureau.files.shipped import ROOT

MODEL, EMBEDDER = "smollm2-135m", "english"
_TASKS_OF_KIND = {"triage": 4, "extract": 1, "code": 1}
# With over twelve labels a job uses the embedder too.
_TEAMS = "billing outage delivery refund login privacy sales hiring press legal returns design"
_TROUBLES = ("I was charged twice", "The site is down", "My parcel is lost", "I cannot log in")
_WHEN = ("today", "again this week", "since the morning", "on my phone")


@dataclass(frozen=True)
class Workload:
    name: str
    source: str
    content: Callable[[], str]
    command: Callable[[Path], list[object]]  # Takes the folder where Bureau is installed.
    results: str
    answers: tuple[str, ...]  # The output files that contain no timings, and so can be compared.
    edit: tuple[str, str]  # A replacement that changes a row but not the file's size.


def _tasks() -> str:
    lines = (ROOT / "data" / "dev.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    of_kind = {k: [x for x in lines if json.loads(x)["kind"] == k] for k in _TASKS_OF_KIND}
    return "".join(line for kind, n in _TASKS_OF_KIND.items() for line in of_kind[kind][:n])


def _study(root: Path) -> list[object]:
    command: list[object] = [sys.executable, "-P", "-m", "snakemake", "-s", root / "Snakefile"]
    command += ["--configfile", root / "config" / "tiny.yaml"]
    return [*command, "--config", "tasks=tasks.jsonl", "dev_tasks=tasks.jsonl", "policies=[P4]"]


def _tickets() -> str:
    return "text\n" + "".join(f"{trouble} {when}\n" for trouble in _TROUBLES for when in _WHEN)


def _job(root: Path) -> list[object]:
    labels = ",".join([*_TEAMS.split(), "other"])
    command: list[object] = [sys.executable, "-P", "-m", "bureau", "classify", "tickets.csv"]
    return [*command, "--labels", labels, "--config", "tiny", "-o", "out.csv"]


STUDY = Workload(
    "study",
    "tasks.jsonl",
    _tasks,
    _study,
    "results",
    ("results/answers.csv", "results/table4.csv"),
    (" de ", " da "),
)
JOB = Workload(
    "job", "tickets.csv", _tickets, _job, "out.csv.bureau/results", ("out.csv",), ("lost", "late")
)
