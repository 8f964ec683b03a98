"""The per-user folders that all runs share."""

import os
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_cache_path


def models_folder() -> Path:
    return _folder("BUREAU_MODELS", "models")


def repository_folder(repo: str, revision: str) -> Path:
    return models_folder() / repo.replace("/", "--") / quote(revision, safe="")


def cache_folder() -> Path:
    return _folder("BUREAU_CACHE", "replies")


def size_of(path: Path) -> int:
    """Return the size of a file or folder in bytes, or 0 if it does not exist."""
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(each.stat().st_size for each in files if each.is_file())


def _folder(variable: str, name: str) -> Path:
    chosen = os.environ.get(variable)
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("bureau") / name
