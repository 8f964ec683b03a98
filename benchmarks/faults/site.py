"""A user's folder with its cache, in which a workload is started, disturbed and finished."""

import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

import psutil

from benchmarks.faults.workloads import Workload
from bureau.files.records import read_records
from bureau.files.shipped import PACKAGE, ROOT
from bureau.jobs.labels.ledger import read_events
from bureau.jobs.names import LEDGER
from bureau.models.cache import KEY_LENGTH, is_sound

_PATIENCE_SECONDS = 600


class BrokenPromiseError(Exception):
    pass


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise BrokenPromiseError(complaint)


class Run:
    def __init__(self, command: list[object], folder: Path, environment: dict[str, str]) -> None:
        # A file is used because an orphaned process would hold a pipe open. It is not on the disk
        # that gets filled.
        self._output = TemporaryFile()  # noqa: SIM115 (it goes with this object)
        self.process = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def is_running(self) -> bool:
        return self.process.poll() is None

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.is_running() and not condition():
            expect(time.monotonic() < deadline, "the run hangs")
            try:
                time.sleep(0.01)
            except KeyboardInterrupt:  # The run has its own session, so Ctrl-C does not reach it.
                self.kill_all()
                raise

    def after(self, seconds: float) -> None:
        moment = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > moment)

    def family(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill_all(self) -> None:
        """Kill the run's processes, stopping them all first so that none sees another die."""
        for sent in (signal.SIGSTOP, signal.SIGKILL):
            for process in self.family():
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(sent)
        self.process.wait()

    def end(self) -> tuple[int, str]:
        try:
            self.until(lambda: False)
        finally:
            self.kill_all()
        self._output.seek(0)
        return self.process.returncode, self._output.read().decode(errors="replace")

    def succeed(self) -> None:
        status, output = self.end()
        expect(status == 0 and "Traceback" not in output, f"exit {status}: {output[-3000:]}")


@dataclass
class Site:
    workload: Workload
    folder: Path
    cache: Path
    root: Path = ROOT
    environment: dict[str, str] = field(default_factory=dict)

    @classmethod
    def at(cls, workload: Workload, folder: Path) -> "Site":
        site = cls(workload, folder, folder / "cache")
        folder.mkdir(parents=True, exist_ok=True)
        site.source().write_text(workload.content(), encoding="utf-8")
        workload.prepare(folder)
        return site

    def source(self) -> Path:
        return self.folder / self.workload.source

    def results(self) -> Path:
        return self.folder / self.workload.results

    def start(self) -> Run:
        environment = {"BUREAU_CACHE": str(self.cache), "PYTHONPATH": str(PACKAGE.parent)}
        # Two runs at once would otherwise spin on each other's cores.
        environment |= {"OMP_WAIT_POLICY": "passive"} | self.environment
        return Run(self.workload.command(self.root), self.folder, environment)

    def forget_results(self) -> None:
        shutil.rmtree(self.results())

    def answers(self) -> list[bytes]:
        return [(self.folder / name).read_bytes() for name in self.workload.answers]

    def store(self) -> Counter[str]:
        """Count how often each label and audit occurs in the job's ledger."""
        events = read_events(self.results().with_name(LEDGER))
        kept = (each for each in events if each["event"] in ("label", "audit"))
        return Counter(f"{x['event']} {x['id']} {x.get('label')} {x.get('risk')}" for x in kept)

    def segments(self, model: str = "") -> list[Path]:
        found = sorted(self.cache.glob("*/*/*.segment"))
        return [s for s in found if s.stat().st_size and model in s.with_name("name").read_text()]

    def stored(self) -> Counter[str]:
        """Count how often each request's reply was computed and completely saved."""
        lines = [
            line for s in self.cache.glob("*/*/*.segment") for line in s.read_bytes().split(b"\n")
        ]
        return Counter(line[:KEY_LENGTH].decode() for line in lines if is_sound(line))

    def delivered(self) -> set[str]:
        """Return the keys of the requests whose replies a step has received."""
        replies = read_records(*self.results().rglob("replies.jsonl"))
        return {reply["key"] for reply in replies if "error" not in reply}
