"""The `bureau worker` command, which serves a model's layers to a run on another machine."""

import ipaddress
import os
import socket
from argparse import Namespace
from contextlib import suppress
from typing import NoReturn

import psutil

from bureau.files.errors import BureauError, warn
from bureau.files.processes import peak_mib
from bureau.models import machine
from bureau.models.engines.llama import rpc


def _checked_address(host: str, port: int) -> str:
    """Check that the port can be bound, and return the host's IP address.

    llama.cpp accepts only numeric addresses, and does not report why it cannot listen.
    """
    if not 0 <= port < 1 << 16:
        raise BureauError(f"--port is {port}; use one from 0 to 65535")
    try:
        with socket.create_server((socket.gethostbyname(host), port)) as probe:
            return str(probe.getsockname()[0])
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise BureauError(f"cannot listen on {host}:{port}: {cause}") from None


def serve(given: Namespace) -> NoReturn:
    if given.threads is not None and not 1 <= given.threads <= 512:
        raise BureauError(f"--threads is {given.threads}; use 1 to 512")
    if not given.trust_local_users:
        raise BureauError(
            "a worker has no authentication, so any user of this machine could connect to it, and "
            "run code as you. Add --trust-local-users if you accept that; see docs/hosts.md"
        )
    host = _checked_address(given.host, given.port)
    if not ipaddress.ip_address(host).is_loopback:
        warn(
            f"{host} is not loopback, and the protocol has no authentication or encryption. "
            "Anyone who reaches this port can read the work, and run code as you. Prefer an SSH "
            "tunnel; see docs/hosts.md"
        )
    threads = given.threads or machine.usable_cores()
    server = rpc.start_serving(f"{host}:{given.port}", threads)
    with suppress(KeyboardInterrupt):
        while server.is_alive() and not rpc.sockets(psutil.CONN_LISTEN):
            server.join(0.01)
        for listener in rpc.sockets(psutil.CONN_LISTEN).values():
            print(f"Listening on {host}:{listener.laddr.port} with {threads} threads", flush=True)
        server.join()
        raise BureauError(f"cannot listen on {host}:{given.port}")
    print(f"Stopped. Peak memory: {round(peak_mib())} MiB", flush=True)
    os._exit(0)  # A normal exit would free memory that the serving thread still uses.
