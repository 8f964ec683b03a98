"""A model's files and their digest. A GGUF may be split into NAME-00001-of-00003.gguf and so on."""

import re
from contextlib import suppress
from datetime import date
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.folders import models_folder
from bureau.files.records import digest, file_digest, file_stamp, read_record, write_records

_PART = re.compile(r"(.*)-(\d{5})-of-(\d{5})\.gguf")
_LEAST_REMEMBERED_BYTES = 1 << 26


def parts_of(path: Path) -> list[Path]:
    """Return all the files of a model, given its first file."""
    if not (part := _PART.fullmatch(path.name)):
        return [path]
    stem, number, count = part.groups()
    names = [f"{stem}-{each:05}-of-{count}.gguf" for each in range(1, int(count) + 1)]
    if int(number) != 1 or not names:
        raise BureauError(f"{path.name} is not the first part of its model; name that one")
    return list(map(path.with_name, names))


def _part_digest(path: Path) -> str:
    """Return a file's SHA-256. For a large, unchanged file it is computed at most once a day."""
    if path.stat().st_size < _LEAST_REMEMBERED_BYTES:
        return file_digest(path)
    note = models_folder() / "checksums" / digest(str(path.resolve()))
    state = [*file_stamp(path), date.today().isoformat()]
    with suppress(BureauError, OSError):
        if (known := read_record(note))["state"] == state:
            return str(known["sha256"])
    found = file_digest(path)
    with suppress(OSError):  # The folder of models may be read-only.
        write_records(note, [{"state": state, "sha256": found}])
    return found


def model_digest(path: Path) -> str:
    """Return the SHA-256 of a single-file model, or a combined digest of a split model's parts."""
    digests = list(map(_part_digest, parts_of(path)))
    return digest(digests) if digests[1:] else digests[0]


def model_stamp(path: Path) -> list[int]:
    return [number for part in parts_of(path) for number in file_stamp(part)]
