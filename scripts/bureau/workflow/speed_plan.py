"""What each job of the benchmarks of engines and of hosts depends on."""

import json

from bureau.files.errors import BureauError
from bureau.files.records import Record, file_digest
from bureau.studies.speed.workloads import DATA_FILES, LONG, SOURCES
from bureau.workflow.policies import load_policy
from bureau.workflow.settings import has_layers


def workload(settings: Record, name: str) -> str:
    if name == LONG:
        return json.dumps({"name": name, "step": {}, "requests": 1})
    policy, index, kind = SOURCES[name]
    step = load_policy(policy, settings, {kind})[index]
    # Send every field to the model, because the benchmark times the engines and not the shortcuts.
    step["methods"][kind].pop("cues", None)
    chosen = {"name": name, "step": step, "requests": settings["speed"]["requests"]}
    return json.dumps(chosen | {"data": list(map(file_digest, DATA_FILES))})


def _require_layers(settings: Record, key: str, model: str) -> None:
    if not has_layers(model, settings):
        raise BureauError(f"{key}: {model} is an embedder or a server, which cannot be timed")


def hosts(settings: Record) -> str:
    chosen = {key: each for key, each in settings["hosts"].items() if key != "links"}
    _require_layers(settings, "hosts.model", chosen["model"])
    return json.dumps(chosen | {"engine": settings["engine"]})


def timing(settings: Record, model: str, name: str) -> str:
    _require_layers(settings, "speed.models", model)
    speed = settings["speed"]
    chosen = {"workload": name, "rounds": speed["rounds"], "server": speed["server"][name]}
    return json.dumps(chosen | {"engines": speed["engines"], "engine": settings["engine"]})
