"""A record of what a job has written, used to detect and preserve the user's edits."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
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
from bureau.jobs.names import WRITTEN, table_file
from bureau.migrations import earlier_written

_KEPT = ("answer", "status", "confidence")


@dataclass
class Written:
    """The outputs of all runs in one work folder."""

    digests: list[str] = field(default_factory=list)  # The hashes of the output files.
    # The answers written for each task id, oldest first.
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


def keep_if_edited(output: Path, ours: list[str], tables: Collection[str] = ()) -> Path | None:
    """Back up an output and its table files if any was edited, and return the backup's path."""

    def files(main: Path) -> list[Path]:
        return [main, *(table_file(main, table) for table in tables)]

    found = {n: file_digest(path) for n, path in enumerate(files(output)) if path.is_file()}
    if {*found.values()} <= {*ours}:
        return None

    def is_free(main: Path) -> bool:
        paths = enumerate(files(main))
        return all(
            not p.exists() or (p.is_file() and file_digest(p) == found.get(n)) for n, p in paths
        )

    marks = (f".edited-{number}" if number > 1 else ".edited" for number in count(1))
    kept = next(
        filter(is_free, (output.with_name(f"{output.stem}{x}{output.suffix}") for x in marks))
    )
    for number in found:
        copy_whole(files(output)[number], files(kept)[number])
        shutil.copymode(files(output)[number], files(kept)[number])
    return kept
