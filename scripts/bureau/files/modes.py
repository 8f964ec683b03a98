"""File permissions, so that files made from a user's texts are as private as those texts."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PRIVATE = 0o700
_GROUP, _OTHERS = 0o070, 0o007


def denied_by(mode: int) -> int:
    """Return the umask that shuts out those who cannot read a file or a folder of this mode."""
    return (0 if mode & stat.S_IRGRP else _GROUP) | (0 if mode & stat.S_IROTH else _OTHERS)


def allowed_mode(sources: Iterable[Path], made: Path) -> int:
    """Return the widest mode for the file `made`, which holds texts from these sources."""
    mode, shared = 0o777, made.resolve().parents
    # A new file gets its folder's group if that is set-group-ID, and otherwise the user's own.
    parent = next(each for each in shared if each.exists()).stat()
    group = parent.st_gid if parent.st_mode & stat.S_ISGID else os.getegid()
    for source in map(Path.resolve, filter(Path.exists, sources)):
        files = [(each, 4) for each in (source, *source.rglob("*")) if each.exists()]
        # A parent folder can also hide a source, unless the new file is inside it too.
        for path, right in files + [(each, 1) for each in source.parents if each not in shared]:
            status = path.stat()
            if not status.st_mode & right:
                is_ours = status.st_gid == group and status.st_mode & right << 3
                mode &= ~_OTHERS if is_ours else PRIVATE
    return mode


def restrict(path: Path, mode: int) -> None:
    """Remove from a file the permissions that `mode` lacks, if the user is allowed to."""
    with suppress(OSError):
        if (own := stat.S_IMODE(path.lstat().st_mode)) & ~mode & 0o777 and not path.is_symlink():
            path.chmod(own & (mode | ~0o777))


def mask_like(folder: Path) -> None:
    """Make every later file of this process no more readable than the folder is."""
    if folder.exists():
        os.umask(os.umask(_GROUP | _OTHERS) | denied_by(folder.stat().st_mode))


@contextmanager
def masking(denied: int) -> Iterator[None]:
    """Deny these permissions to files that this process or a child creates inside the block."""
    before = os.umask(_GROUP | _OTHERS)
    os.umask(before | denied)
    try:
        yield
    finally:
        os.umask(before)


def open_private(path: Path) -> BinaryIO:
    path.touch(0o600, exist_ok=False)
    return path.open("wb")
