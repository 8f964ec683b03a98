"""A job file: the job, and any other settings, with absolute paths that follow a moved folder."""

import os
from pathlib import Path
from typing import cast

import yaml

from bureau.files.errors import BureauError
from bureau.files.records import Record, replacing
from bureau.files.text import read_yaml
from bureau.jobs.names import LEDGER, RESULTS
from bureau.jobs.spec import FORMAT, WORK_SUFFIX
from bureau.workflow.settings import merge

NAME, RUN_FILE = "job.yaml", ".run.yaml"
_READ_KEYS = ("input", "sample", "examples", "corrections", "proposal")


def _moved(path: Path, old: Path, new: Path) -> Path:
    """Return where a file is if it kept its place beside a work folder that has been moved."""
    return Path(os.path.normpath(new / os.path.relpath(path, old)))


def _new_output(output: Path, old: Path, new: Path, is_input_moved: bool) -> Path:
    if old.name != new.name and old == Path(f"{output}{WORK_SUFFIX}"):
        renamed = new.with_name(new.name.removesuffix(WORK_SUFFIX))
        if renamed != new and renamed.suffix:
            return renamed
    moved = _moved(output, old, new)
    is_beside = output.is_relative_to(old.parent)
    if moved != output and (is_beside or is_input_moved or moved.exists()):
        return moved
    if old.exists():
        raise BureauError(
            f"{new / NAME}: this is a copy of {old}, and would write over its output; "
            "change `output` and `work` in it"
        )
    return output


def _moved_summary(summary: Path, old: Path, new: Path) -> Path:
    """Return the summary's new path, making sure that a copy does not overwrite the original's."""
    moved = _moved(summary, old, new)
    if moved == summary and old.exists():
        raise BureauError(
            f"{new / NAME}: this is a copy of {old}; change `summary` and `work` in it"
        )
    return moved


def relocated(config: Record, path: Path) -> Record:
    """Return the config with its paths moved, if `path` is the job file of a moved work folder.

    An input that was not moved along is read from its old place. Nothing is written there.
    """
    job, new = config.get("job"), path.absolute().parent
    is_work_folder = any((new / name).exists() for name in (RUN_FILE, LEDGER, f"{RESULTS}/job"))
    if path.name != NAME or not is_work_folder or not isinstance(job, dict):
        return config
    stored = cast(Record, read_yaml(path)).get("job") or {}
    old = Path(str(stored.get("work")))
    if not old.is_absolute() or job.get("work") != str(old) or old.resolve() == new.resolve():
        return config

    def source(name: object) -> object:
        if isinstance(name, list):
            return list(map(source, name))
        moved = _moved(Path(str(name)), old, new)
        return str(moved) if name and Path(str(name)).is_absolute() and moved.exists() else name

    changes = {key: source(job[key]) for key in _READ_KEYS if key in job} | {"work": str(new)}
    if Path(str(job.get("output"))).is_absolute() and job["output"] == stored.get("output"):
        is_input_moved = changes.get("input") != job.get("input")
        changes["output"] = str(_new_output(Path(job["output"]), old, new, is_input_moved))
    if Path(str(job.get("summary"))).is_absolute():
        changes["summary"] = str(_moved_summary(Path(job["summary"]), old, new))
    folders = {
        key: source(config[key]) for key in ("policy_folder", "prompt_folder") if key in config
    }
    return config | folders | {"job": job | changes}


def write_job_file(path: Path, config: Record) -> None:
    """Write a job file with absolute paths. `config` must already be validated."""
    config = merge({"job": {"format": FORMAT}}, config)  # A discovery's `job` is null.

    def absolute(name: object) -> str:
        return str(Path(str(name)).expanduser().absolute())

    config |= {
        key: absolute(config[key]) for key in ("policy_folder", "prompt_folder") if config.get(key)
    }
    for source in config.get("models", {}).values():
        if "path" in source:
            source["path"] = absolute(source["path"])
    with replacing(path) as draft:
        text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True, width=1000)
        draft.write_text(text, encoding="utf-8")
