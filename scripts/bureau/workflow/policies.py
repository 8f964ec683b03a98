"""Policy and prompt files, checked and resolved into the steps that the jobs carry out."""

import re
from collections.abc import Callable
from pathlib import Path

from bureau.cascade import learning
from bureau.cascade.checks import all_checks
from bureau.cascade.history import CONDITIONS
from bureau.cascade.kinds import all_kinds
from bureau.cascade.kinds.by_letter import BY_LETTER
from bureau.cascade.prompts import check_variables
from bureau.cascade.types import LEARNED, Step
from bureau.files.errors import BureauError, located, suggest
from bureau.files.records import Record
from bureau.files.schemas import schema, validate
from bureau.files.shipped import CONFIG
from bureau.files.text import read_yaml
from bureau.models.engines import engine_of
from bureau.models.learners import all_learners

LEARNER_POLICY = "job_learner"
# A step may set these for itself, in place of its prompt's.
_PROMPT_OVERRIDES = ("max_tokens", "temperature", "seed")
_SUFFIX = re.compile(r"\.ya?ml", re.IGNORECASE)
_STEP_KEYS = ("name", "model", "repeat")
# Names for members of the config's ensemble.
ROLES: dict[str, Callable[[list[str]], list[str]]] = {
    "ensemble": lambda models: models,
    "smallest": lambda models: models[:1],
    "middle": lambda models: [models[len(models) // 2]],
    "largest": lambda models: models[-1:],
}


def load_policy(
    name: str, settings: Record, kinds: set[str], edit: Callable[[Record], Record] = dict
) -> list[Step]:
    """Return the policy's steps, keeping only the methods for these kinds of task.

    `edit` can change the policy before it is resolved, to make a variant of it.
    """
    path, policy = _read_policy(name, settings)
    with located(str(path)):
        return resolve_policy(edit(policy), settings, kinds, name == LEARNER_POLICY)


def _read_policy(name: str, settings: Record) -> tuple[Path, Record]:
    path = _find(name, "policies", settings["policy_folder"])
    content = read_yaml(path)
    with located(str(path)):
        return path, validate(content, schema("policy"))


def resolve_policy(
    policy: Record, settings: Record, kinds: set[str], is_learner: bool = False
) -> list[Step]:
    steps: list[Step] = []
    for number, step in enumerate(policy["steps"], 1):
        with located(f"step {number} ({step['name']})"):
            for turn in range(step.get("repeat", 1)):
                steps.append(resolve_step(len(steps) + 1, step, turn, settings, kinds))
    learns = ["learner" in method for step in steps for method in step["methods"].values()]
    if is_learner and (len(steps) > 1 or not all(learns)):
        raise BureauError("must be one step, with a learner for each kind")
    if not is_learner and any(learns):
        raise BureauError(f"a learner needs a job's labels; put it in {LEARNER_POLICY}.yaml")
    for kind in sorted(kinds):
        methods = [step["methods"][kind] for step in steps if kind in step["methods"]]
        first = next((method for method in methods if "note" not in method), None)
        if not first:
            raise BureauError(f"no step answers tasks of the kind '{kind}'")
        for key in filter(first.get, CONDITIONS):
            raise BureauError(f"the first step for '{kind}' cannot have {key}")
    budget = {"budget": policy["budget"]} if "budget" in policy else {}
    for step in steps:
        step["methods"] = {k: m | budget for k, m in step["methods"].items() if k in kinds}
    return [step for step in steps if step["methods"]]


def kinds_of(name: str, settings: Record) -> set[str]:
    steps = _read_policy(name, settings)[1]["steps"]
    return {key for step in steps for key in step if key not in _STEP_KEYS}


def uses_ensemble(name: str, settings: Record) -> bool:
    steps = _read_policy(name, settings)[1]["steps"]
    return any(role in _listed(step["model"]) for step in steps for role in ROLES)


def _listed(named: str | list[str]) -> list[str]:
    return [named] if isinstance(named, str) else named


def find_prompt(name: str, settings: Record) -> Path:
    """Return the path of a prompt, which is given by its name or as the path of a YAML file."""
    if _SUFFIX.fullmatch(Path(name).suffix):
        return Path(name).expanduser()
    return _find(name, "prompts", settings["prompt_folder"])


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
        if _SUFFIX.fullmatch(path.suffix)
    }
    if name not in files:
        raise BureauError(f"no '{name}.yaml' among the {ours}; {suggest(name, files)}")
    return files[name]


def _models(names: list[str], settings: Record) -> dict[str, str]:
    """Map each model that the names stand for to the name under which its calls are counted."""
    roles = {role: choose(settings["ensemble"]) for role, choose in ROLES.items()}
    known = {name: [name] for name in settings["models"]} | roles
    known |= {tier: [model] for tier, model in settings["tiers"].items()}
    for name in names:
        if name not in known:
            raise BureauError(f"'{name}' is not a tier or model; {suggest(name, known)}")
    return {
        model: name if name in settings["tiers"] else model
        for name in names
        for model in known[name]
    }


def resolve_step(number: int, step: Record, turn: int, settings: Record, kinds: set[str]) -> Step:
    learns = any(isinstance(method, dict) and "learner" in method for method in step.values())
    if learns and step["model"] != LEARNED:
        raise BureauError(f"a step with a learner has the model '{LEARNED}'")
    models = {LEARNED: LEARNED} if learns else _models(_listed(step["model"]), settings)
    methods = {}
    for kind, method in step.items():
        if kind in _STEP_KEYS:
            continue
        if kind not in all_kinds():
            raise BureauError(f"'{kind}' is not a kind of task; {suggest(kind, all_kinds())}")
        with located(kind):
            if learns:
                methods[kind] = _resolve_learner(kind, method)
                continue
            methods[kind] = _resolve_method(kind, method, turn, settings)
            if kind == "triage" and method.get("calibrate") and len(models) > 1:
                raise BureauError("calibrate takes a step with one model")
            embedders = [m for m in models if not engine_of(settings["models"][m]).can_write]
            if embedders and kind in kinds and method.get("ask") not in ("words", "read"):
                raise BureauError(f"{embedders[0]} is an embedder, and can only ask: words or read")
            if embedders:  # An embedder cannot answer with an option's letter.
                methods[kind]["prompt"].pop(BY_LETTER, None)
    return {
        "name": f"{number}-{step['name']}",
        "models": list(models),
        "tiers": list(models.values()),
        "methods": methods,
    }


def _resolve_learner(kind: str, method: Record) -> Record:
    # Only triage can use neighbours, as texts that pass a filter need not be similar.
    own = {"neighbours": {"type": "integer", "minimum": 0}} if kind == "triage" else {}
    keys = {"properties": {"learner": True, "checks": True, **own}, "additionalProperties": False}
    validate(method, keys | {"required": ["learner", "checks"]})
    able = [name for name, learner in all_learners().items() if kind in learner.kinds]
    if (name := method["learner"]) not in able:
        raise BureauError(f"'{name}' is not a learner of this kind; {suggest(str(name), able)}")
    with located("checks"):
        keys = keys | {"properties": {"confidence": all_checks()["confidence"].setting}}
        validate(method["checks"], keys | {"type": "object", "required": ["confidence"]})
    return method | {"prompt": learning.PROMPT}


def _resolve_method(kind: str, method: Record, turn: int, settings: Record) -> Record:
    common = schema("method")
    validate(method, common | {"properties": common["properties"] | all_kinds()[kind].settings})
    if ("checks" in method) == ("note" in method):
        raise BureauError("needs either 'checks' or 'note'")
    offered = {name: check.setting for name, check in all_checks().items() if kind in check.kinds}
    with located("checks"):
        validate(method.get("checks", {}), {"properties": offered, "additionalProperties": False})
    path = find_prompt(method["prompt"], settings)
    content = read_yaml(path)
    variables = all_kinds()[kind].variables_for(method)
    with located(str(path)):
        prompt = validate(content, schema("prompt"))
        if method.get("ask") not in ("words", "conditions"):
            prompt = {key: each for key, each in prompt.items() if key != BY_LETTER}
        check_variables(prompt, variables)
    overrides = {key: method[key] for key in _PROMPT_OVERRIDES if key in method}
    resolved: Record = {"checks": {}} | {k: v for k, v in method.items() if k not in overrides}
    resolved["prompt"] = {"name": method["prompt"], **prompt, **overrides}
    if turn:
        resolved["prompt"]["seed"] = resolved["prompt"].get("seed", 0) + turn
    if "note" in method and not resolved["prompt"].get("max_tokens"):
        raise BureauError("a note needs a prompt with max_tokens")
    all_kinds()[kind].check_method(resolved)
    return resolved
