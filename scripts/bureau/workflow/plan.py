"""The whole run, worked out from the config before any job starts: its steps and their files."""

import json
from functools import cached_property
from pathlib import Path

from bureau.cascade.history import SECTIONS
from bureau.cascade.kinds import all_kinds
from bureau.cascade.kinds.tasks import read_tasks
from bureau.cascade.learning import learner_method, needs_vectors
from bureau.cascade.sandbox.runner import Sandbox
from bureau.cascade.types import Step
from bureau.files.errors import BureauError, located, warn
from bureau.files.folders import size_of
from bureau.files.records import Record, file_digest, read_record
from bureau.files.shipped import ROOT
from bureau.jobs.discovery.spec import DISCOVER
from bureau.jobs.names import EMBEDDER_CARD, LEARNER
from bureau.models import extra
from bureau.models.engines import engine_of
from bureau.models.recording import RECORDED
from bureau.studies.sections import mbpp
from bureau.workflow import calibrations, comparison
from bureau.workflow.calibrations import DEVELOPMENT, FITTING, Fit, calibrates
from bureau.workflow.discovery_plan import DiscoveryPlan
from bureau.workflow.experiment import Experiment
from bureau.workflow.frontier import CANDIDATES, CHOICE, POINTS, Frontier, development_files
from bureau.workflow.job_plan import JobPlan
from bureau.workflow.policies import load_policy
from bureau.workflow.resources import Resources, shard_count
from bureau.workflow.settings import locate, workers_of
from bureau.workflow.variants import STUDY_POLICIES

STUDIES = "|".join(STUDY_POLICIES)
# A replay keeps test results in this folder, to avoid testing the same function for each policy.
VERDICTS = "verdicts"
EXPERIMENTS = f"policies|compare|{CANDIDATES}|{POINTS}|{STUDIES}"
MADE_SETS = "|".join([STUDIES, *(name + FITTING for name in calibrations.FITTED_STUDIES)])


def as_argument(value: object) -> str:
    return json.dumps(value)


class Plan:
    def __init__(self, settings: Record, on_cluster: bool = False, is_module: bool = False) -> None:
        """Plan the run from its settings.

        A module is never `on_cluster`. The number of shards would depend on the input's size, and a
        node could see an input that did not exist when the run was first planned.
        """
        self.settings, self.is_module = settings, is_module
        self.results = Path(settings["results"]).expanduser().as_posix()
        self.sources = {"test": locate(settings["tasks"]), "dev": locate(settings["dev_tasks"])}
        section = settings["job"] or settings[DISCOVER]
        source = section["input"] if section else self.sources["test"]
        size = size_of(Path(source).expanduser())
        # Each shard loads the model again, so use one if a folder or --limit may give few rows.
        is_few = Path(source).expanduser().is_dir() or (settings["job"] or {}).get("limit")
        is_whole = is_module or (is_few and not on_cluster)
        count = shard_count(settings["shards"], 0 if is_whole else size, on_cluster)
        self.shards = [f"shard-{number}" for number in range(count)]
        self.resources = Resources(settings, size, count)
        verdicts = {"verdicts": f"{self.results}/{VERDICTS}"} if settings[RECORDED] else {}
        self.sandbox = as_argument(settings["sandbox"] | verdicts)
        self._fits: dict[str, Fit] = {}
        self._models: dict[str, Record] = {}
        self._experiments: dict[str, Experiment] = {}
        self._wanted: set[str] = set()
        self.job = JobPlan(settings, self.shards, is_module) if settings["job"] else None
        self.discovery = DiscoveryPlan(settings) if settings[DISCOVER] else None
        if self.job:
            self.results = self.job.main.results
            for each in (self.job.main, self.job.trial, *self.job.later_rounds):
                self._add_experiment(each)
        elif not self.discovery:
            self._plan_policies()

    def _plan_policies(self) -> None:
        settings = self.settings
        found = read_tasks(self.sources["test"])
        if found.encoding:
            advice = "if letters look wrong, save it as UTF-8"
            warn(f"{self.sources['test']}: was read as {found.encoding}; {advice}")
        for key, line in found.unused_keys.items():
            warn(f"{self.sources['test']}, line {line}: the key '{key}' is not used")
        self._kinds = kinds = {task["kind"] for task in found.tasks}
        self.has_gold = bool(found.gold)
        policies = {name: load_policy(name, settings, kinds) for name in settings["policies"]}
        self._add_experiment(Experiment(self.results, "policies", "test", self.shards, policies))

    def experiment(self, name: str) -> Experiment:
        """Return an experiment by name. A study is planned only when a target needs it."""
        if name not in self._experiments:
            if self.job or self.discovery:
                raise BureauError("a job file builds its job alone; leave it out for the studies")
            if name == "compare":
                split, policies = "test", comparison.variants(self.settings, self._kinds)
            elif name == CANDIDATES:
                split, policies = name, self.frontier.trials()
            elif name == POINTS:
                split, policies = "test", self.frontier.policies(Path(self.results, CHOICE))
            else:
                split, policies = name, STUDY_POLICIES[name](self.settings)
            self._add_experiment(Experiment(self.results, name, split, self.shards, policies))
        self._wanted.add(name)
        return self._experiments[name]

    @cached_property
    def frontier(self) -> Frontier:
        return Frontier(self.settings, self.sources["test"], self._source_files(CANDIDATES))

    def scored(self, name: str) -> Experiment:
        """Return an experiment, after checking that its tasks have gold answers to compare on."""
        experiment = self.experiment(name)
        if not self.has_gold:
            raise BureauError(f"{self.sources['test']}: has no gold, so nothing can be compared")
        return experiment

    def combinations(self) -> str:
        return as_argument(comparison.combinations(self.settings, self._kinds))

    def _add_experiment(self, experiment: Experiment) -> None:
        self._experiments[experiment.name] = experiment
        self._plan_calibrations(experiment)
        for step in experiment.steps():
            for model in [] if learner_method(step) else step["models"]:
                self.model(model)

    def _wanted_steps(self) -> list[Step]:
        return [step for name in sorted(self._wanted) for step in self._experiments[name].steps()]

    def require_extra(self) -> None:
        """Stop if a model that this run may ask cannot run in this install."""
        for step in [] if self.settings[RECORDED] else self._wanted_steps():
            for name in [] if learner_method(step) else step["models"]:
                if engine_of(self.settings["models"][name]).needs_extra:
                    extra.require(f"the model {name}")

    def check_machine(self) -> None:
        steps = self._wanted_steps()
        if any(all_kinds()[kind].runs_code for step in steps for kind in step["methods"]):
            Sandbox(**self.settings["sandbox"]).require_isolation()

    def _plan_calibrations(self, experiment: Experiment) -> None:
        triage = [step for step in experiment.steps() if calibrates(step, "triage")]
        if self.settings["calibration"] == "published":
            for step in triage:
                step["constants"] = self.settings["published_calibration"]
        elif triage:
            with located("dev_tasks"):
                calibrations.require_triage_tasks(self.sources[DEVELOPMENT])
            for step in triage:
                self._add_fits(step, calibrations.triage_fits(step))
        filters = [step for step in experiment.steps() if calibrates(step, "filter")]
        if filters and experiment.name not in calibrations.FITTED_STUDIES:
            tasks = [] if self.job else read_tasks(self.sources["test"]).tasks
            with located("dev_tasks"):
                obstacle = calibrations.filter_obstacle(self.sources[DEVELOPMENT], tasks)
            if obstacle:
                warn(f"filters are not calibrated, as {obstacle}")
                return
        for step in filters:
            self._add_fits(step, calibrations.filter_fits(step, experiment.name))

    def _add_fits(self, step: Step, fits: dict[str, Fit]) -> None:
        step["fits"] = [*step.get("fits", []), *fits]
        self._fits |= fits

    def _source_files(self, split: str) -> list[Path]:
        """Return the files of a task set, or none if a rule makes it."""
        if split == CANDIDATES:
            return development_files(self.sources[DEVELOPMENT])
        return [self.sources[split]] if split in self.sources else []

    def task_set(self, split: str) -> list[str]:
        return list(map(str, self._source_files(split))) or [f"{self.results}/tasks/{split}.jsonl"]

    def source_digest(self, split: str) -> str:
        """Return a task set's digest, as Snakemake would miss a file replaced by an older one."""
        return " ".join(map(file_digest, self._source_files(split)))

    def input_digests(self) -> dict[str, str]:
        if self.job:
            return {name: each for name, each in self.job.content() if each}
        if self.discovery:
            return {self.discovery.job.input: self.discovery.reading()["content"]}
        return {str(path): file_digest(path) for path in self.sources.values() if path.is_file()}

    def recipe(self, study: str) -> str:
        """Return everything that a study's generated task set depends on, as JSON."""
        if study == "mbpp":
            recipe = {key: self.settings["mbpp"][key] for key in ("source", "split", "tasks")}
            if not mbpp.is_address(recipe["source"]):
                path = Path(recipe["source"]).expanduser()
                mbpp.read_mbpp(path, recipe["split"], recipe["tasks"])
                recipe |= {"source": str(path), "content": file_digest(path)}
            return as_argument(recipe)
        recipe = {key: self.settings["sections"][key] for key in ("seed", "split", "tasks")}
        if study.endswith(FITTING):
            # Another seed, so that these are not the tasks of a run on the development split.
            count = self.settings["sections"]["fit_tasks"]
            recipe = {"seed": recipe["seed"] + 1, "split": DEVELOPMENT, "tasks": count}
        if study == "sections_sweep":
            recipe["tasks"] = self.settings["sweep"]["tasks"] or recipe["tasks"]
        if study.startswith("sections_sentences"):
            phrases = ROOT / "data" / "sentences.yaml"
            recipe |= {"phrases": str(phrases), "content": file_digest(phrases)}
        return as_argument(recipe)

    def model(self, name: str) -> str:
        if name not in self._models:
            entry = self.settings["models"][name]
            with located(f"model {name}"):
                self._models[name] = engine_of(entry).source(name, entry, self.settings)
        replayed = {RECORDED: True} if self.settings[RECORDED] else {}
        return as_argument({"name": name, "source": self._models[name], **replayed})

    def fetching(self, name: str) -> str:
        """Return the argument for fetching a model. With `cached_only`, nothing is downloaded."""
        card = Path(self.results, "models", f"{name}.json")
        if self.settings["cached_only"] and (not card.exists() or "pending" in read_record(card)):
            return as_argument({"name": name, "pending": True})
        return self.model(name)

    def embedding(self) -> str:
        """Return the settings that say whether the job needs an embedder, as JSON."""
        assert self.job
        methods = [m for step in self.job.main.steps() for m in step["methods"].values()]
        lengths = [each[SECTIONS]["longer_than"] for each in methods if SECTIONS in each]
        chosen = {key: self.settings[key] for key in ("embedders", "cached_only")}
        chosen["needs_vectors"] = any(needs_vectors(each) for each in methods if "learner" in each)
        return as_argument(chosen | {"longer_than": min(lengths, default=None)})

    def engine(self, step: Step) -> str:
        chosen = {key: self.settings[key] for key in ("engine", "cold", "cached_only")}
        workers = {
            model: [] if learner_method(step) else workers_of(model, self.settings)
            for model in step["models"]
        }
        return as_argument(chosen | {"tiers": step["tiers"], "workers": workers})

    def fit(self, name: str) -> Fit:
        if name not in self._fits:  # A cluster's node plans only what its own job needs.
            self.experiment(calibrations.experiment_of(name) or "compare")
        return self._fits[name]

    def cards(self, *steps: Step) -> list[str]:
        if any(map(learner_method, steps)):
            return [f"{self.results}/{EMBEDDER_CARD}"]
        models = dict.fromkeys(model for step in steps for model in step["models"])
        return [f"{self.results}/models/{model}.json" for model in models]

    def fitted(self, *steps: Step) -> list[str]:
        if any(map(learner_method, steps)):
            return [f"{self.results}/{LEARNER}"]
        fits = sorted({name for step in steps for name in step.get("fits", [])})
        return [f"{self.results}/fits/{fit}/calibration.json" for fit in fits]

    def fit_tasks(self, name: str) -> dict[str, object]:
        folder = f"{self.results}/tasks/{self.fit(name).split}"
        tasks = [f"{folder}/{shard}.jsonl" for shard in self.shards]
        return {"tasks": tasks, "gold": f"{folder}/gold.jsonl"}

    def costing(self, experiment: Experiment) -> str:
        used = [tier for step in experiment.steps() for tier in step["tiers"]]
        listed = self.settings["tiers"] if experiment.name in ("policies", POINTS) else []
        tiers = list(dict.fromkeys([*listed, *used]))
        return as_argument({"tiers": tiers, "cold": self.settings["cold"]})
