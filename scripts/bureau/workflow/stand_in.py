"""The fork server's client, which Snakemake runs in place of a job. It imports very little.

The server's socket is the standard input, which is all that Snakemake lets a job inherit. The
socket has no name, so no other process can reach it.
"""

import json
import os
import signal
import socket
from contextlib import suppress

from bureau.files.errors import BureauError, stop_now
from bureau.files.processes import die_with

# Holds the socket's inode. A job on another machine inherits the variable but not the socket.
SERVER = "BUREAU_FORK_SERVER"
_INPUT, _OUTPUT, _ERRORS = range(3)


def has_server() -> bool:
    return SERVER in os.environ and os.environ[SERVER] == str(os.fstat(_INPUT).st_ino)


def main(results: str, code: str, parent: str, *words: str) -> int:
    """Send the job to the server, forward Ctrl-C to it, and return its exit code.

    If this process is killed, the server kills the job.
    """
    die_with(int(parent))
    link, other_end = socket.socketpair()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Until the whole request is sent.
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
        stop_now(BureauError("the process that starts jobs died; memory may have run out"))
    return status[0]
