"""llama.cpp's quantiser, in two halves, so that no copy at full precision is written to disk."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from llama_cpp._ggml import libggml
from numpy.typing import NDArray

from bureau.models.engines.llama import library
from bureau.models.engines.llama.tensors import Tensor
from bureau.models.machine import usable_cores

_CHUNK_ROWS = 256


def lay_out(hollow: Path, target: Path, kind: str) -> None:
    """Quantise a model whose weights are all zero. That settles each tensor's type and place."""
    library.start()
    settings = llama_cpp.llama_model_quantize_default_params()
    settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{kind}")
    settings.nthread = usable_cores()
    if llama_cpp.llama_model_quantize(
        os.fsencode(hollow), os.fsencode(target), ctypes.pointer(settings)
    ):
        raise library.failure(f"cannot quantise to {kind} in {target.parent}")


def quantised(weights: NDArray[Any], tensor: Tensor) -> bytes:
    """The bytes that belong in the tensor's place."""
    rows = np.atleast_2d(weights)
    result = np.empty((len(rows), tensor.size // len(rows)), np.uint8)

    def quantise(start: int) -> None:
        chunk = rows[start : start + _CHUNK_ROWS].astype(np.float32, order="C")
        libggml.ggml_quantize_chunk(
            tensor.type,
            ctypes.c_void_p(chunk.ctypes.data),
            ctypes.c_void_p(result[start].ctypes.data),
            *map(ctypes.c_int64, (0, *chunk.shape)),
            None,
        )

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(quantise, range(0, len(rows), _CHUNK_ROWS)))
    return result.tobytes()
