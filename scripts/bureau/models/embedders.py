"""An embedder's files, in the per-user folder of models."""

from pathlib import Path

from filelock import FileLock

from bureau.files.folders import repository_folder
from bureau.files.records import Record
from bureau.models.hub import download

_FILES = ("config.json", "tokenizer.json", "model.safetensors")


def obtain_embedder(source: Record) -> Path:
    repo, revision = source["repo"], source["revision"]
    folder = repository_folder(repo, revision)
    if not all((folder / name).exists() for name in _FILES):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            for name in _FILES:
                download(repo, revision, name, folder)
    return folder
