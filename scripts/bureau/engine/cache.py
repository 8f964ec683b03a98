"""The reply cache: append-only segments, one writer each, so it needs no lock.

A line is `KEY CRC32 JSON`. One that is cut short or damaged is passed over, and its request
is computed again.
"""

import json
import os
import time
import uuid
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

from bureau.files.records import Record, digest

FORMAT = 1
KEY_LENGTH = 64


def _checksum(key: bytes, payload: bytes) -> bytes:
    return b"%08x" % zlib.crc32(key + payload)


class ReplyCache:
    """The replies of one `identity`: the weights, the build and all else but the request."""

    def __init__(self, root: Path, identity: Record) -> None:
        self._identity = digest(identity)
        self._folder = root / f"v{FORMAT}" / self._identity[:16]
        self._segment: BinaryIO | None = None

    def key(self, request: Record) -> str:
        return digest([self._identity, request])

    def exists(self) -> bool:
        return self._folder.is_dir()

    def find(self, keys: Collection[str]) -> dict[str, Record]:
        """Where two jobs saved the same key, the older segment's reply is always the one given."""
        wanted = {key.encode() for key in keys}
        found = {}
        for segment in sorted(self._folder.glob("*.segment")):
            if not wanted:
                break
            with segment.open("rb") as lines:
                for line in lines:
                    if (key := line[:KEY_LENGTH]) not in wanted:
                        continue
                    checksum, _, payload = line[KEY_LENGTH + 1 :].rstrip(b"\n").partition(b" ")
                    if checksum == _checksum(key, payload):
                        found[key.decode()] = json.loads(payload)
                        wanted.remove(key)
        return found

    def save(self, key: str, reply: Record) -> None:
        self.save_all({key: reply})

    def save_all(self, replies: dict[str, Record]) -> None:
        if self._segment is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            name = f"{time.time_ns():020}-{uuid.uuid4().hex}.segment"
            self._segment = (self._folder / name).open("xb")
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
            self._segment.close()
