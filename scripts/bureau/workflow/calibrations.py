"""Which calibrations a step needs, and the tasks that each is fitted on."""

from dataclasses import dataclass
from pathlib import Path

from bureau.cascade.kinds.filter import FEWEST_RECORDS
from bureau.cascade.kinds.tasks import read_tasks
from bureau.cascade.types import Step, Task
from bureau.files.errors import BureauError
from bureau.files.records import Record, digest

DEVELOPMENT = "dev"  # The config's `dev_tasks`.
FITTING = "_fit"  # The suffix of a study's calibration tasks, which are never scored.
FITTED_STUDIES = ("sections", "sections_sentences")
_JOINT = "+"  # No model's name can contain this character.
# The keys of a method that change the logits to be calibrated.
_ASKING = {"triage": ("prompt", "closure"), "filter": ("ask", "prompt", "debias")}


@dataclass(frozen=True)
class Fit:
    step: Step  # The step that asks one model about the calibration tasks.
    split: str


def calibrates(step: Step, kind: str) -> bool:
    return bool(step["methods"].get(kind, {}).get("calibrate"))


def _asking(step: Step, kind: str) -> Record:
    method = step["methods"][kind]
    return {key: method[key] for key in _ASKING[kind] if key in method}


def _fit(model: str, kind: str, method: Record, split: str) -> Fit:
    step: Step = {"name": "fit", "tiers": ["fit"], "models": [model], "methods": {kind: method}}
    return Fit(step, split)


def triage_fits(step: Step) -> dict[str, Fit]:
    asking, [model] = _asking(step, "triage"), step["models"]
    # Asking in both orders doubles the samples, and varies the right answer's position.
    both = asking | {"checks": {"same_in_reverse": True}}
    return {f"{model}-{digest(asking)[:8]}": _fit(model, "triage", both, DEVELOPMENT)}


def filter_fits(step: Step, experiment: str) -> dict[str, Fit]:
    """Return one calibration for each of the step's models, by name."""
    asking = _asking(step, "filter")
    split = experiment + FITTING if experiment in FITTED_STUDIES else DEVELOPMENT
    return {
        f"{experiment}{_JOINT}{model}-{digest(asking)[:8]}": _fit(
            model, "filter", asking | {"checks": {}}, split
        )
        for model in step["models"]
    }


def experiment_of(fit: str) -> str:
    """Return the experiment that a calibration belongs to, or "" for triage, which all share."""
    return fit.rpartition(_JOINT)[0]


def require_triage_tasks(path: Path) -> None:
    found = read_tasks(path)
    if not any(task["kind"] == "triage" and task["id"] in found.gold for task in found.tasks):
        raise BureauError(
            f"{path} has no triage task with gold to calibrate on; "
            "add some, or set calibration to published"
        )


def filter_obstacle(path: Path, tasks: list[Task]) -> str:
    """Return why the tasks at `path` cannot calibrate a filter for `tasks`, or "" if they can."""
    found = read_tasks(path)
    known = [t for t in found.tasks if t["kind"] == "filter" and t["id"] in found.gold]
    if sum(len(task["records"]) for task in known) < FEWEST_RECORDS:
        return f"{path} has fewer than {FEWEST_RECORDS} records in filter tasks with gold"
    for task in known + [task for task in tasks if task["kind"] == "filter"]:
        if task["fields"] != known[0]["fields"]:
            return f"task {task['id']} has other fields than task {known[0]['id']} of {path}"
    return ""
