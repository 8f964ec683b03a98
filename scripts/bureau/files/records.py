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
# The encoders are reused, because `json.dumps` would create one for each call.
_ENCODER, _SORTING_ENCODER = json.JSONEncoder(ensure_ascii=False), json.JSONEncoder(sort_keys=True)
_BYTES_A_BATCH = 1 << 20


def _remove_if_abandoned(draft: Path) -> None:
    import psutil  # Imported here, because only a killed run leaves a temporary file.

    with suppress(psutil.Error, ValueError):
        if psutil.Process(int(draft.name.split("-")[1])).status() != psutil.STATUS_ZOMBIE:
            return
    with suppress(OSError):
        draft.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which atomically replaces `path` and keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mark = f".{zlib.crc32(os.fsencode(path.name)):08x}"
    for earlier in path.parent.glob(f"{mark}-*-*.part"):
        _remove_if_abandoned(earlier)
    draft = path.with_name(f"{mark}-{os.getpid()}-{uuid.uuid4().hex}.part")
    try:
        if is_rewritten := path.is_file():
            draft.touch(0o600)  # Until it is whole, it must be no more readable than the old file.
        yield draft
        if is_rewritten:
            with suppress(FileNotFoundError, PermissionError):  # Some file systems have no modes.
                shutil.copymode(path, draft)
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
            file.write(_ENCODER.encode({**record, "format": FORMAT}) + "\n")


def _parsed(path: Path, first: int, lines: list[bytes]) -> list[Any]:
    """Parse a batch of lines in one call, so that the records share their keys in memory."""
    try:
        records = json.loads(b"[%s]" % b",".join(lines))
        versions = [record.pop("format") for record, _ in zip(records, lines, strict=True)]
    except (ValueError, KeyError, AttributeError, TypeError, RecursionError):
        if len(lines) > 1:
            return [r for n, line in enumerate(lines, first) for r in _parsed(path, n, [line])]
        raise BureauError(f"{path}, line {first}: damaged; delete the file and run again") from None
    for number, version in enumerate(versions, first):
        if version != FORMAT:
            raise BureauError(f"{path}, line {number}: format {version} needs a newer Bureau")
    return list(records)


def stream_records(*paths: Path) -> Iterator[Any]:
    """Yield the records of these files. The caller knows which type they have."""
    for path in paths:
        with path.open("rb") as file:
            first = 1
            while lines := file.readlines(_BYTES_A_BATCH):
                yield from _parsed(path, first, lines)
                first += len(lines)


def read_records(*paths: Path) -> list[Any]:
    return list(stream_records(*paths))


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
    """Return the SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(_SORTING_ENCODER.encode(value).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_stamp(path: Path) -> list[int]:
    """Return a file's size and timestamps, as a cheap way to notice that it has changed."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
