"""The label store's file, which has one event on each line and is only appended to.

docs/formats.md lists the events.
"""

import fcntl
import json
import os
from pathlib import Path

from bureau.files.errors import BureauError, naming
from bureau.files.records import Record, digest
from bureau.migrations import upgraded_ledger

FORMAT = 2
_EVENTS = (
    *("label", "withdraw", "file", "batch", "population", "documents"),
    *("audit", "outcome", "relabel", "describe"),
)


def _whole(content: bytes) -> bytes:
    """Return the content without a last line that a crash cut short.

    A last line that only lacks its line break is kept, since an editor may have dropped that.
    """
    start = content.rfind(b"\n") + 1
    try:
        json.loads(content[start:])
    except (ValueError, RecursionError):
        return content[:start]
    return content + b"\n"


def read_events(path: Path) -> list[Record]:
    events, content = [], _whole(path.read_bytes()) if path.exists() else b""
    for number, line in enumerate(content.split(b"\n")[:-1], 1):
        try:
            if (version := (event := json.loads(line))["format"]) > FORMAT:
                raise BureauError(f"{path}, line {number}: format {version} needs a newer Bureau")
            if version == FORMAT and event["event"] not in _EVENTS:
                raise ValueError
        except (ValueError, KeyError, TypeError, RecursionError):
            raise BureauError(f"{path}, line {number}: damaged; fix or delete that line") from None
        events.append(event)
    return [{k: v for k, v in x.items() if k != "format"} for x in upgraded_ledger(events)]


def append_events(path: Path, events: list[Record]) -> None:
    """Append the events, and return once they are on the disk."""
    lines = "".join(json.dumps(each | {"format": FORMAT}) + "\n" for each in events)
    path.parent.mkdir(parents=True, exist_ok=True)
    with naming(path), path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n":
            if (whole := len(_whole(path.read_bytes()))) < size:
                file.truncate(whole)
            else:
                lines = f"\n{lines}"
        file.write(lines.encode())
        file.flush()
        os.fsync(file.fileno())


def ledger_digest(path: Path) -> str:
    """Return a digest of the events that make a finished run out of date.

    Events that a run appended follow from its own inputs, and handing out rows changes nothing.
    """
    events = (each for each in read_events(path) if not each.get("by_run"))
    return digest([each for each in events if each["event"] not in ("batch", "file")])
