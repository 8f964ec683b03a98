"""The runs that the campaign disturbs: a Snakemake study and a `bureau classify` job."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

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
    edit: tuple[str, str] = ("", "")  # A replacement that changes a row but not the file's size.
    prepare: Callable[[Path], None] = lambda _: None  # Writes its other files into a folder.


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


def _bureau(arguments: str) -> Callable[[Path], list[object]]:
    words = [*arguments.split(), "--model", "none", "--config", "tiny"]
    return lambda _: [sys.executable, "-P", "-m", "bureau", *words]


def _labelled_tickets() -> str:
    """Return a CSV in which every third row is labelled, which is enough for a promise of 80%."""
    rows = [
        (f"{x} {when} ({n})", x.split()[-1]) for n in range(21) for x in _TROUBLES for when in _WHEN
    ]
    lines = (f"{text},{label * (number % 3 == 0)}\n" for number, (text, label) in enumerate(rows))
    return "text,label\n" + "".join(lines)


def _receipts() -> str:
    return "text,total\n" + "".join(f"Tea {n}.10 Total {n}.50,{n}.50\n" for n in range(1, 5))


def write_scans(folder: Path) -> None:
    (folder / "scans").mkdir(exist_ok=True)
    for number in 1, 2:
        picture, text = Image.new("L", (900, 300), "white"), f"Corner Shop\nTotal {number}4.50"
        ImageDraw.Draw(picture).text(
            (40, 40), text, "black", ImageFont.load_default(48), spacing=30
        )
        picture.save(folder / "scans" / f"{number}.png")


# These workloads use no language model, so the only fault injected is a kill.
KILLED = (
    Workload(
        "promise",
        "tickets.csv",
        _labelled_tickets,
        _bureau("classify tickets.csv --gold label --target 0.8 -o out.csv"),
        "out.csv.bureau/results",
        ("out.csv", "out.csv.bureau/results/promise.json"),
    ),
    Workload(
        "discovery",
        "tickets.csv",
        _tickets,
        _bureau("discover tickets.csv -n 4 -o labels.yaml"),
        "labels.yaml.bureau/results",
        ("labels.yaml",),
    ),
    Workload(
        "scans",
        "examples.csv",
        _receipts,
        _bureau("extract scans --field total:money --examples examples.csv -o out.csv"),
        "out.csv.bureau/results",
        ("out.csv",),
        prepare=write_scans,
    ),
)
