"""Reading slices of the layers with `O_DIRECT`, which bypasses the page cache.

The host of a virtual machine may still cache the disk, and that cannot be detected from inside.
"""

import errno
import mmap
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import numpy as np

from bureau.files.errors import BureauError
from bureau.studies.memory.layers import Floats, Network

_SLICES_AHEAD = 6  # Also the number of readers, because an SSD is faster with queued reads.


def cannot_bypass(path: Path) -> BureauError:
    return BureauError(
        f"{path.parent}: this file system cannot be read past the page cache, so streaming "
        "cannot be measured; use --config results=DIR with a folder on a local disk"
    )


def _pages(size: int) -> Floats:
    """Allocate page-aligned memory, which a direct read requires."""
    return np.frombuffer(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE), np.float32)


class Disk:
    def __init__(self, network: Network, path: Path) -> None:
        self._network, self._path = network, path
        self.read_seconds = 0.0  # Summed over the readers.
        self.blocked_seconds = 0.0  # The time that multiplication spent waiting for reads.
        try:
            self._file = os.open(path, os.O_RDONLY | os.O_DIRECT)
        except OSError as error:
            raise cannot_bypass(path) if error.errno == errno.EINVAL else error from None

    def _read(self, buffer: Floats, offset: int, size: int) -> tuple[Floats, float]:
        started, part = time.perf_counter(), buffer[: size // 4]
        try:
            count = os.preadv(self._file, [part.data], offset)
        except OSError as error:
            raise cannot_bypass(self._path) if error.errno == errno.EINVAL else error from None
        if count != size:
            raise BureauError(f"{self._path}: is truncated; delete it and run again")
        return part, time.perf_counter() - started

    def load(self, layer: int) -> list[Floats]:
        return [self._read(_pages(size), at, size)[0] for at, size in self._network.slices(layer)]

    def _buffer(self) -> Floats:
        return _pages(self._network.slices(0)[0][1])

    def stream(self, layers: Iterable[int]) -> Iterator[Floats]:
        """Yield the slices of the layers. Each is valid only until the next one is requested."""
        buffer = self._buffer()
        for layer in layers:
            for place in self._network.slices(layer):
                part, seconds = self._read(buffer, *place)
                self.read_seconds += seconds
                self.blocked_seconds += seconds
                yield part

    def stream_ahead(self, layers: Iterable[int]) -> Iterator[Floats]:
        buffers = cycle([self._buffer() for _ in range(_SLICES_AHEAD + 1)])
        places = (place for layer in layers for place in self._network.slices(layer))
        reading = deque[Future[tuple[Floats, float]]]()
        with ThreadPoolExecutor(_SLICES_AHEAD) as readers:
            while True:
                while len(reading) <= _SLICES_AHEAD and (place := next(places, None)):
                    reading.append(readers.submit(self._read, next(buffers), *place))
                if not reading:
                    return
                started = time.perf_counter()
                part, seconds = reading.popleft().result()
                self.blocked_seconds += time.perf_counter() - started
                self.read_seconds += seconds
                yield part
