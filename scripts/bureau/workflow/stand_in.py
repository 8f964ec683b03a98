"""A job that the fork server runs, as Snakemake sees it. It imports next to nothing.

The server's socket is the standard input, which is all that Snakemake lets a job inherit. Having no
name, it cannot be reached by any other process.
"""

import json
import os
import signal
import socket
from contextlib import suppress

from bureau.files.errors import BureauError, stop_now
from bureau.files.processes import die_with

SERVER = "BUREAU_FORK_SERVER"  # The socket's inode. A job on another machine inherits this alone.
_INPUT, _OUTPUT, _ERRORS = range(3)


def has_server() -> bool:
    return SERVER in os.environ and os.environ[SERVER] == str(os.fstat(_INPUT).st_ino)


def main(results: str, code: str, parent: str, *words: str) -> int:
    """It passes Ctrl-C on, and ends as the job does. The server kills the job if this is killed."""
    die_with(int(parent))
    link, other_end = socket.socketpair()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Until the order is sent whole.
    order = {"results": results, "code": code, "words": words, "environment": dict(os.environ)}
    status = b""
    with suppress(ConnectionError), link, socket.socket(fileno=_INPUT) as server:
        with other_end:
            socket.send_fds(server, [b"\0"], [other_end.fileno(), _OUTPUT, _ERRORS])
        encoded = json.dumps(order | {"folder": os.path.realpath(".")}).encode()
        link.sendall(len(encoded).to_bytes(4) + encoded)
        signal.signal(signal.SIGINT, lambda *_: link.send(b"\0"))
        status = link.recv(1)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    if not status:
        stop_now(BureauError("the process that starts jobs has ended, as for lack of memory"))
    return status[0]
