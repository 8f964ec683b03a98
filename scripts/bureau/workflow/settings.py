"""Loading the config: merge the user's settings over the defaults, and validate them."""

import re
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from bureau.files.errors import BureauError, suggest
from bureau.files.records import Record
from bureau.files.schemas import SchemaError, schema, validate
from bureau.files.shipped import CONFIG, ROOT
from bureau.files.text import read_yaml
from bureau.jobs.language import LARGE_EMBEDDER
from bureau.models.engines import all_engines, engine_of
from bureau.models.recording import RECORDED
from bureau.studies.sections.names import TEAMS
from bureau.workflow.policies import ROLES

EVERY_MODEL = "all"
_SCALAR = re.compile(r"[Tt]rue|[Ff]alse|[0-9]+(\.[0-9]+)?")


@cache
def _defaults() -> Record:
    return validate(read_yaml(CONFIG / "config.yaml"), {})


def load_settings(given: Record, overlays: list[Path], origin: str = "--config") -> Record:
    """Merge Snakemake's `config`, which is `given`, over the defaults, and validate the result.

    `overlays` are the config files, which are used to name the file that holds an error.
    """
    defaults = deepcopy(_defaults())
    settings: Record = merge(defaults, _typed(given, schema("config")))
    # A model is given whole: its keys do not mix with those of a default of the same name.
    if isinstance(given.get("models"), dict):
        settings["models"] = defaults["models"] | given["models"]
    try:
        validate(settings, schema("config"))
        settings["models"] = {n: _model(n, each) for n, each in settings["models"].items()}
        _follow_english(settings["embedders"], defaults["embedders"])
        _check_model_names(settings)
        _check_workers(settings)
        if settings["table2"]["processes"] > settings["table2"]["layers"]:
            raise SchemaError(["table2", "processes"], "must not be more than the layers")
        if settings["cached_only"] and not settings["job"]:
            raise SchemaError(["cached_only"], "can only be used with a job")
        if settings["discover"] and settings["job"]:
            raise SchemaError(["discover"], "does not go with a job")
        if settings[RECORDED] and (settings["job"] or settings["discover"]):
            raise SchemaError([RECORDED], "can only be used for Table 3")
    except SchemaError as error:
        raise BureauError(f"{_origin(error.keys, overlays) or origin}: {error}") from None
    if settings[RECORDED]:  # A replay gets its own folder, so that it never overwrites a real run.
        settings["results"] = Path(settings["results"], RECORDED).as_posix()
    return settings


def _follow_english(embedders: Record, defaults: Record) -> None:
    """Use a custom `english` embedder as the large one too, unless that was also replaced."""
    own = {key: each for key, each in embedders["english"].items() if key != "precision"}
    if own != defaults["english"] and embedders[LARGE_EMBEDDER] == defaults[LARGE_EMBEDDER]:
        embedders[LARGE_EMBEDDER] = embedders["english"]


def _model(name: str, entry: Record) -> Record:
    keys = [key for engine in all_engines().values() for key in engine.keys]
    if not entry.keys() & keys:
        raise SchemaError(["models", name], f"must have one of the keys {', '.join(keys)}")
    rule = engine_of(entry).schema
    rule = schema(rule) if isinstance(rule, str) else rule
    try:
        return validate(_typed(entry, rule), rule)
    except SchemaError as error:
        raise SchemaError(["models", name, *error.keys], error.cause) from None


def _check_model_names(settings: Record) -> None:
    named = [(["tiers", tier], name) for tier, name in settings["tiers"].items()]
    named += [(["ensemble"], name) for name in settings["ensemble"]]
    named += [(["sweep", "models"], name) for name in settings["sweep"]["models"]]
    named += [(["speed", "models"], name) for name in settings["speed"]["models"]]
    named += [(["hosts", "model"], settings["hosts"]["model"])]
    named += [(["compare", "models"], name) for name in settings["compare"]["models"]]
    named += [(["presets", key], name) for key, its in settings["presets"].items() for name in its]
    for keys, name in named:
        if name not in settings["models"]:
            raise SchemaError(keys, f"names no model; {suggest(name, settings['models'])}")
    for name, source in settings["models"].items():
        if (embedder := source.get("embedder")) and embedder not in settings["embedders"]:
            hint = suggest(embedder, settings["embedders"])
            raise SchemaError(["models", name], f"names no embedder; {hint}")
    for name in settings["models"].keys() & {*TEAMS, *ROLES}:
        raise SchemaError(["models", name], "has a name that Bureau uses; choose another")


def has_layers(model: str, settings: Record) -> bool:
    return engine_of(settings["models"][model]).has_layers


def _check_workers(settings: Record) -> None:
    known = {EVERY_MODEL: ""} | settings["tiers"] | {name: name for name in settings["models"]}
    for name in settings["workers"]:
        if name not in known:
            raise SchemaError(["workers", name], f"is not a tier or model; {suggest(name, known)}")
        if known[name] and not has_layers(known[name], settings):
            raise SchemaError(["workers", name], "is an embedder or a server, and takes no workers")


def workers_of(model: str, settings: Record) -> list[str]:
    """Return the workers listed for the model, or else for one of its tiers, or else for `all`."""
    names = [model, *(tier for tier, its in settings["tiers"].items() if its == model), EVERY_MODEL]
    listed = [settings["workers"][name] for name in names if name in settings["workers"]]
    return listed[0] if listed and has_layers(model, settings) else []


def locate(name: str) -> Path:
    """Resolve a path from the config. A missing one under data/ means Bureau's own file."""
    path = Path(name).expanduser()
    is_ours = path.parts[:1] == ("data",) and not path.exists() and (ROOT / path).exists()
    return ROOT / path if is_ours else path


def merge(defaults: object, given: object) -> Any:
    if isinstance(defaults, dict) and isinstance(given, dict):
        return defaults | {key: merge(defaults.get(key), value) for key, value in given.items()}
    return given


def _typed(value: Any, rule: Any) -> Any:
    """Convert a value to the type that the schema expects.

    Snakemake's `--config` passes nested values as text, and a folder named 2026 as a number.
    """
    if not isinstance(rule, dict):
        return value
    if rule.get("untyped"):
        return _with_scalars(value)
    wanted = rule.get("type")
    if isinstance(value, dict):
        known, other = rule.get("properties", {}), rule.get("additionalProperties")
        return {key: _typed(each, known.get(key, other)) for key, each in value.items()}
    if wanted == "string":
        return str(value) if type(value) is int else value
    if wanted == "array" and isinstance(value, str | int | list):
        items = value if isinstance(value, list) else map(str.strip, str(value).split(","))
        return [_typed(each, rule["items"]) for each in items]
    if wanted and isinstance(value, str):
        with suppress(yaml.YAMLError, ValueError):
            return yaml.safe_load(value)
    return value


def _with_scalars(value: Any) -> Any:
    """Read numbers and booleans in a part of the config whose keys the schema does not list."""
    if isinstance(value, dict):
        return {key: _with_scalars(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_scalars, value))
    is_scalar = isinstance(value, str) and _SCALAR.fullmatch(value)
    return yaml.safe_load(value) if is_scalar else value


def _origin(keys: list[str], overlays: list[Path]) -> str:
    for overlay in reversed(overlays):
        content = read_yaml(overlay)
        for key in keys[:2]:
            if not isinstance(content, dict) or key not in content:
                break
            content = content[key]
        else:
            return str(overlay)
    return ""
