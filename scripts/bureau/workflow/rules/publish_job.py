"""Put a job's output in its place, for the rules of a user's workflow that read it."""

from pathlib import Path

from bureau.files.receipts import UsersFiles
from bureau.files.records import copy_whole, file_digest


def run(copy: Path, output: str) -> UsersFiles:
    path = Path(output).absolute()
    copy_whole(copy, path)
    return UsersFiles({}, {str(path): file_digest(path)})
