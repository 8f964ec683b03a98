"""llama.cpp's RPC back end: serving as a worker, and connecting to workers.

The protocol has no authentication or encryption; see docs/hosts.md. Workers compute in turn, and a
pass waits for about six round trips.
"""

import ctypes
import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import psutil
from llama_cpp._ggml import libggml
from tqdm import tqdm

from bureau.files.errors import BureauError, stop_now
from bureau.models.engines.llama import library

_CPU_DEVICE = 0
_ANSWER_SECONDS = 10
_SILENT_SECONDS = 60
_Pointer = ctypes.c_void_p


def _function(name: str, result: Any, *arguments: Any) -> Any:
    library.start()
    try:
        return ctypes.CFUNCTYPE(result, *arguments)((f"ggml_{name}", libggml))
    except AttributeError:
        raise BureauError(
            "workers need llama.cpp's RPC back end: use `make install`, or build it again as "
            "docs/install.md says under 'Adding language models'"
        ) from None


def start_serving(endpoint: str, threads: int) -> threading.Thread:
    """Start a thread that serves this machine's CPU. It ends only if it cannot listen."""
    size, text = ctypes.c_size_t, ctypes.c_char_p
    serve = _function("backend_rpc_start_server", None, text, text, size, size, _Pointer)
    devices = (_Pointer * 1)(_function("backend_dev_by_type", _Pointer, ctypes.c_int)(_CPU_DEVICE))
    arguments = (endpoint.encode(), None, threads, 1, devices)
    thread = threading.Thread(target=serve, args=arguments, daemon=True)
    thread.start()
    return thread


def sockets(status: str) -> dict[int, Any]:
    """Return this process's TCP sockets with the given status, by file descriptor."""
    return {c.fd: c for c in psutil.Process().net_connections("tcp") if c.status == status}


class _Link:
    """A connection to a worker, which reserves it, as a worker serves one client at a time."""

    def __init__(self, address: str) -> None:
        self.address = address
        connect = _function("backend_rpc_init", _Pointer, ctypes.c_char_p, ctypes.c_uint32)
        before, made = sockets(psutil.CONN_ESTABLISHED), []
        # llama.cpp would wait for ever.
        thread = threading.Thread(target=lambda: made.append(connect(address.encode(), 0)))
        thread.daemon = True
        thread.start()
        thread.join(_ANSWER_SECONDS)
        if not made:
            raise BureauError(
                f"worker {address} does not answer within {_ANSWER_SECONDS} s. Its host may be "
                "down, or it may be serving another run"
            )
        self._descriptors = sockets(psutil.CONN_ESTABLISHED).keys() - before.keys()
        if not made[0]:
            raise library.failure(f"cannot reach worker {address}; is `bureau worker` running?")
        self._backend = made[0]
        self.device = _function("backend_get_device", _Pointer, _Pointer)(self._backend)
        for descriptor in self._descriptors:
            _notice_silence(descriptor)

    def is_lost(self) -> bool:
        return not self._descriptors <= sockets(psutil.CONN_ESTABLISHED).keys()

    def close(self) -> None:
        _function("backend_free", None, _Pointer)(self._backend)


def _notice_silence(descriptor: int) -> None:
    """Turn on TCP keep-alive, as a host that loses power or network closes no connection."""
    options = {"KEEPIDLE": 10, "KEEPINTVL": 5, "USER_TIMEOUT": 1000 * _SILENT_SECONDS}
    with socket.socket(fileno=os.dup(descriptor)) as link:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in options.items():
            if option := getattr(socket, f"TCP_{name}", None):
                link.setsockopt(socket.IPPROTO_TCP, option, value)


@contextmanager
def devices_of(addresses: Sequence[str]) -> Iterator[list[int]]:
    """Connect to the workers, and provide their devices.

    llama.cpp aborts the process when it loses a worker, so a callback first reports which one.
    """
    links: list[_Link] = []

    def explain(message: bytes) -> None:
        lost = ", ".join(link.address for link in links if link.is_lost())
        cause = f"lost worker {lost}" if lost else f"llama.cpp: {message.decode(errors='replace')}"
        with tqdm.external_write_mode():  # Takes the progress bar off the line.
            stop_now(BureauError(f"{cause}. Finished replies are cached; run again to go on"))

    on_abort = _function("set_abort_callback", _Pointer, _Pointer)
    callback = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(explain)
    with ExitStack() as stack:
        stack.callback(on_abort, on_abort(callback))
        for address in addresses:
            links.append(stack.enter_context(closing(_Link(address))))
        yield [link.device for link in links]
