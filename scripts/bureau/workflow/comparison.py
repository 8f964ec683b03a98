"""Every combination of the config's `compare`: variants of one policy, on the same tasks."""

import re
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

from bureau.cascade.types import Step
from bureau.files.errors import BureauError, located, warn
from bureau.files.records import Record
from bureau.files.text import read_yaml
from bureau.workflow.policies import find_prompt, load_policy

_SEEDS_APART = 1000  # A policy may add to the seed from one step to the next.


def _varied(combination: Record, temperature: float | None, policy: Record) -> Record:
    def method(kind: str, own: Record, is_first: bool) -> Record:
        if is_first and kind == combination["kind"]:
            own = own | {"prompt": combination["prompt"]}
        if combination["seed"] is not None:
            own = own | {"seed": combination["seed"] * _SEEDS_APART + own.get("seed", 0)}
        return own if temperature is None else own | {"temperature": temperature}

    steps, seen = [], set[str]()
    for step in policy["steps"]:
        kinds = [key for key, value in step.items() if isinstance(value, dict)]
        varied = step | {kind: method(kind, step[kind], kind not in seen) for kind in kinds}
        steps.append(varied | {"model": combination["model"] or step["model"]})
        seen.update(kinds)
    return policy | {"steps": steps}


def _load(combination: Record, settings: Record, kinds: set[str]) -> list[Step]:
    chosen = settings["compare"]
    edit = partial(_varied, combination, chosen["temperature"])
    return load_policy(chosen["policy"], settings, kinds, edit)


def _prompt(written: str, settings: Record, kinds: set[str]) -> Record:
    """Parse an entry of `compare.prompts` into a kind of task and a prompt.

    The entry is `KIND:PROMPT`, or just a prompt whose variables show which kind it is for.
    """
    kind, _, name = written.partition(":")
    if kind in kinds:
        return {"kind": kind, "prompt": name.strip()}
    read_yaml(find_prompt(written, settings))
    fitting, plain = [], {"model": None, "seed": None, "prompt": written}
    for each in sorted(kinds):
        with suppress(BureauError):
            _load(plain | {"kind": each}, settings, kinds)
            fitting.append(each)
    if len(fitting) != 1 and len(kinds) > 1:
        raise BureauError(
            f"it fits {' and '.join(fitting) or 'no kind'} of these tasks; "
            f"name its kind, as in {min(fitting or kinds)}:{written}"
        )
    return {"kind": min(fitting or kinds), "prompt": written}


def combinations(settings: Record, kinds: set[str]) -> dict[str, Record]:
    """Return each combination of model, prompt and seed, by the name of its folder.

    A value of None means that the policy's own setting is used.
    """
    chosen, prompts = settings["compare"], []
    if not (chosen["models"] or chosen["prompts"] or chosen["seeds"]):
        raise BureauError("compare lists no models, prompts or seeds; see config/compare.yaml")
    for written in chosen["prompts"]:
        with located(f"compare.prompts, {written}"):
            prompts.append(_prompt(written, settings, kinds))
    found = {}
    for model, prompt, seed in product(
        chosen["models"] or [None],
        prompts or [{"kind": None, "prompt": None}],
        chosen["seeds"] or [None],
    ):
        stem = prompt["prompt"] and re.sub(r"[^\w.-]", "_", Path(prompt["prompt"]).stem)
        name = "+".join(str(each) for each in (model, stem, seed) if each is not None)
        if name in found:
            raise BureauError(f"compare.prompts has two prompts named {stem}; rename one")
        found[name] = {"model": model, "seed": seed, **prompt}
    return found


def variants(settings: Record, kinds: set[str]) -> dict[str, list[Step]]:
    found = {n: _load(each, settings, kinds) for n, each in combinations(settings, kinds).items()}
    methods = [m for steps in found.values() for step in steps for m in step["methods"].values()]
    samples = any(m["prompt"].get("temperature") and m["prompt"].get("max_tokens") for m in methods)
    if len(settings["compare"]["seeds"]) > 1 and not samples:
        warn("nothing is sampled, so the seeds give the same answers; see compare.temperature")
    return found
