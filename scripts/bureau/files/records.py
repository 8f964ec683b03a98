"""The workflow's own JSON Lines files. Each line carries the version of its format."""

import hashlib
import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from bureau.files.errors import BureauError

FORMAT = 1

Record = dict[str, Any]


def _remove_if_abandoned(draft: Path) -> None:
    import psutil  # Late: only a killed run leaves a draft.

    with suppress(psutil.Error, ValueError):
        if psutil.Process(int(draft.name.split("-")[1])).status() != psutil.STATUS_ZOMBIE:
            return
    with suppress(OSError):
        draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mark = f".{zlib.crc32(os.fsencode(path.name)):08x}"
    for earlier in path.parent.glob(f"{mark}-*-*.part"):
        _remove_if_abandoned(earlier)
    draft = path.with_name(f"{mark}-{os.getpid()}-{uuid.uuid4().hex}.part")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        error.filename = str(path) if error.filename in (None, str(draft)) else error.filename
        raise
    finally:
        draft.unlink(missing_ok=True)


def copy_whole(source: Path, path: Path) -> None:
    with replacing(path) as draft:
        shutil.copyfile(source, draft)


def write_records(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        for record in records:
            file.write(json.dumps({**record, "format": FORMAT}, ensure_ascii=False) + "\n")


def read_records(*paths: Path) -> list[Any]:
    """The caller knows which type of record the files hold."""
    records = []
    for path in paths:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    record = json.loads(line)
                    version = record.pop("format")
                except (ValueError, KeyError, AttributeError, TypeError, RecursionError):
                    raise BureauError(
                        f"{path}, line {number}: damaged; delete the file and run again"
                    ) from None
                if version != FORMAT:
                    raise BureauError(
                        f"{path}, line {number}: format {version} needs a newer Bureau"
                    )
                records.append(record)
    return records


def read_record(path: Path) -> Any:
    records = read_records(path)
    if len(records) != 1:
        raise BureauError(f"{path}: damaged; delete the file and run again")
    return records[0]


def read_gold(path: Path) -> Record:
    return {record["id"]: record["gold"] for record in read_records(path)}


def read_tasks_by_id(shards: list[Path]) -> dict[str, Any]:
    return {task["id"]: task for task in read_records(*shards)}


def digest(value: object) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> list[int]:
    """Changes when the file does, and costs nothing to take on a large one."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
