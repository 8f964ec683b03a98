"""The reply cache, which is stored as append-only segment files.

Each segment has one writer, so no lock is needed, even on a network file system. The tests cover
concurrent writers on a local disk only.

A line is `KEY CRC32 JSON`. A truncated or damaged line is skipped, and its request is computed
again. The key is a SHA-256 of the engine's identity and the request. It leaves out the task's id,
the model's name, threads and batch sizes, so that policies and jobs share their replies.
"""

import fcntl
import json
import os
import time
import uuid
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bureau.files.modes import PRIVATE, open_private, restrict
from bureau.files.records import Record, digest
from bureau.models.request import Reply

FORMAT = 1
KEY_LENGTH = 64
_CHECKSUM_LENGTH = 8
NAME = "name"  # This file holds the model's name, which `bureau cache` shows.


def _checksum(key: bytes, payload: bytes) -> bytes:
    return b"%08x" % zlib.crc32(key + payload)


def _payload(line: bytes) -> bytes:
    return line[KEY_LENGTH + _CHECKSUM_LENGTH + 2 :].rstrip(b"\n")


def is_sound(line: bytes) -> bool:
    checksum = line[KEY_LENGTH + 1 :][:_CHECKSUM_LENGTH]
    return bool(_payload(line)) and checksum == _checksum(line[:KEY_LENGTH], _payload(line))


class ReplyCache:
    """The cached replies for one `identity`: the weights, the build and the settings."""

    def __init__(self, root: Path, identity: Record, name: str = "") -> None:
        self._name = name
        self._identity = digest(identity)
        self._folder = root / f"v{FORMAT}" / self._identity[:16]
        self._segment: BinaryIO | None = None

    def key(self, request: Record) -> str:
        return digest([self._identity, request])

    def exists(self) -> bool:
        return self._folder.is_dir()

    def find(self, keys: Collection[str]) -> dict[str, Reply]:
        """Return the cached replies for these keys, preferring the oldest of any duplicates."""
        wanted = {key.encode() for key in keys}
        found = {}
        for segment in sorted(self._folder.glob("*.segment")):
            if not wanted:
                break
            missing = len(wanted)
            with suppress(FileNotFoundError), segment.open("rb") as lines:  # It may be pruned.
                for line in lines:
                    if (key := line[:KEY_LENGTH]) in wanted and is_sound(line):
                        found[key.decode()] = json.loads(_payload(line))
                        wanted.remove(key)
            if len(wanted) < missing:
                with suppress(OSError):
                    os.utime(segment)  # Pruning deletes the least recently used first.
        return found

    def save(self, replies: dict[str, Reply]) -> None:
        if not replies:
            return
        if self._segment is None:
            # Replies quote users' texts, and the cache serves every job of one user.
            for folder in (self._folder.parents[1], self._folder.parent, self._folder):
                folder.mkdir(PRIVATE, parents=True, exist_ok=True)
            restrict(self._folder.parent, PRIVATE)
            name = f"{time.time_ns():020}-{uuid.uuid4().hex}.segment"
            self._segment = open_private(self._folder / name)
            # Only `bureau cache` needs the name and the lock, and some file systems lack locks.
            with suppress(OSError):
                (self._folder / NAME).touch(0o600)
                (self._folder / NAME).write_text(self._name, encoding="utf-8")
                fcntl.flock(self._segment, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            for key, reply in replies.items():
                payload = json.dumps(reply).encode()
                self._segment.write(
                    b"%s %s %s\n" % (key.encode(), _checksum(key.encode(), payload), payload)
                )
            self._segment.flush()
            os.fsync(self._segment.fileno())
        except OSError as error:
            error.filename = self._segment.name
            raise

    def close(self) -> None:
        if self._segment:
            with suppress(OSError):  # `save` has already reported the error, with the file's name.
                self._segment.close()
