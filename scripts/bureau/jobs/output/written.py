"""What a job has written, so that the user's edits to an output can be told from it, and kept."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from bureau.files.records import (
    Record,
    copy_whole,
    file_digest,
    read_record,
    write_records,
)
from bureau.jobs.names import WRITTEN
from bureau.migrations import earlier_written

_KEPT = ("answer", "status", "confidence")


@dataclass
class Written:
    """The outputs of all runs in one work folder."""

    digests: list[str] = field(default_factory=list)  # Of the outputs.
    # By the task's id, the latest last.
    answers: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list))

    def add(self, verdicts: Iterable[Mapping[str, Any]]) -> None:
        for verdict in verdicts:
            if verdict["id"]:
                new = {key: verdict[key] for key in _KEPT}
                earlier = self.answers.get(verdict["id"], [])
                self.answers[verdict["id"]] = [*(each for each in earlier if each != new), new]

    def save(self, work: Path) -> None:
        write_records(work / WRITTEN, [vars(self)])


def read_written(work: Path) -> Written:
    path = work / WRITTEN
    return Written(**(read_record(path) if path.exists() else earlier_written(work)))


def keep_if_edited(output: Path, ours: list[str]) -> Path | None:
    """Copy an output that has none of our digests to a free name beside it."""
    if not output.is_file() or (found := file_digest(output)) in ours:
        return None
    marks = (f".edited-{number}" if number > 1 else ".edited" for number in count(1))
    names = (output.with_name(f"{output.stem}{mark}{output.suffix}") for mark in marks)
    kept = next(p for p in names if not p.exists() or (p.is_file() and file_digest(p) == found))
    copy_whole(output, kept)
    shutil.copymode(output, kept)
    return kept
