"""A GGUF model may be split into files named NAME-00001-of-00003.gguf and so on."""

import re
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.records import digest, file_digest, file_stamp

_PART = re.compile(r"(.*)-(\d{5})-of-(\d{5})\.gguf")


def parts_of(path: Path) -> list[Path]:
    """All files of the model that begins with this one."""
    if not (part := _PART.fullmatch(path.name)):
        return [path]
    stem, number, count = part.groups()
    names = [f"{stem}-{each:05}-of-{count}.gguf" for each in range(1, int(count) + 1)]
    if int(number) != 1 or not names:
        raise BureauError(f"{path.name} is not the first part of its model; name that one")
    return list(map(path.with_name, names))


def model_digest(path: Path) -> str:
    """The SHA-256 of a model in one file, or a digest of those of its parts."""
    digests = list(map(file_digest, parts_of(path)))
    return digest(digests) if digests[1:] else digests[0]


def model_stamp(path: Path) -> list[int]:
    return [number for part in parts_of(path) for number in file_stamp(part)]
