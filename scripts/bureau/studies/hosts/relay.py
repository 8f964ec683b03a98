"""A TCP relay on loopback that delays all traffic, to imitate a slow network."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Queue
from threading import Thread

_CHUNK_BYTES = 1 << 20
_CHUNKS_UNDER_WAY = 256


def _start(work: Callable[..., None], *arguments: object) -> Thread:
    thread = Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _carry(source: socket.socket, target: socket.socket, delay: float) -> None:
    """Forward data from `source` to `target` after a delay.

    Receiving and sending run in separate threads, so the delays of successive chunks overlap.
    """
    under_way = Queue[tuple[float, bytes]](_CHUNKS_UNDER_WAY)

    def take() -> None:
        with suppress(OSError):
            while chunk := source.recv(_CHUNK_BYTES):
                under_way.put((time.monotonic() + delay, chunk))
        under_way.put((0, b""))

    _start(take)
    with suppress(OSError):
        for due, chunk in iter(under_way.get, (0, b"")):
            if (left := due - time.monotonic()) > 0:
                time.sleep(left)
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def _join(near: socket.socket, address: str, delay: float) -> None:
    host, _, port = address.partition(":")
    with suppress(OSError), near, socket.create_connection((host, int(port))) as far:
        for end in (near, far):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = _start(_carry, far, near, delay)
        _carry(near, far, delay)
        back.join()


@contextmanager
def delayed(address: str, round_trip_ms: float) -> Iterator[str]:
    """Yield a new address that forwards to `address` with the given round-trip delay."""

    def accept() -> None:
        with suppress(OSError):
            while True:
                _start(_join, listener.accept()[0], address, round_trip_ms / 2000)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        _start(accept)
        try:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
        finally:
            listener.shutdown(socket.SHUT_RDWR)
