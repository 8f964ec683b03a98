"""The encoder with 8-bit matrix products, which `layer.c` computes.

Each token is scaled separately, so a vector does not depend on its batch. AVX2 and AVX-512 give
identical results.
"""

import ctypes
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bureau.files.errors import BureauError, warn
from bureau.models import compiling
from bureau.models.engines.embedder.encoder import Encoder, Matrix

_MOST_WEIGHT = 63
_ALIGNMENT = 64  # A cache line, in bytes.
_PANEL, _GROUP = 64, 16  # Columns per step: at most for a product, and for attention.
_POINTER = ctypes.c_void_p


class _Dense(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_int) for name in ("inputs", "outputs")),
        *((name, _POINTER) for name in ("weights", "scales", "sums", "biases")),
    ]


class _Norm(ctypes.Structure):
    _fields_ = [("gains", _POINTER), ("biases", _POINTER)]


class _Layer(ctypes.Structure):
    _fields_ = [
        ("heads", ctypes.c_int),
        ("epsilon", ctypes.c_float),
        *((name, _Dense) for name in ("attention_in", "attention_out", "up", "down")),
        *((name, _Norm) for name in ("after_attention", "last")),
    ]


@cache
def kernels() -> ctypes.CDLL | None:
    """Return the compiled kernels, or None if they cannot run on this machine."""
    if not compiling.suits_processor():
        return None
    try:
        return ctypes.CDLL(str(compiling.compiled(Path(__file__).parent)))
    except compiling.FAILURES as error:
        if not compiling.lacks_compiler():
            cause = compiling.cause_of(error)
            warn(f"the 8-bit embedder cannot be built ({cause}), so the slower one is used")
        return None


def _aligned(count: int, dtype: Any) -> NDArray[Any]:
    room = np.zeros(count * np.dtype(dtype).itemsize + _ALIGNMENT, np.uint8)
    start = -room.ctypes.data % _ALIGNMENT
    aligned: NDArray[Any] = room[start : start + len(room) - _ALIGNMENT].view(dtype)
    return aligned


class Int8Encoder(Encoder):
    def __init__(self, library: ctypes.CDLL, folder: Path, threads: int, *usage: str) -> None:
        super().__init__(folder, threads, *usage)
        self._library, self._own = library, threading.local()
        self._kept: list[NDArray[Any]] = []  # The kernels hold only their addresses.
        self._heads, width = self._config["num_attention_heads"], self._config["hidden_size"]
        if (
            width % _PANEL
            or self._config["intermediate_size"] % _PANEL
            or width / self._heads % _GROUP
        ):
            raise BureauError(
                f"{folder}: its layers' sizes do not suit 8 bits; set precision: float32"
            )
        self._packed = list(map(self._layer, range(self._config["num_hidden_layers"])))

    def _address(self, array: NDArray[Any], dtype: Any = np.float32) -> int:
        self._kept.append(copy := _aligned(array.size, dtype))
        copy[:] = array.astype(dtype, copy=False).ravel()
        return int(copy.ctypes.data)

    def _taken(self, name: str) -> tuple[Matrix, Matrix]:
        return self._weights.pop(f"{name}.weight"), self._weights.pop(f"{name}.bias")

    def _quantised(self, weights: Matrix, biases: Matrix) -> _Dense:
        outputs, inputs = weights.shape
        scales = np.maximum(np.abs(weights).max(1), 1e-20) / _MOST_WEIGHT
        whole = np.rint(weights / scales[:, None]).astype(np.int8)
        panel = ctypes.c_int.in_dll(self._library, "panel_columns").value
        packed = whole.view(np.int32).reshape(-1, panel, inputs // 4).swapaxes(1, 2)
        rest = scales, scales * whole.sum(1, np.int32), biases
        return _Dense(inputs, outputs, self._address(packed, np.int32), *map(self._address, rest))

    def _layer(self, number: int) -> _Layer:
        name = f"encoder.layer.{number}"
        parts = [self._taken(f"{name}.attention.self.{each}") for each in ("query", "key", "value")]
        # The queries are scaled here, and for scores that are logarithms to base 2.
        factor = np.float32(np.log2(np.e) / np.sqrt(len(parts[0][0]) / self._heads))
        parts[0] = factor * parts[0][0], factor * parts[0][1]
        weights, biases = map(np.concatenate, zip(*parts, strict=True))
        middle = f"{name}.attention.output"
        norms = (self._taken(f"{each}.LayerNorm") for each in (middle, f"{name}.output"))
        return _Layer(
            self._heads,
            self._config["layer_norm_eps"],
            self._quantised(weights, biases),
            self._quantised(*self._taken(f"{middle}.dense")),
            self._quantised(*self._taken(f"{name}.intermediate.dense")),
            self._quantised(*self._taken(f"{name}.output.dense")),
            *(_Norm(*map(self._address, each)) for each in norms),
        )

    def _layers(self, x: Matrix, windows: int) -> Matrix:
        length = len(x) // windows
        shape = self._heads, length, length + -length % _GROUP
        biases = np.full(shape, -np.inf, np.float32)
        biases[:, :, :length] = (
            np.log2(np.e) * self._distance_biases(length) if self._is_mpnet else 0
        )
        size = self._library.scratch_size(ctypes.byref(self._packed[0]), len(x))
        # Each thread reuses its scratch buffer, because newly allocated pages are slow.
        if len(getattr(self._own, "scratch", ())) < size:
            self._own.scratch = _aligned(size, np.float32)
        x_at, biases_at, scratch_at = (
            _POINTER(a.ctypes.data) for a in (x, biases, self._own.scratch)
        )
        for layer in self._packed:
            self._library.run_layer(
                ctypes.byref(layer), x_at, len(x), length, biases_at, scratch_at
            )
        return x
