"""The frontier's two experiments: its candidates on the development tasks, and then its points."""

from functools import reduce
from pathlib import Path

from bureau.cascade.kinds import all_kinds
from bureau.cascade.kinds.tasks import read_tasks
from bureau.cascade.prompts import variables_in
from bureau.cascade.types import Step, Task, text_of
from bureau.files.errors import BureauError, located, suggest, warn
from bureau.files.records import Record, read_records
from bureau.files.shipped import ROOT
from bureau.studies.frontier.candidates import (
    Candidate,
    alternatives,
    first_settings,
    settings_of,
    with_setting,
)
from bureau.studies.frontier.selection import FOLDS
from bureau.workflow.policies import kinds_of, load_policy, resolve_policy, resolve_step

CANDIDATES, POINTS = "candidates", "frontier"  # The experiments.
CHOICE = "frontier_points.jsonl"
MOST_SETTINGS = 100  # The limit for each kind of task. The search's time is cubic in it.
_OUR_DEVELOPMENT = [ROOT / "data" / "dev.jsonl", ROOT / "data" / "dev_extended.jsonl"]
_FROM_EARLIER_STEPS = {"code", "counterexample", "notes"}
# The search does not need the prompts' wording, and all candidates must fit on one command line.
_WORDING = ("system", "examples", "user", "prefill", "grammar", "stop")


def development_files(dev_tasks: Path) -> list[Path]:
    """Bureau's own development split has a second file, which calibration does not read."""
    return _OUR_DEVELOPMENT if dev_tasks.resolve() == _OUR_DEVELOPMENT[0] else [dev_tasks]


def _resolve(kind: str, model: object, method: Record, settings: Record) -> Step:
    """Check every setting, and return the step that has all of their checks."""
    if not (choices := settings_of(method)):
        raise BureauError("needs at least one check")
    checks = reduce(dict.__or__, (each["checks"] for each in choices))
    for setting in [*choices, {"checks": checks}]:
        written = {"name": "answer", "model": model, kind: with_setting(method, setting)}
        step = resolve_step(1, written, 0, settings, {kind})
    if method.get("calibrate"):
        raise BureauError("cannot be calibrated, as the search sets its thresholds")
    if variables_in(step["methods"][kind]["prompt"]) & _FROM_EARLIER_STEPS:
        raise BureauError("needs an earlier step's answer, but a candidate is run once, by itself")
    return step


def _candidates_of(kind: str, settings: Record) -> list[Candidate]:
    found: list[Candidate] = []
    for number, entry in enumerate(settings["frontier"]["candidates"][kind], 1):
        method = {key: each for key, each in entry.items() if key != "model"}
        for samples in alternatives(method.get("samples")):
            its = method if samples is None else method | {"samples": samples}
            with located(f"candidate {number}"):
                step = _resolve(kind, entry["model"], its, settings)
            name = f"{kind}-{number}" if samples is None else f"{kind}-{number}x{samples}"
            step["name"] = f"1-{name}"
            found.append(
                Candidate(
                    name=name, kind=kind, entry=number, model=entry["model"], method=its, step=step
                )
            )
    choices = [setting for each in found for setting in settings_of(each["method"])]
    if len(choices) > MOST_SETTINGS:
        raise BureauError(f"has {len(choices)} settings in all; the limit is {MOST_SETTINGS}")
    if found and not any(map(first_settings, found)):
        raise BureauError("some candidate must be usable as a first step: one sample, any merit")
    return found


class Frontier:
    def __init__(self, settings: Record, test: Path, development: list[Path]) -> None:
        self._settings, self._test = settings, read_tasks(test).tasks
        self._kinds = {task["kind"] for task in self._test}
        self.candidates: list[Candidate] = []
        for kind in settings["frontier"]["candidates"]:
            with located(f"frontier.candidates.{kind}"):
                if kind not in all_kinds():
                    raise BureauError(f"is not a kind of task; {suggest(kind, all_kinds())}")
                self.candidates += _candidates_of(kind, settings)
        for kind in sorted(self._kinds - {each["kind"] for each in self.candidates}):
            raise BureauError(f"frontier.candidates has none for the tasks of the kind '{kind}'")
        with located("dev_tasks"):
            sets = list(map(read_tasks, development))
        scored = [task for each in sets for task in each.tasks if task["id"] in each.gold]
        counts = {kind: sum(task["kind"] == kind for task in scored) for kind in self._kinds}
        self._searched = {kind for kind, count in counts.items() if count >= FOLDS}
        lack = f"{development[0]} has fewer than {FOLDS} tasks with gold"
        if not self._searched:
            raise BureauError(f"{lack} of each kind in {test}; set dev_tasks to a file with more")
        for kind in sorted(self._kinds - self._searched):
            warn(f"{lack} of the kind '{kind}', so that kind is not searched")
        if development == _OUR_DEVELOPMENT and test.resolve().parent != ROOT / "data":
            warn("the search uses Bureau's own development tasks; set dev_tasks to use yours")
        self._warn_of_overlap(scored)
        self._warn_of_servers()
        self._baselines = self._load_baselines()

    def _warn_of_overlap(self, development: list[Task]) -> None:
        known = set(map(text_of, development))
        if count := sum(text_of(task) in known for task in self._test):
            warn(f"{count} test tasks are development tasks too, which flatters the frontier")

    def _warn_of_servers(self) -> None:
        for name in sorted(
            {model for [step] in self.trials().values() for model in step["models"]}
        ):
            if "url" in (entry := self._settings["models"][name]) and "billions" not in entry:
                warn(f"{name} is costed as a model of one billion parameters; set its `billions`")

    def _load_baselines(self) -> dict[str, list[Step]]:
        loaded = {}
        for name in self._settings["frontier"]["baselines"]:
            if missing := self._kinds - kinds_of(name, self._settings):
                warn(f"the baseline {name} is left out, as it answers no {min(missing)} tasks")
            else:
                loaded[name] = load_policy(name, self._settings, self._kinds)
        return loaded

    def trials(self) -> dict[str, list[Step]]:
        """Return each candidate as a policy of one step."""
        return {c["name"]: [c["step"]] for c in self.candidates if c["kind"] in self._searched}

    def search(self) -> Record:
        """Return what the search needs to know."""

        def unworded(step: Step) -> Step:
            [(kind, method)] = step["methods"].items()
            prompt = {k: v for k, v in method["prompt"].items() if k not in _WORDING}
            methods: dict[str, Record] = {kind: method | {"prompt": prompt}}
            return step | {"methods": methods}

        chosen = {key: self._settings["frontier"][key] for key in ("most_steps", "within")}
        candidates = [each | {"step": unworded(each["step"])} for each in self.candidates]
        return chosen | {"candidates": candidates, "tried": list(self.trials())}

    def policies(self, choice: Path) -> dict[str, list[Step]]:
        """Return the points that the search chose, and the baselines."""
        chosen = {
            point["policy"]: resolve_policy(point["content"], self._settings, self._kinds)
            for point in read_records(choice)
            # A one-model policy has no step for a kind that was not searched, so skip it.
            if self._kinds <= {key for step in point["content"]["steps"] for key in step}
        }
        # A baseline may be named `fast` or `best`, like one of the chosen policies.
        return chosen | {
            f"{name}-baseline" if name in chosen else name: steps
            for name, steps in self._baselines.items()
        }
