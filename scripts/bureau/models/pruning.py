"""What the reply cache holds, and which of its segments to delete."""

import fcntl
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bureau.models.cache import FORMAT, NAME


@dataclass(frozen=True)
class Segment:
    path: Path
    size: int
    used: float  # When a run last wrote it, or took a reply from it.

    def model(self) -> str:
        with suppress(OSError):
            if name := (self.path.parent / NAME).read_text(errors="replace").strip():
                return name
        return f"unnamed ({self.path.parent.name})"

    def replies(self) -> int:
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            return sum(piece.count(b"\n") for piece in iter(lambda: file.read(1 << 20), b""))
        return 0


def segments(root: Path) -> list[Segment]:
    """Return the cache's segments, the least recently used first."""
    found = []
    for path in root.glob(f"v{FORMAT}/*/*.segment"):
        with suppress(FileNotFoundError):
            status = path.stat()
            found.append(Segment(path, status.st_size, status.st_mtime))
    return sorted(found, key=lambda segment: (segment.used, segment.path))


def surplus(held: list[Segment], unused_since: float, most_bytes: float) -> list[Segment]:
    size, chosen = sum(segment.size for segment in held), []
    for segment in held:
        if segment.used < unused_since or size > most_bytes:
            chosen.append(segment)
            size -= segment.size
    return chosen


def _is_being_written(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def idle(chosen: Iterable[Segment]) -> list[Segment]:
    return [segment for segment in chosen if not _is_being_written(segment.path)]
