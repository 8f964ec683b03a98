"""Policy and prompt files, checked and resolved into the steps that the jobs carry out."""

import re
from pathlib import Path

from bureau.cascade.prompts import check_variables
from bureau.checks import all_checks
from bureau.errors import BureauError, located, suggest
from bureau.files.records import Record
from bureau.files.text import read_yaml
from bureau.kinds import all_kinds
from bureau.workflow.schemas import schema, validate
from bureau.workflow.shipped import CONFIG

# A step may set these for itself, in place of its prompt's.
_PROMPT_OVERRIDES = ("max_tokens", "temperature", "seed")


def load_policy(name: str, settings: Record, kinds: set[str]) -> list[Record]:
    """The policy's steps, with only the methods for these kinds of task."""
    path = _find(name, "policies", settings["policy_folder"])
    content = read_yaml(path)
    with located(str(path)):
        written = validate(content, schema("policy"))["steps"]
        steps = []
        for number, step in enumerate(written, 1):
            with located(f"step {number} ({step['name']})"):
                steps.append(_resolve_step(number, step, settings))
        for kind in sorted(kinds):
            methods = [step["methods"][kind] for step in steps if kind in step["methods"]]
            if not methods:
                raise BureauError(f"no step answers tasks of the kind '{kind}'")
            if methods[0].get("min_merit"):
                raise BureauError(f"the first step for '{kind}' cannot have min_merit")
    for step in steps:
        step["methods"] = {kind: m for kind, m in step["methods"].items() if kind in kinds}
    return [step for step in steps if step["methods"]]


def _find(name: str, ours: str, theirs: str | None) -> Path:
    folders = [CONFIG / ours]
    if theirs:
        folders.append(Path(theirs).expanduser())
        if not folders[-1].is_dir():
            raise BureauError(f"{theirs}: no such folder of {ours}")
    files = {
        path.stem: path
        for folder in folders
        for path in sorted(folder.iterdir())
        if re.fullmatch(r"\.ya?ml", path.suffix, re.IGNORECASE)
    }
    if name not in files:
        raise BureauError(f"no '{name}.yaml' among the {ours}; {suggest(name, files)}")
    return files[name]


def _resolve_step(number: int, step: Record, settings: Record) -> Record:
    tier = step["model"]
    model = settings["tiers"].get(tier, tier)
    if model not in settings["models"]:
        known = [*settings["tiers"], *settings["models"]]
        raise BureauError(f"'{tier}' is no tier or model; {suggest(tier, known)}")
    methods = {}
    for kind, method in step.items():
        if kind in ("name", "model"):
            continue
        if kind not in all_kinds():
            raise BureauError(f"'{kind}' is no kind of task; {suggest(kind, all_kinds())}")
        with located(kind):
            methods[kind] = _resolve_method(kind, method, settings)
    return {"name": f"{number}-{step['name']}", "tier": tier, "model": model, "methods": methods}


def _resolve_method(kind: str, method: Record, settings: Record) -> Record:
    offered = {name: check.setting for name, check in all_checks().items() if kind in check.kinds}
    with located("checks"):
        validate(method["checks"], {"properties": offered, "additionalProperties": False})
    path = _find(method["prompt"], "prompts", settings["prompt_folder"])
    content = read_yaml(path)
    with located(str(path)):
        prompt = validate(content, schema("prompt"))
        check_variables(prompt, all_kinds()[kind].variables)
    overrides = {key: method[key] for key in _PROMPT_OVERRIDES if key in method}
    resolved = {key: value for key, value in method.items() if key not in overrides}
    resolved["prompt"] = {"name": method["prompt"], **prompt, **overrides}
    all_kinds()[kind].check_method(resolved)
    return resolved
