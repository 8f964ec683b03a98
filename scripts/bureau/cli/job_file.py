"""Building a job's configuration from its flags and its --config files (overlays)."""

import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.files.shipped import CONFIG
from bureau.files.text import read_yaml
from bureau.workflow.settings import merge


def overlay_path(name: str) -> Path:
    """Return the path of a config file, which may be a built-in one such as `tiny`."""
    ours = CONFIG / f"{Path(name).stem}.yaml"
    is_ours = Path(name).parent.name in ("", "config") and not Path(name).is_file()
    return ours if is_ours and ours.is_file() else Path(name).expanduser()


def read_overlay(path: Path) -> Record:
    content = read_yaml(path)
    if not isinstance(content, dict):
        raise BureauError(f"{path}: must be a mapping of keys to settings")
    return content


def read_overlays(names: Sequence[str]) -> tuple[Record, list[Path]]:
    paths = list(map(overlay_path, names))
    return reduce(merge, map(read_overlay, paths), {}), paths


def _gguf(name: str) -> tuple[str, Record]:
    """Return a model name and source for a local GGUF file or a hub's OWNER/REPOSITORY/FILE."""
    path, parts = Path(name).expanduser(), name.split("/", 2)
    on_hub = len(parts) == 3 and parts[0][:1].isalnum() and not Path(parts[0]).exists()
    source = {"repo": "/".join(parts[:2]), "file": parts[2]} if on_hub else {"path": str(path)}
    return re.sub(r"[^a-z0-9.]+", "-", path.stem.lower()).strip("-.")[:100] or "model", source


def compose(job: Record, overlays: Sequence[str], key: str = "job") -> tuple[Record, list[Path]]:
    """Merge the overlays, apply `job` on top under `key`, and return the config and their paths."""
    config, paths = read_overlays(overlays)
    job = {name: value for name, value in job.items() if value not in (None, "", [], {})}
    layers = [config, {key: job}]
    if names := job.get("models"):
        names = [names] if isinstance(names, str) else names
        files = {name: _gguf(name) for name in names if str(name).lower().endswith(".gguf")}
        if len(dict(files.values())) < len(files):
            raise BureauError("two GGUF files have one name; name them under `models` in --config")
        job["models"] = [files[name][0] if name in files else name for name in names]
        layers += [{"models": dict(files.values())}] * bool(files)
    return reduce(merge, layers), paths
