"""The whole run, worked out from the config before any job starts: its steps and their files."""

import json
from pathlib import Path

from bureau.errors import BureauError, located, warn
from bureau.files.records import Record, digest, file_digest, file_stamp
from bureau.kinds import all_kinds
from bureau.kinds.tasks import read_tasks
from bureau.sandbox.runner import Sandbox
from bureau.workflow.policies import load_policy
from bureau.workflow.settings import locate


def as_argument(value: object) -> str:
    return json.dumps(value)


class Plan:
    def __init__(self, settings: Record) -> None:
        self.settings = settings
        self.results = Path(settings["results"]).expanduser().as_posix()
        self.sources = {"test": locate(settings["tasks"]), "dev": locate(settings["dev_tasks"])}
        self.shards = [f"shard-{number}" for number in range(settings["shards"])]
        self.sandbox = as_argument(settings["sandbox"])

        found = read_tasks(self.sources["test"])
        for key, line in found.unused_keys.items():
            warn(f"{self.sources['test']}, line {line}: the key '{key}' is not used")
        self._kinds = {task["kind"] for task in found.tasks}
        self._steps = {
            name: {step["name"]: step for step in load_policy(name, settings, self._kinds)}
            for name in settings["policies"]
        }
        self._fits: dict[str, Record] = {}
        self._models: dict[str, Record] = {}
        for steps in self._steps.values():
            for step in steps.values():
                self._plan_calibration(step)
                self._models[step["model"]] = self._source(step["model"])
        if self._fits:
            self._require_development_tasks()

    def check_machine(self) -> None:
        if any(all_kinds()[kind].runs_code for kind in self._kinds):
            Sandbox(**self.settings["sandbox"]).require_isolation()

    def _plan_calibration(self, step: Record) -> None:
        method = step["methods"].get("triage", {})
        if not method.get("calibrate"):
            return
        if self.settings["calibration"] == "published":
            step["constants"] = self.settings["published_calibration"]
            return
        # Both orders are asked: twice the samples, and the right answer in other positions.
        asking = {key: method[key] for key in ("prompt", "closure") if key in method}
        step["fit"] = f"{step['model']}-{digest(asking)[:8]}"
        methods = {"triage": asking | {"checks": {"same_in_reverse": True}}}
        self._fits[step["fit"]] = {"tier": "fit", "model": step["model"], "methods": methods}

    def _source(self, model: str) -> Record:
        source: Record = self.settings["models"][model]
        if "path" not in source:
            return source
        path = Path(source["path"]).expanduser().absolute()
        if not path.is_file():
            raise BureauError(f"model {model}: {path}: no such file")
        return source | {"path": str(path), "stamp": file_stamp(path)}

    def _require_development_tasks(self) -> None:
        with located("dev_tasks"):
            found = read_tasks(self.sources["dev"])
            if not any(t["kind"] == "triage" and t["id"] in found.gold for t in found.tasks):
                raise BureauError(
                    f"{self.sources['dev']} has no triage task with gold to calibrate on; "
                    "add some, or set calibration to published"
                )

    def source_digest(self, split: str) -> str:
        """Snakemake goes by dates, and would miss a file replaced by an older one."""
        return file_digest(self.sources[split])

    def model(self, name: str) -> str:
        return as_argument({"name": name, "source": self._models[name]})

    def engine(self, cold: bool) -> str:
        return as_argument({"engine": self.settings["engine"], "cold": cold})

    def step(self, policy: str, name: str) -> Record:
        return self._steps[policy][name]

    def fit_step(self, fit: str) -> Record:
        return self._fits[fit]

    def card(self, step: Record) -> str:
        return f"{self.results}/models/{step['model']}.json"

    def task_files(self, split: str) -> list[str]:
        return [f"{self.results}/tasks/{split}/{shard}.jsonl" for shard in self.shards]

    def fitted(self, step: Record) -> list[str]:
        return [f"{self.results}/fits/{step['fit']}/calibration.json"] if "fit" in step else []

    def step_files(self, policy: str, name: str) -> list[str]:
        return [
            f"{self.results}/policies/{policy}/{step}/{shard}/{name}"
            for step in self._steps[policy]
            for shard in self.shards
        ]

    def decisions_before(self, policy: str, step: str, shard: str) -> list[str]:
        names = list(self._steps[policy])
        return [
            f"{self.results}/policies/{policy}/{earlier}/{shard}/decisions.jsonl"
            for earlier in names[: names.index(step)]
        ]

    def cards(self, policy: str) -> list[str]:
        return list(dict.fromkeys(map(self.card, self._steps[policy].values())))

    def fits(self, policy: str) -> list[str]:
        return sorted({path for step in self._steps[policy].values() for path in self.fitted(step)})

    def policy_files(self, name: str) -> list[str]:
        return [f"{self.results}/policies/{policy}/{name}" for policy in self._steps]

    def costing(self) -> str:
        used = [step["tier"] for steps in self._steps.values() for step in steps.values()]
        tiers = list(dict.fromkeys([*self.settings["tiers"], *used]))
        return as_argument({"tiers": tiers, "cold": self.settings["cold"]})
