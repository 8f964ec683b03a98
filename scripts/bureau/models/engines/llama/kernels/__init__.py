"""Bureau's own kernels for x86-64, compiled on first use. docs/engine.md says why it has them."""

import ctypes
import hashlib
import itertools
import os
import platform
import shlex
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp
from llama_cpp._ggml import libggml

from bureau.files.errors import warn
from bureau.files.folders import models_folder
from bureau.files.records import replacing
from bureau.models.engines.llama import library

# Raise this when a change to the kernels changes any result.
REVISION = 1

_FOLDER = Path(__file__).parent
# No contraction: a compiler that fused a product in one path alone would round it differently.
_FLAGS = "-O2 -mavx2 -mfma -mf16c -ffp-contract=off -fno-strict-aliasing -pthread -fPIC -shared"
_VNNI_FLAGS = "-mavx512f -mavx512bw -mavx512vl -mavx512vnni"
_OPERATIONS = {
    "matrix_product": b"MUL_MAT",
    "flash_attention": b"FLASH_ATTN_EXT",
    "custom": b"CUSTOM",
}


def free_rows(rows: int) -> int:
    """How many more a pass can take at no cost, in the empty lanes of its last group."""
    compiled = _loaded()
    return int(compiled.free_rows(rows)) if compiled else 0


def _can_run() -> bool:
    features = (libggml.ggml_cpu_has_avx2, libggml.ggml_cpu_has_fma, libggml.ggml_cpu_has_f16c)
    suits_processor = platform.machine() == "x86_64" and all(has() for has in features)
    return suits_processor and library.has_cpu_alone()


def _flags() -> str:
    return f"{_FLAGS} {_VNNI_FLAGS}" if libggml.ggml_cpu_has_avx512_vnni() else _FLAGS


def _compiled() -> Path:
    sources = sorted(_FOLDER.glob("*.[ch]"))
    content = b"".join([_flags().encode(), *(source.read_bytes() for source in sources)])
    name = f"{platform.system()}-{hashlib.sha256(content).hexdigest()[:16]}.so"
    path = models_folder() / "kernels" / name
    if not path.exists():
        command = [*shlex.split(os.environ.get("CC", "cc")), *_flags().split()]
        with replacing(path) as draft:
            command += [*(str(each) for each in sources if each.suffix == ".c"), "-o", str(draft)]
            subprocess.run(command, check=True, capture_output=True)
    return path


def prepare() -> None:
    """Compile them ahead of their use. A failure is reported when they are needed."""
    with suppress(OSError, subprocess.CalledProcessError):
        if _can_run():
            _compiled()


def _number_of(operation: bytes) -> int:
    libggml.ggml_op_name.restype = ctypes.c_char_p
    return next(number for number in itertools.count() if libggml.ggml_op_name(number) == operation)


@cache
def _loaded() -> ctypes.CDLL | None:
    if not _can_run():
        return None
    try:
        compiled = ctypes.CDLL(str(_compiled()))
    except (OSError, subprocess.CalledProcessError) as error:
        cause = "the C compiler failed" if isinstance(error, subprocess.SubprocessError) else error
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
