"""What each job of the speed benchmark depends on."""

import json

from bureau.errors import BureauError
from bureau.files.records import Record, file_digest
from bureau.speed.workloads import DATA_FILES, SOURCES
from bureau.workflow.policies import load_policy


def workload(settings: Record, name: str) -> str:
    policy, index, kind = SOURCES[name]
    step = load_policy(policy, settings, {kind})[index]
    # Every field goes to the model: the engines are timed, not the ways to spare them.
    step["methods"][kind].pop("cues", None)
    chosen = {"name": name, "step": step, "requests": settings["speed"]["requests"]}
    return json.dumps(chosen | {"data": list(map(file_digest, DATA_FILES))})


def timing(settings: Record, model: str, name: str) -> str:
    if "embedder" in settings["models"][model]:
        raise BureauError(f"speed.models: {model} is an embedder, which llama.cpp does not run")
    speed = settings["speed"]
    chosen = {"workload": name, "rounds": speed["rounds"], "server": speed["server"][name]}
    return json.dumps(chosen | {"engine": settings["engine"]})
