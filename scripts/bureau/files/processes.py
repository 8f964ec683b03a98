"""Child processes that never outlive their parent, and measurements of a process's resources."""

import ctypes
import gc
import os
import re
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bureau.files.shipped import PACKAGE

_SET_DEATH_SIGNAL = 1
_LIBC = ctypes.CDLL(None)
_RETRY_SECONDS = 0.01
_OBJECTS_A_COLLECTION = 100_000


def python(module: str) -> list[str]:
    """Return the command that runs a module.

    The flag -P stops a file in the user's folder from shadowing an installed module.
    """
    return [sys.executable, "-P", "-Xutf8", "-m", module]


def python_path() -> str:
    """Return a PYTHONPATH with which a child imports this copy of the package."""
    paths = [str(PACKAGE.parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, paths)))


def die_with(parent: int) -> None:
    """Have this process killed when its parent dies. Only Linux supports this."""
    if sys.platform == "linux":
        _LIBC.prctl(_SET_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)


def collect_seldom() -> None:
    """Run the garbage collector less often, because records are many and have no cycles."""
    gc.set_threshold(_OBJECTS_A_COLLECTION, 100, 100)


def keep_interrupts() -> None:
    """Resend a Ctrl-C that arrives during a finaliser, which Python would print and ignore."""
    others = sys.unraisablehook

    def hook(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is KeyboardInterrupt:
            # Sent at once, it would be raised in this hook, and dropped again.
            threading.Timer(_RETRY_SECONDS, os.kill, (os.getpid(), signal.SIGINT)).start()
        else:
            others(dropped)

    sys.unraisablehook = hook


@contextmanager
def child(
    command: Iterable[object], environment: dict[str, str] | None = None, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        list(map(str, command)),
        env=os.environ | {"PYTHONPATH": python_path()} | (environment or {}),
        encoding="utf-8",
        preexec_fn=partial(die_with, os.getpid()),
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
    """Return one of the counters that Linux keeps for a process under /proc."""
    found = re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{process}/{file}").read_text(), re.M)
    return int(found[1]) if found else 0


def peak_mib(process: int | str = "self") -> float:
    """Return a process's peak memory in MiB.

    On Linux this reads /proc, because the figure from getrusage includes the parent's peak.
    """
    if sys.platform == "darwin":
        return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 1)
    return round(counter("VmHWM", "status", process) / 1024, 1)
