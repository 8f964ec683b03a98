"""A job's receipt: its rule and arguments, and the SHA-256 of each file that it read and wrote.

A path is kept relative to the results folder if it is inside, so that the folder can be moved.
"""

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bureau.files.errors import BureauError
from bureau.files.records import Record, file_digest, read_record, write_records

RECEIPTS, RUNS = "provenance/jobs", "provenance/runs"
# The memory benchmark's layers are larger, and are generated from a seed.
_MOST_HASHED_BYTES = 1 << 30

Digests = dict[str, str | None]


@dataclass(frozen=True)
class UsersFiles:
    """The files that a job read and wrote besides those named in its arguments."""

    read: Digests
    written: Digests = field(default_factory=dict)


@dataclass(frozen=True)
class Receipt:
    rule: str
    arguments: Record
    inputs: Digests
    outputs: Digests
    code: str
    finished: str

    def names(self, argument: str) -> list[str]:
        value = self.arguments[argument]
        return value if isinstance(value, list) else [value]


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def name_in(folder: Path, path: Path) -> str:
    folder, path = folder.absolute(), path.absolute()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def paths_in(arguments: Record) -> list[Path]:
    values = [each for v in arguments.values() for each in (v if isinstance(v, list) else [v])]
    return [each for each in values if isinstance(each, Path)]


def digests(folder: Path, paths: list[Path]) -> Digests:
    return {
        name_in(folder, p): file_digest(p) if p.stat().st_size <= _MOST_HASHED_BYTES else None
        for p in paths
    }


def is_intact(folder: Path, receipt: Receipt) -> bool:
    """Return whether the job's inputs still exist and its outputs are unchanged."""
    written = {folder / name: each for name, each in receipt.outputs.items()}
    exist = all((folder / name).exists() for name in receipt.inputs)
    return exist and all(p.is_file() and file_digest(p) == each for p, each in written.items())


def portable(folder: Path, value: Any) -> Any:
    if isinstance(value, list):
        return [portable(folder, each) for each in value]
    return name_in(folder, value) if isinstance(value, Path) else value


def write_receipt(folder: Path, log: Path, receipt: Receipt, is_last: bool = True) -> None:
    """Write a stage's receipt, named like the job's log with the stage in place of the rule."""
    _, *wildcards = Path(name_in(folder / "logs", log)).with_suffix(".json").parts
    # Several rules may end in the same stage, so with no wildcards the log tells them apart.
    alone = f"{log.stem if is_last else receipt.rule}.json"
    name = Path(receipt.rule, *wildcards) if wildcards else alone
    write_records(folder / RECEIPTS / name, [asdict(receipt)])


def _read_receipt(path: Path) -> Receipt:
    try:
        return Receipt(**read_record(path))
    except TypeError:
        raise BureauError(f"{path}: damaged; delete the file and run again") from None


def receipt_of(folder: Path, rule: str) -> Receipt | None:
    """Return the receipt of a rule that has only one job, or None if it has not run."""
    path = folder / RECEIPTS / f"{rule}.json"
    return _read_receipt(path) if path.is_file() else None


def read_receipts(folder: Path) -> list[Receipt]:
    """Return all the receipts in a results folder, oldest first."""
    receipts = map(_read_receipt, sorted((folder / RECEIPTS).rglob("*.json")))
    return sorted(receipts, key=lambda receipt: receipt.finished)
