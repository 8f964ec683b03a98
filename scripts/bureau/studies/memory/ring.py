"""The pipeline's ring of TCP connections on loopback, with a delay on each hop."""

import socket
import struct
import time

import numpy as np

from bureau.studies.memory.layers import Floats

# A message's arrival time, input number and step. All processes share one monotonic clock.
_HEADER = struct.Struct("dii")


def connected_pair() -> tuple[socket.socket, socket.socket]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sender = socket.create_connection(listener.getsockname())
        receiver, _ = listener.accept()
    sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sender, receiver


class Ring:
    """One process's connections to its two neighbours.

    The receiver waits for the delay, so the sender is never blocked, as on a real network. There is
    no jitter or packet loss.
    """

    def __init__(self, incoming: int, outgoing: int, width: int, delay_ms: float) -> None:
        self._incoming = socket.socket(fileno=incoming).makefile("rb")
        self._outgoing = socket.socket(fileno=outgoing)
        self._size = _HEADER.size + 4 * width
        self._delay = delay_ms / 1000

    def send(self, number: int, step: int, vector: Floats) -> None:
        due = time.monotonic() + self._delay
        self._outgoing.sendall(_HEADER.pack(due, number, step) + vector.tobytes())

    def receive(self) -> tuple[int, int, Floats]:
        if len(message := self._incoming.read(self._size)) < self._size:
            raise ConnectionError
        due, number, step = _HEADER.unpack_from(message)
        time.sleep(max(0, due - time.monotonic()))
        return number, step, np.frombuffer(message, np.float32, offset=_HEADER.size)
