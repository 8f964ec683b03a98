"""The benchmarks' child processes, which never outlive the process that started them."""

import ctypes
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bureau.files.shipped import PACKAGE

_SET_DEATH_SIGNAL = 1


def python(module: str) -> list[str]:
    return [sys.executable, "-P", "-Xutf8", "-m", module]


@contextmanager
def child(
    command: Iterable[object], environment: dict[str, str] | None = None, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    parent, libc = os.getpid(), ctypes.CDLL(None)

    def die_with_parent() -> None:
        libc.prctl(_SET_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
        if os.getppid() != parent:
            os._exit(1)

    with subprocess.Popen(
        list(map(str, command)),
        env=os.environ | {"PYTHONPATH": str(PACKAGE.parent)} | (environment or {}),
        encoding="utf-8",
        preexec_fn=die_with_parent if sys.platform == "linux" else None,
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ending(process: subprocess.Popen[str]) -> str:
    code = process.returncode
    return f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with {code}"


def counter(name: str, file: str, process: int | str = "self") -> int:
    """One of the figures that Linux keeps for a process."""
    found = re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{process}/{file}").read_text(), re.M)
    return int(found[1]) if found else 0


def peak_mib(process: int | str = "self") -> float:
    """Unlike getrusage's, this figure does not start from the parent's."""
    return round(counter("VmHWM", "status", process) / 1024, 1)
