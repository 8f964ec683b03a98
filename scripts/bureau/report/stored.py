"""A folder of results, whose receipts distinguish the last run's files from older ones."""

import re
from collections.abc import Iterable
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.receipts import RUNS, Receipt, read_receipts
from bureau.files.records import Record, read_record
from bureau.jobs.discovery.spec import MADE
from bureau.jobs.names import SUMMARY
from bureau.models.recording import RECORDED

# One table for each workflow rule that makes tables.
TABLES = (
    "table3.csv",
    "table3_pairs.csv",
    "frontier.csv",
    "table2.csv",
    "sections.csv",
    "sections_sentences.csv",
    "sections_sweep.csv",
    "mbpp.csv",
    "compare.csv",
    "speed.csv",
    "hosts.csv",
)


def _has_results(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (SUMMARY, MADE, *TABLES))


def results_folders(named: str | None) -> list[Path]:
    """Return the results folder for a name, or those in the current directory if it is None.

    The name may be a results folder, a job's work folder or a job's output file.
    """
    if named is None:
        here = [Path("results"), *sorted(Path().glob("*.bureau/results"))]
        replay = [Path("results", RECORDED)]
        if found := list(filter(_has_results, here)) or list(filter(_has_results, replay)):
            return found
        raise BureauError("no finished results are here; name their folder, or a job's output")
    path = Path(named).expanduser()
    for folder in filter(_has_results, (path, path / "results", Path(f"{path}.bureau/results"))):
        return [folder]
    cause = "has no finished table or job" if path.exists() else "no such file or folder"
    raise BureauError(f"{path}: {cause}")


def _naturally(path: Path) -> list[str]:
    return [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


class Stored:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.makers = {name: each for each in read_receipts(folder) for name in each.outputs}

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def is_job(self) -> bool:
        return self.has(SUMMARY)

    def sources(self, output: str, argument: str, *patterns: str) -> list[Path]:
        """Return the files that `output` was made from, or all that match if it has no receipt."""
        if receipt := self.makers.get(output):
            return [self.folder / name for name in receipt.names(argument)]
        return [path for p in patterns for path in sorted(self.folder.glob(p), key=_naturally)]

    def behind(self, names: Iterable[str]) -> list[Receipt]:
        """Return the receipts of these files and of everything upstream, in dependency order."""
        found: dict[int, Receipt] = {}
        seen: set[int] = set()

        def visit(name: str) -> None:
            if (receipt := self.makers.get(name)) and id(receipt) not in seen:
                seen.add(id(receipt))
                for source in receipt.inputs:
                    visit(source)
                found[id(receipt)] = receipt

        for name in names:
            visit(name)
        return list(found.values())

    def outcomes(self) -> list[str]:
        """Return the names of the final results present: tables, a job summary or a proposal."""
        return list(filter(self.has, (SUMMARY, MADE, *TABLES)))

    def runs(self) -> list[Record]:
        return list(map(read_record, sorted((self.folder / RUNS).glob("*.json"))))
