"""Build llama-server and llama-bench unless they are given, and record their folder."""

from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.records import Record, write_records
from bureau.studies.speed.peers import PROGRAMS, obtain_peers


def run(settings: Record, peers: Path) -> None:
    given = settings["peers"]
    folder = Path(given).expanduser().absolute() if given else obtain_peers()
    for name in PROGRAMS:
        if not (folder / name).is_file():
            raise BureauError(f"speed.peers: {folder} has no {name}")
    write_records(peers, [{"folder": str(folder)}])
