"""Bureau's own kernels for x86-64, compiled on first use. docs/engine.md says why it has them."""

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
    """How many more a pass can take at no cost, in the empty lanes of its last group."""
    compiled = _loaded()
    return int(compiled.free_rows(rows)) if compiled else 0


def _can_run() -> bool:
    return compiling.suits_processor() and library.has_cpu_alone()


def prepare() -> None:
    """Compile them ahead of their use. A failure is reported when they are needed."""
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
    """For a context's `cb_eval`, where it puts the kernels in. None if they cannot run here."""
    compiled = _loaded()
    return compiled and llama_cpp.ggml_backend_sched_eval_callback(("substitute", compiled))
