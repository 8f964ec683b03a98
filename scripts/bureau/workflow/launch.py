"""Starting a run: the plan, the lock on its folder, and the command that runs a job."""

import fcntl
import hashlib
import importlib.util
import os
import shlex
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bureau.engine.machine import kernel_switches
from bureau.errors import BureauError, stop_now
from bureau.files.records import Record, digest, file_stamp, read_record
from bureau.files.shipped import PACKAGE
from bureau.workflow.plan import Plan
from bureau.workflow.settings import load_settings

# -P: a file in the user's folder must not take the place of a module.
_PYTHON = shlex.join([sys.executable, "-P", "-Xutf8"])
JOB = f"PYTHONPATH={shlex.quote(str(PACKAGE.parent))} {_PYTHON} -m bureau.jobs"
STARTED = time.time()


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (BureauError, OSError) as error:
        # Snakemake would catch any exception, SystemExit too, and add a traceback.
        stop_now(error)


def make_plan(config: Record, overlays: Iterable[str]) -> Plan:
    with plain_errors():
        return Plan(load_settings(config, [Path(each) for each in overlays]))


def start(plan: Plan) -> None:
    """Hold the results folder until this process ends, however it ends."""
    with plain_errors():
        folder = Path(plan.results)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            fcntl.flock(
                os.open(folder / ".lock", os.O_RDWR | os.O_CREAT, 0o666),
                fcntl.LOCK_EX | fcntl.LOCK_NB,
            )
        except BlockingIOError:
            raise BureauError(
                f"{folder}: another run is writing here; wait for it, or use --config results=DIR"
            ) from None
        plan.check_machine()


def repeat_errors(plan: Plan) -> None:
    """A job's log holds only the message of its failure, which Snakemake's own report buries."""
    for log in sorted(Path(plan.results, "logs").rglob("*.log")):
        if log.stat().st_mtime >= STARTED:
            print(log.read_text(encoding="utf-8"), end="", file=sys.stderr)


def show_summary(plan: Plan) -> None:
    if plan.job and plan.job.summary().exists():
        print(*read_record(plan.job.summary())["lines"], sep="\n", file=sys.stderr)


def code_digest() -> str:
    """Snakemake does not see an edit to an imported module. The cache makes the rerun cheap."""
    sources = b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()


def build_stamp() -> str:
    """Changes when llama.cpp is installed again, or its kernels are switched."""
    found = importlib.util.find_spec("llama_cpp")
    libraries = sorted(Path(found.origin).parent.glob("lib/*.*")) if found and found.origin else []
    return digest([kernel_switches(), *map(file_stamp, libraries)])
