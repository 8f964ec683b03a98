"""An embedder's files, in the per-user folder of models."""

from math import prod
from pathlib import Path

from filelock import FileLock
from safetensors import safe_open

from bureau.files.folders import repository_folder
from bureau.files.records import Record, file_digest
from bureau.models.hub import download, is_whole
from bureau.models.request import Card

_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def obtain_embedder(source: Record) -> Path:
    repo, revision = source["repo"], source["revision"]
    folder = repository_folder(repo, revision)
    if not all(is_whole(folder / name) for name in _FILES):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for name in _FILES:
                download(repo, revision, name, folder)
    return folder


def describe(source: Record) -> Card:
    weights = obtain_embedder(source) / _FILES[-1]
    with safe_open(weights, framework="numpy") as tensors:
        names = tensors.keys()
        parameters = sum(prod(tensors.get_slice(name).get_shape()) for name in names)
    return {"path": str(weights), "sha256": file_digest(weights), "parameters": parameters}
