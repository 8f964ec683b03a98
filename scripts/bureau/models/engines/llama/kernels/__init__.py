"""Bureau's own kernels for x86-64 with AVX2, compiled on first use.

They are faster than llama.cpp's, and are written to give a token the same result in a pass of any
size, on both AVX2 and AVX-512. They use no AMX, and replace three operations:

- Matrix products with Q8_0, Q4_K, Q5_K and Q6_K weights, but not Q4_0. They read the mapped file
  without a repacked copy, and take 16 tokens at a time with AVX-512 VNNI, or 8 with AVX2.
- Attention with 8-bit keys and no ALiBi, sinks or capped scores. Heads that share keys read them
  once, and other requests' tokens are skipped.
- SwiGLU, because llama.cpp's version rounds differently on AVX2 and AVX-512.

llama.cpp computes all other operations, and everything on workers or with a GPU or BLAS.
"""

import ctypes
import itertools
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp
from llama_cpp._ggml import libggml

from bureau.files.errors import warn
from bureau.models import compiling
from bureau.models.engines.llama import library

# Raise this when a change to the kernels changes any result.
REVISION = 2

_FOLDER = Path(__file__).parent
_OPERATIONS = {
    "matrix_product": b"MUL_MAT",
    "flash_attention": b"FLASH_ATTN_EXT",
    "gated_unit": b"GLU",
    "custom": b"CUSTOM",
}


def free_rows(rows: int) -> int:
    """Return how many more rows fit into the last SIMD group of a pass at no extra cost."""
    compiled = _loaded()
    return int(compiled.free_rows(rows)) if compiled else 0


def _can_run() -> bool:
    return compiling.suits_processor() and library.has_cpu_alone()


def prepare() -> None:
    """Compile the kernels in advance. A failure is reported only when they are needed."""
    with suppress(*compiling.FAILURES):
        if _can_run():
            compiling.compiled(_FOLDER)


def _number_of(operation: bytes) -> int:
    libggml.ggml_op_name.restype = ctypes.c_char_p
    return next(number for number in itertools.count() if libggml.ggml_op_name(number) == operation)


@cache
def _loaded() -> ctypes.CDLL | None:
    if not _can_run():
        return None
    try:
        compiled = ctypes.CDLL(str(compiling.compiled(_FOLDER)))
    except compiling.FAILURES as error:
        cause = compiling.cause_of(error)
        warn(
            f"Bureau's kernels cannot be built ({cause}), so llama.cpp's slower ones are used. "
            "CC names the compiler, and `engine.kernels: llama.cpp` ends this warning"
        )
        return None
    for variable, operation in _OPERATIONS.items():
        ctypes.c_int.in_dll(compiled, variable).value = _number_of(operation)
    return compiled


def callback() -> Any:
    """Return the `cb_eval` callback that installs the kernels, or None if they cannot run."""
    compiled = _loaded()
    return compiled and llama_cpp.ggml_backend_sched_eval_callback(("substitute", compiled))
