"""Quantising a model in two passes, so that no copy at full precision is written to disk.

For Q4_K, Q5_K and Q6_K tensors, `search.c` gives the same bytes as llama.cpp's quantiser, which
takes about four times as long.
"""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import llama_cpp
import numpy as np
from llama_cpp._ggml import libggml
from numpy.typing import NDArray

from bureau.models import compiling
from bureau.models.engines.llama import library
from bureau.models.engines.llama.tensors import Tensor
from bureau.models.machine import usable_cores

_CHUNK_ROWS = 256


class Rows(Protocol):
    """A matrix, in memory or in a file."""

    def __getitem__(self, rows: slice, /) -> NDArray[Any]: ...


def lay_out(hollow: Path, target: Path, kind: str) -> None:
    """Quantise a model whose weights are all zero, to learn the type of each tensor."""
    library.start()
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
    settings.nthread = usable_cores()
    if llama_cpp.llama_model_quantize(
        os.fsencode(hollow), os.fsencode(target), ctypes.pointer(settings)
    ):
        raise library.failure(f"cannot quantise to {kind} in {target.parent}")


@cache
def _own_search() -> ctypes.CDLL | None:
    """Load `search.c`, or return None if it cannot run and llama.cpp must be used."""
    with suppress(*compiling.FAILURES):
        if compiling.suits_processor():
            search = ctypes.CDLL(str(compiling.compiled(Path(__file__).parent)))
            search.quantise.restype = ctypes.c_bool
            return search
    return None


def quantised(rows: Rows, count: int, tensor: Tensor) -> NDArray[np.uint8]:
    """Quantise `count` rows to the tensor's type, and return the bytes of each row."""
    result, search = np.empty((count, tensor.size // count), np.uint8), _own_search()

    def quantise(start: int) -> None:
        chunk = rows[start : min(count, start + _CHUNK_ROWS)].astype(np.float32, order="C")
        places = ctypes.c_void_p(chunk.ctypes.data), ctypes.c_void_p(result[start].ctypes.data)
        if not (search and search.quantise(tensor.type, *places, ctypes.c_int64(chunk.size))):
            shape = map(ctypes.c_int64, (0, *chunk.shape))
            libggml.ggml_quantize_chunk(tensor.type, *places, *shape, None)

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(quantise, range(0, count, _CHUNK_ROWS)))
    return result
