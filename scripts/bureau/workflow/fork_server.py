"""A process that imports the jobs' libraries once, and runs each job in a fork of itself.

Importing SciPy and scikit-learn takes longer than any job on a small file does. Jobs run one at a
time, as they do for a command on one machine.
"""

import gc
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from io import TextIOWrapper
from multiprocessing import get_context
from multiprocessing.connection import wait
from typing import Any

from bureau.files.processes import child, python
from bureau.files.records import Record
from bureau.workflow import stages
from bureau.workflow.stand_in import SERVER

# These are in the order in which a job's rules need them. llama.cpp is left out, because a GPU's
# driver does not survive a fork.
_IMPORTED = (
    *("bureau.workflow.rules.read_job", "bureau.models.engines.embedder.store"),
    *("bureau.workflow.rules.generate_replies", "bureau.workflow.rules.fit_learner"),
    *("scipy.sparse", "scipy.linalg", "scipy.optimize"),
    *("bureau.workflow.rules.judge_step", "bureau.workflow.rules.tune_job"),
    *("bureau.workflow.rules.deliver_job", "bureau.workflow.rules.write_report"),
    "matplotlib.backends.backend_svg",
)
# Snakemake sets these for a job, but the libraries read them as they are imported.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}


@dataclass(frozen=True)
class Access:
    """The standard input and environment through which a workflow reaches the fork server.

    With the defaults there is no server, and each job starts its own Python.
    """

    stdin: int = subprocess.DEVNULL
    environment: dict[str, str] = field(default_factory=dict)


@contextmanager
def serving() -> Iterator[Access]:
    ours, theirs = socket.socketpair()
    # The server gets its own session, so that Ctrl-C reaches a job only through Snakemake.
    options = {"stdin": theirs, "stdout": subprocess.DEVNULL, "start_new_session": True}
    with ours, theirs, child(python(__name__), _ONE_THREAD, **options):
        theirs.close()  # If the server dies, a job must not wait for it.
        yield Access(ours.fileno(), {SERVER: str(os.fstat(ours.fileno()).st_ino)})


def _importing_until(awaited: list[Any], modules: list[str]) -> list[Any]:
    while not (ready := wait(awaited, 0 if modules else None)):
        with suppress(ImportError):  # A job that needs the module will report it.
            import_module(modules.pop(0))
    return ready


def _run(order: Record, server: int, output: int, errors: int) -> None:
    gc.freeze()
    gc.enable()
    os.dup2(output, 1)
    os.dup2(errors, 2)
    assert isinstance(sys.stdout, TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True)  # It carries the job's warnings.
    os.chdir(order["folder"])
    os.environ.update(order["environment"])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    sys.exit(stages.main(order["results"], order["code"], str(server), *order["words"]))


def _serve(link: socket.socket, streams: list[int], modules: list[str]) -> None:
    size = int.from_bytes(link.recv(4, socket.MSG_WAITALL))
    order = json.loads(link.recv(size, socket.MSG_WAITALL))
    job = get_context("fork").Process(target=_run, args=(order, os.getpid(), *streams))
    job.start()
    assert job.pid
    while job.sentinel not in _importing_until([job.sentinel, link], modules):
        os.kill(job.pid, signal.SIGINT if link.recv(1) else signal.SIGKILL)
    job.join()
    status = job.exitcode or 0
    link.send(bytes([status if status >= 0 else 128 - status]))


def main() -> None:
    gc.disable()  # Importing makes little garbage, and collecting it is slow.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # Until a fork has its job's streams.
    orders, modules = socket.socket(fileno=os.dup(0)), list(_IMPORTED)
    while _importing_until([orders], modules) and (given := socket.recv_fds(orders, 1, 3)[1]):
        # A client (see stand_in.py) can be killed at any moment, even while it sends its request.
        with (
            socket.socket(fileno=given[0]) as link,
            suppress(ConnectionError, json.JSONDecodeError),
        ):
            _serve(link, given[1:], modules)
        for stream in given[1:]:
            os.close(stream)


if __name__ == "__main__":
    main()
