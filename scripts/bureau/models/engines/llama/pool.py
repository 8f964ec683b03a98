"""One key-value cache for all requests, which holds each shared prefix once.

A cell holds one token, and a stream is the list of cells of one branch. Attention adds up a
stream's tokens in the order of their cells, so for repeatable rounding that must be the order of
their positions. New tokens are therefore always appended, and unused cells are freed only when the
whole pool is compacted.
"""

import ctypes
import itertools
import tempfile
from dataclasses import dataclass
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from bureau.models.engines.llama import context, library
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.sizing import PASS_TOKENS, SCORED_ROWS, Footprint, Shape, pool_for

Logits = NDArray[np.float32]
# Two streams are reserved: one holds every cell until the next compaction, and one holds padding.
_KEEPER, _PADDING = 0, 1
_SPARE_STREAMS = 8
MOST_PADDING = 16


def footprint_of(model: Model, independent: bool) -> Footprint:
    heads, key, value = model.attention_shape()
    return model.footprint(heads * (key * context.key_type(model, independent).bytes + value * 2))


@dataclass(slots=True)
class Row:
    streams: list[int]  # The streams that share this token, starting with its owner.
    position: int
    token: int
    wants_logits: bool


class Pool:
    def __init__(self, model: Model, shape: Shape, threads: int, independent: bool = True) -> None:
        self.shape = shape
        self.vocabulary = model.vocabulary
        self.least_rows = 1  # A pass with fewer logits is padded.
        self.has_own_kernels = bool(model.kernels)
        self._model = model
        self._settings = settings = context.settings_for(model, threads, independent)
        settings.n_seq_max = shape.sequences + SCORED_ROWS + _SPARE_STREAMS
        self._adjust(settings)
        self._allocate(shape.first)
        self._batch: Any = llama_cpp.llama_batch_init(PASS_TOKENS, 0, settings.n_seq_max)
        self._free = list(range(_PADDING + 1, settings.n_seq_max))
        self._cells: dict[int, list[int]] = {}  # The serial numbers of each stream's cells.
        self._serials = itertools.count()
        self.used = 0  # The occupied cells, including those that are no longer needed.

    def _adjust(self, settings: llama_cpp.llama_context_params) -> None:
        """Let a subclass change the context's settings."""

    def _allocate(self, size: int) -> None:
        self.size = size
        self._context = context.allocate(self._model, self._settings, size)
        self._memory: Any = llama_cpp.llama_get_memory(self._context)

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._context)

    def open(self, source: int | None = None, length: int = 0) -> int:
        """Open a new stream, which shares up to `length` tokens of the stream `source`."""
        stream = self._free.pop()
        self._cells[stream] = []
        if source is not None:
            llama_cpp.llama_memory_seq_cp(self._memory, source, stream, 0, length)
            self._cells[stream] = self._cells[source][:length]
        return stream

    def rewind(self, stream: int, length: int) -> None:
        if length < len(self._cells[stream]):
            llama_cpp.llama_memory_seq_rm(self._memory, stream, length, -1)
            del self._cells[stream][length:]

    def release(self, stream: int) -> None:
        self.rewind(stream, 0)
        del self._cells[stream]
        self._free.append(stream)
        if not self._cells:
            llama_cpp.llama_memory_clear(self._memory, False)
            self.used = 0

    def held(self) -> int:
        """Count the cells that some stream still needs."""
        return len(set().union(*self._cells.values()))

    def decode(self, rows: list[Row]) -> list[Logits]:
        """Run one forward pass, and return the wanted logits, valid until the next pass."""
        wanted = [index for index, row in enumerate(rows) if row.wants_logits]
        # More logits of the same rows cost less than more rows.
        extra = [i for i, row in enumerate(rows) if not row.wants_logits]
        outputs = {*wanted, *extra[: max(0, self.least_rows - len(wanted))]}
        padding = [Row([_PADDING], at, 0, True) for at in range(self.least_rows - len(rows))]
        total = len(rows) + len(padding)
        # llama.cpp aborts the process on these, with no way to catch it.
        if total > PASS_TOKENS or not all(s in self._cells for row in rows for s in row.streams):
            raise ValueError("the rows do not fit this pool")
        if self.used + total > self.size:
            self._compact()
        batch = self._batch
        batch.n_tokens = total
        for index, row in enumerate(rows + padding):
            batch.token[index] = row.token
            batch.pos[index] = row.position
            batch.n_seq_id[index] = len(row.streams)
            for place, stream in enumerate(row.streams):
                batch.seq_id[index][place] = stream
            batch.logits[index] = row.wants_logits or index in outputs
        if llama_cpp.llama_decode(self._context, batch):
            raise library.failure("the model failed on a batch")
        if padding:
            llama_cpp.llama_memory_seq_rm(self._memory, _PADDING, 0, -1)
        self._keep(rows)
        shape = (self.vocabulary.size,)
        return [
            np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._context, index), shape)
            for index in wanted
        ]

    def _keep(self, rows: list[Row]) -> None:
        starts: dict[int, int] = {}
        for row, serial in zip(rows, self._serials, strict=False):
            starts.setdefault(row.streams[0], row.position)
            for stream in row.streams:
                self._cells[stream].append(serial)
        for stream, start in starts.items():
            llama_cpp.llama_memory_seq_cp(self._memory, stream, _KEEPER, start, -1)
        self.used += len(rows)

    def _compact(self) -> None:
        """Remove unused cells by saving and restoring the state, and grow the pool if needed.

        To save memory, the state goes through a temporary file, which can be as large as the pool.
        """
        llama_cpp.llama_memory_seq_rm(self._memory, _KEEPER, 0, -1)
        with tempfile.TemporaryFile() as file:
            name, tokens = b"/dev/fd/%d" % file.fileno(), (llama_cpp.llama_token * 0)()
            if not llama_cpp.llama_state_save_file(self._context, name, tokens, 0):
                raise library.failure(f"{tempfile.gettempdir()}: cannot save the model's state")
            if (size := min(self.shape.most, pool_for(3 * self.held() // 2))) > self.size:
                llama_cpp.llama_free(self._context)
                self._allocate(size)
            file.seek(0)
            count = ctypes.pointer(ctypes.c_size_t())
            if not llama_cpp.llama_state_load_file(self._context, name, tokens, 0, count):
                raise library.failure(f"{tempfile.gettempdir()}: cannot restore the model's state")
        kept: set[int] = set()
        for stream, cells in self._cells.items():
            start = sum(cell in kept for cell in cells)
            llama_cpp.llama_memory_seq_cp(self._memory, stream, _KEEPER, start, -1)
            kept.update(cells)
        self.used = len(kept)
