"""A job file: the job, and any other settings, with every path made absolute."""

from pathlib import Path

import yaml

from bureau.files.records import Record, replacing
from bureau.jobs.job import FORMAT
from bureau.workflow.settings import merge

NAME = "job.yaml"


def write_job_file(path: Path, config: Record) -> None:
    """`config` has passed the schema."""
    config = merge({"job": {"format": FORMAT}}, config)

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
