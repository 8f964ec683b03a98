"""Running tests against generated code, with a verdict that the code cannot forge.

Each test gets two fresh sandboxes joined by pipes. One holds the code, and never sees the test or
the expected value. The other holds the test, and only its report counts. So code that exits early,
prints "passed" or returns an object that equals everything does not pass.
"""

import ast
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bureau.cascade.sandbox.examiner import compared_sides
from bureau.files.errors import BureauError
from bureau.files.records import Record, digest, read_record, write_records

FILE_BYTES = 1 << 20
SCRATCH_BYTES = 16 << 20
SCRATCH_FILES = 256
# The limit is on processor time, so that a busy machine gives the same verdict as an idle one.
# Code that sleeps is ended by the clock, after this many times the limit.
CLOCK_FACTOR = 3

_START = (
    "import sys; sys.path.append(sys.argv.pop()); from bureau.cascade.sandbox import child; "
    "sys.path.pop(); child.main()"
)
_PACKAGE_PARENT = Path(__file__).resolve().parents[3]


@dataclass(frozen=True)
class Sandbox:
    """The config's `sandbox` section."""

    cpu_seconds: int
    memory_mib: int
    allow_unisolated: bool
    verdicts: str = ""  # A folder that caches the verdicts, so that each test is run only once.

    def require_isolation(self) -> None:
        result = self._result("def f(): return 1", "f", "assert f() == 1")
        if not result["passed"]:
            raise BureauError(f"the sandbox cannot run Python here: {result['actual']}")

    def run_tests(self, code: str, function: str, tests: list[str]) -> list[Record]:
        """Run each test, and return whether it passed, its input, and both outputs."""
        return [self._remembered(code, function, test) for test in tests]

    def _remembered(self, code: str, function: str, test: str) -> Record:
        if not self.verdicts:
            return self._result(code, function, test)
        path = Path(self.verdicts, f"{digest([vars(self), code, function, test])}.json")
        if not path.exists():
            write_records(path, [self._result(code, function, test)])
        result: Record = read_record(path)
        return result

    def _result(self, code: str, function: str, test: str) -> Record:
        verdict = self._run(code, function, test, isolated=True)
        if "unavailable" in verdict:
            if not self.allow_unisolated:
                raise BureauError(
                    f"generated code cannot be isolated here ({verdict['unavailable']}). Use "
                    "Linux 5.13 or later with Landlock, or set sandbox.allow_unisolated to "
                    "let the code run with your own rights"
                )
            verdict = self._run(code, function, test, isolated=False)
        # Memory addresses differ between runs, and would change the prompt of a repair.
        actual = re.sub(r" at 0x[0-9a-f]+", "", verdict["actual"])
        actual = actual.encode(errors="backslashreplace").decode()
        return {"passed": verdict["passed"], **_describe(test, function), "actual": actual}

    def _run(self, code: str, function: str, test: str, isolated: bool) -> Record:
        with ExitStack() as stack:
            report = stack.enter_context(tempfile.TemporaryFile())
            folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2)]
            questions, answers = os.pipe(), os.pipe()
            try:
                job = {
                    "isolated": isolated,
                    "code": code,
                    "reads": questions[0],
                    "writes": answers[1],
                }
                candidate = stack.enter_context(self._process(job, folders[0], None))
                job = {"isolated": isolated, "reads": answers[0], "writes": questions[1]}
                job |= {"test": test, "function": function}
                examiner = stack.enter_context(self._process(job, folders[1], report))
            finally:
                for descriptor in (*questions, *answers):
                    os.close(descriptor)
            if fault := self._wait(examiner, folders[0]):
                return {"passed": False, "actual": fault}
            report.seek(0)
            verdict: Record = json.loads(report.read() or "{}")
            if not verdict:
                return {"passed": False, "actual": _why_ended(examiner)}
            if verdict.get("gone"):
                verdict["actual"] = _why_ended(candidate)
            return verdict

    @contextmanager
    def _process(
        self, job: Record, scratch: Path, report: IO[bytes] | None
    ) -> Iterator[subprocess.Popen[bytes]]:
        limits = {
            "cpu_seconds": self.cpu_seconds,
            "memory_bytes": self.memory_mib << 20,
            "file_bytes": FILE_BYTES,
        }
        # Some builds of Python need the library path to start; the child then drops it.
        environment = {"PYTHONHASHSEED": "0", "LD_LIBRARY_PATH": os.getenv("LD_LIBRARY_PATH", "")}
        with tempfile.TemporaryFile() as instructions, tempfile.TemporaryFile() as output:
            instructions.write(json.dumps(job | limits).encode())
            instructions.seek(0)
            process = subprocess.Popen(
                [sys.executable, "-SP", "-Xutf8", "-c", _START, _PACKAGE_PARENT],
                stdin=instructions,
                stdout=report or output,
                stderr=output,
                cwd=scratch,
                env=environment,
                pass_fds=(job["reads"], job["writes"]),
                start_new_session=True,
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _wait(self, examiner: subprocess.Popen[bytes], scratch: Path) -> str | None:
        deadline = time.monotonic() + CLOCK_FACTOR * self.cpu_seconds
        while True:
            ended = examiner.poll() is not None
            if _is_overfull(scratch):
                return "the code wrote too many or too large files"
            if ended:
                return None
            if time.monotonic() > deadline:
                return "the code ran out of time"
            time.sleep(0.005)


def _is_overfull(scratch: Path) -> bool:
    sizes = []
    for file in scratch.iterdir():
        with suppress(FileNotFoundError):
            sizes.append(file.stat().st_size)
    return len(sizes) > SCRATCH_FILES or sum(sizes) > SCRATCH_BYTES


def _why_ended(process: subprocess.Popen[bytes]) -> str:
    with suppress(subprocess.TimeoutExpired):
        if process.wait(timeout=1) in (-signal.SIGXCPU, -signal.SIGKILL):
            return "the code ran out of time"
    return "the code ended without returning"


def _describe(test: str, function: str) -> dict[str, str]:
    if sides := compared_sides(ast.parse(test), function):
        return {"input": ast.unparse(sides[1]), "expected": ast.unparse(sides[2])}
    return {"input": test.strip().removeprefix("assert "), "expected": "True"}
