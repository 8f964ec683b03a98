"""Downloading an embedder's files, and reading its pooling and prefix settings."""

import json
import re
from contextlib import suppress
from math import prod
from pathlib import Path

from filelock import FileLock
from safetensors import safe_open

from bureau.files.errors import BureauError
from bureau.files.folders import repository_folder
from bureau.files.parts import model_digest
from bureau.files.records import Record, replacing
from bureau.models.hub import NotOnHubError, download, fetch, is_reachable, is_whole
from bureau.models.request import Card

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_ABSENT = {"absent": True}
_MODES = {"mean_tokens": "mean", "cls_token": "cls"}
_MINI_LM = r"sentence-transformers/(all-MiniLM-L6|paraphrase-multilingual-MiniLM-L12)-v2"
_KNOWN = {
    # Earlier releases fetched no settings for the two defaults, which must still work offline.
    _MINI_LM: "",
    # E5 names its prefix in its model card alone.
    r"intfloat/(multilingual-)?e5-(small|base|large)(-v2)?": "query: ",
}


def _folder(source: Record) -> Path:
    return repository_folder(source["repo"], source["revision"])


def is_stored(source: Record) -> bool:
    return all(is_whole(_folder(source) / name) for name in _FILES)


def suits_int8(source: Record) -> bool:
    """Return whether the model's vectors are known to change very little in 8 bits."""
    return bool(re.fullmatch(f"{_MINI_LM}|sentence-transformers/all-mpnet-base-v2", source["repo"]))


def _lock(source: Record) -> FileLock:
    _folder(source).mkdir(parents=True, exist_ok=True)
    return FileLock(_folder(source) / ".lock")


def obtain_embedder(source: Record) -> Path:
    if not is_stored(source):
        with _lock(source):
            for name in _FILES:
                download(source["repo"], source["revision"], name, _folder(source))
    return _folder(source)


def _fetch_settings(source: Record, name: str) -> None:
    """Fetch a settings file, or record that it is absent so that it is not requested again."""
    with _lock(source):
        try:
            fetch(source["repo"], source["revision"], name, _folder(source))
        except NotOnHubError:
            with replacing(_folder(source) / name) as draft:
                draft.write_text(json.dumps(_ABSENT))


def _settings(source: Record, name: str) -> Record:
    path = _folder(source) / name
    if not is_whole(path):
        try:
            _fetch_settings(source, name)
        except BureauError as error:
            raise BureauError(f"{error}. Its `pooling` and `prefix` can be set instead") from None
    elif path.read_bytes() == b"{}" and is_reachable(source["repo"], source["revision"], name):
        # An earlier release stored this after any failed download, even a temporary failure.
        with suppress(BureauError, OSError):
            _fetch_settings(source, name)
    return dict(json.loads(path.read_bytes()))


def _pooling(source: Record) -> str:
    given = _settings(source, _POOLING)
    flags = [mode for key, on in given.items() if on and (mode := key.partition("_mode_")[2])]
    mode = str(given.get("pooling_mode") or "+".join(_MODES.get(f, f) for f in flags) or "mean")
    if mode not in _MODES.values():
        raise BureauError(f"{source['repo']} pools by {mode}, and Bureau only by mean or cls")
    return mode


def _prefix(source: Record) -> str:
    given = _settings(source, _PROMPTS)
    return str((given.get("prompts") or {}).get(given.get("default_prompt_name")) or "")


def usage(source: Record) -> Card:
    """Return the model's pooling and prefix, preferring any values in the config."""
    known = [prefix for name, prefix in _KNOWN.items() if re.fullmatch(name, source["repo"])]
    given = {"pooling": "mean", "prefix": known[0]} | source if known else source
    prefix = given["prefix"] if "prefix" in given else _prefix(source)
    return {"pooling": given.get("pooling") or _pooling(source), "prefix": prefix}


def describe(source: Record) -> Card:
    weights = obtain_embedder(source) / _FILES[-1]
    with safe_open(weights, framework="numpy") as tensors:
        names = tensors.keys()
        parameters = sum(prod(tensors.get_slice(name).get_shape()) for name in names)
    card: Card = {"path": str(weights), "sha256": model_digest(weights), "parameters": parameters}
    return card | usage(source)
