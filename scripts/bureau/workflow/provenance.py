"""The record of one run: its config, the hashes of its inputs and weights, versions, hardware."""

import os
import platform
import sys
from collections.abc import Collection
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from bureau.files.receipts import RUNS, now
from bureau.files.records import Record, read_records, write_records
from bureau.jobs.names import EMBEDDER_CARD
from bureau.models import machine
from bureau.workflow.plan import Plan

_PACKAGES = ("bureau", "llama-cpp-python", "snakemake", "numpy", "scipy", "scikit-learn")


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:  # A checkout runs without being installed.
        return None


class Provenance:
    def __init__(self, plan: Plan, code: str) -> None:
        self._plan, self._code = plan, code
        self._record: Record = {}

    def _path(self) -> Path:
        name = f"{self._record['started'].replace(':', '')}-{os.getpid()}.json"
        return Path(self._plan.results, RUNS, name)

    def _write(self, **changes: object) -> None:
        self._record |= changes
        write_records(self._path(), [self._record])

    def discard(self) -> None:
        """Delete the record, for a module that turned out to have nothing to do."""
        self._path().unlink(missing_ok=True)

    def begin(self, awaited: Collection[Path] = ()) -> None:
        """Record the run's start. Inputs `awaited` from a user's rules are recorded at the end."""
        inputs = self._plan.input_digests()
        self._write(
            started=now(),
            outcome="unfinished",
            command=sys.argv[1:],
            config=self._plan.settings,
            inputs={
                name: each for name, each in inputs.items() if Path(name).absolute() not in awaited
            },
            weights={},
            code=self._code,
            versions={"python": platform.python_version()} | {p: _version(p) for p in _PACKAGES},
            hardware={
                "processor": machine.processor(),
                "cores": machine.usable_cores(),
                "memory_mib": psutil.virtual_memory().total >> 20,
                "system": platform.platform(),
            },
        )

    def end(self, outcome: str, outputs: list[str]) -> None:
        """Record the run's outcome. `outputs` are its jobs' files, with the model cards."""
        folder = Path(self._plan.results)
        cards = [
            path
            for path in map(Path, sorted(outputs))
            if (path.parent == folder / "models" or path.name == Path(EMBEDDER_CARD).name)
            and path.exists()
        ]
        weights = {card["name"]: card.get("sha256") for card in read_records(*cards)}
        inputs = self._plan.input_digests() | self._record["inputs"]
        self._write(finished=now(), outcome=outcome, inputs=inputs, weights=weights)
