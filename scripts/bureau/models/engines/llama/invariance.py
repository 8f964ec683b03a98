"""A test of whether a token's result is identical, bit for bit, in passes of any shape.

llama.cpp picks its kernels by the number of rows in a pass, and they round differently. So a sample
of shapes is tried once on the loaded model, and small passes are padded until the results agree. If
no padding helps, requests run one at a time.

On x86-64, Q8_0 models need no padding. Q4_K_M models need none with Bureau's kernels, and 8 rows
with llama.cpp's. Independent replies also rely on the order of cells (`pool`), the type of the keys
(`context`) and not repacking the weights (`model`).
"""

import ctypes

import llama_cpp
from llama_cpp._ggml import libggml

from bureau.models.engines.llama.pool import MOST_PADDING, Pool, Row

_TOKENS = list(range(300, 312))
_PADDINGS = (1, 8, MOST_PADDING)


class Probe(Pool):
    """A pool that also shows the last hidden state, which keeps every difference in rounding.

    The logits alone hide most of them, as each layer rounds its input to 8 bits.
    """

    def _adjust(self, settings: llama_cpp.llama_context_params) -> None:
        libggml.ggml_get_name.restype = ctypes.c_char_p
        libggml.ggml_nbytes.restype = ctypes.c_size_t
        self._states = b""
        # Asking for embeddings would not do: every row then has logits.
        settings.cb_eval = self._callback = llama_cpp.ggml_backend_sched_eval_callback(self._watch)

    def _watch(self, address: int, is_question: bool, _: int) -> bool:
        tensor = ctypes.c_void_p(address)
        if is_question:
            if self._model.kernels:
                self._model.kernels(address, True, None)
            return bool(libggml.ggml_get_name(tensor) == b"result_norm")
        buffer = ctypes.create_string_buffer(libggml.ggml_nbytes(tensor))
        libggml.ggml_backend_tensor_get(
            tensor, buffer, ctypes.c_size_t(0), ctypes.c_size_t(len(buffer))
        )
        self._states = buffer.raw
        return True

    def fingerprints(self, rows: list[Row]) -> list[bytes]:
        """Return each row's logits and last hidden state as bytes."""
        logits = self.decode(rows)
        size = len(self._states) // max(len(rows), self.least_rows)
        return [
            each.tobytes() + self._states[index * size : (index + 1) * size]
            for index, each in enumerate(logits)
        ]


def least_rows(probe: Probe) -> int | None:
    """Return the fewest rows with which a pass rounds like a wide pass, or None if none do."""
    first, second = probe.open(), probe.open()
    rows = [Row([first], at, token, True) for at, token in enumerate(_TOKENS)]
    # A neighbour in between moves each row to another place in the pass and in the pool.
    others = [Row([second], at, token + 1, True) for at, token in enumerate(_TOKENS[:-3])]
    wide = probe.fingerprints(rows[:5] + others + rows[5:])[-1]
    probe.release(second)
    for probe.least_rows in _PADDINGS:
        # Unpadded, one row and several may get different kernels.
        if all(
            _again(probe, first, rows[-count:]) == wide
            for count in ((1, 7) if probe.least_rows == 1 else (7,))
        ):
            return probe.least_rows
    return None


def _again(probe: Probe, stream: int, rows: list[Row]) -> bytes:
    probe.rewind(stream, rows[0].position)
    return probe.fingerprints(rows)[-1]
