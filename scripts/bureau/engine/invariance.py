"""Which short cuts leave the logits the same, bit for bit, for these weights on this machine.

llama.cpp picks its kernels by the shape of a pass, and they round differently. So each short
cut is tried once on the loaded model, and taken only if nothing moves.
"""

import ctypes
from collections.abc import Sequence

import llama_cpp
from llama_cpp._ggml import libggml

from bureau.engine.model import Row, Streams, prompt_rows
from bureau.engine.sizing import SHORTEST_READ

_TOKENS = list(range(300, 300 + 2 * SHORTEST_READ + 1))


class Probe(Streams):
    """Streams that also show the last hidden state, which keeps every difference in rounding.

    The logits alone hide most of them, as each layer rounds its input to 8 bits.
    """

    def _adjust(self, settings: llama_cpp.llama_context_params) -> None:
        libggml.ggml_get_name.restype = ctypes.c_char_p
        libggml.ggml_nbytes.restype = ctypes.c_size_t
        self._states = b""
        # Asking for embeddings would not do: llama.cpp then runs each sequence alone.
        settings.cb_eval = self._callback = llama_cpp.ggml_backend_sched_eval_callback(self._watch)

    def _watch(self, address: int, is_question: bool, _: int) -> bool:
        tensor = ctypes.c_void_p(address)
        if is_question:
            return bool(libggml.ggml_get_name(tensor) == b"result_norm")
        buffer = ctypes.create_string_buffer(libggml.ggml_nbytes(tensor))
        libggml.ggml_backend_tensor_get(
            tensor, buffer, ctypes.c_size_t(0), ctypes.c_size_t(len(buffer))
        )
        self._states += buffer.raw
        return True

    def fingerprint(self, rows: Sequence[Row]) -> list[bytes]:
        """The logits and hidden state of each row that wants logits."""
        self._states = b""
        logits = self.decode(rows)
        size = len(self._states) // len(logits)
        return [
            each.tobytes() + self._states[index * size : (index + 1) * size]
            for index, each in enumerate(logits)
        ]


def can_share_prefixes(streams: Probe) -> bool:
    rows = [Row(0, position, token, True) for position, token in enumerate(_TOKENS)]
    streams.rewind(0, 0)
    whole = streams.fingerprint(rows)
    streams.rewind(0, 0)
    head, tail = rows[:-SHORTEST_READ], rows[-SHORTEST_READ:]
    return whole == streams.fingerprint(head) + streams.fingerprint(tail)


def can_read_together(streams: Probe) -> bool:
    def read(count: int) -> set[bytes]:
        rows = []
        for stream in range(count):
            streams.rewind(stream, 0)
            rows += prompt_rows(stream, 0, _TOKENS[:SHORTEST_READ])
        return set(streams.fingerprint(rows))

    return read(1) == read(2)


def widest_exact_batch(streams: Probe) -> int:
    """The most sequences that can write in one pass, each as it would alone."""
    if streams.count == 1:
        return 1
    streams.read(0, 0, _TOKENS[:2])
    for stream in range(1, streams.count):
        streams.copy(0, stream)

    def write(width: int) -> set[bytes]:
        for stream in range(width):
            streams.rewind(stream, 2)
        return set(
            streams.fingerprint([Row(stream, 2, _TOKENS[2], True) for stream in range(width)])
        )

    alone, exact = write(1), 1
    # Kernels change at two rows and at SHORTEST_READ.
    for width in sorted(
        {min(each, streams.count) for each in (2, SHORTEST_READ - 1, streams.count)}
    ):
        if write(width) != alone:
            break
        exact = width
    return exact
