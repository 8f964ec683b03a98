"""llama.cpp's initialisation, its error log, and details of its build and devices."""

import ctypes
from collections import deque
from functools import cache

import llama_cpp
from llama_cpp._ggml import libggml

from bureau.files.errors import BureauError

_ERROR_LEVEL = 4
_CPU_DEVICE_TYPE = 0
_GPU_DEVICE_TYPES = (1, 2)  # Discrete and integrated.
_errors: deque[str] = deque(maxlen=3)


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: ctypes.c_void_p) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


@cache
def start() -> None:
    llama_cpp.llama_log_set(_keep_errors, ctypes.c_void_p())
    llama_cpp.llama_backend_init()


def failure(what: str) -> BureauError:
    """Return an error that says `what` failed, with llama.cpp's latest error messages."""
    detail = "; ".join(_errors)
    _errors.clear()
    return BureauError(f"{what} (llama.cpp: {detail})" if detail else what)


def build() -> str:
    """Describe the release, its back ends and the processor features that it was built for."""
    start()
    features = llama_cpp.llama_print_system_info().decode().strip(" |")
    return f"llama-cpp-python {llama_cpp.__version__} | {features}"


def _devices() -> list[ctypes.c_void_p]:
    start()
    libggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    return [
        ctypes.c_void_p(libggml.ggml_backend_dev_get(ctypes.c_size_t(index)))
        for index in range(libggml.ggml_backend_dev_count())
    ]


def gpus() -> list[str]:
    libggml.ggml_backend_dev_description.restype = ctypes.c_char_p
    return [
        libggml.ggml_backend_dev_description(device).decode()
        for device in _devices()
        if libggml.ggml_backend_dev_type(device) in _GPU_DEVICE_TYPES
    ]


def has_cpu_alone() -> bool:
    """Return whether the CPU is the only back end, so that none like BLAS takes part."""
    return all(libggml.ggml_backend_dev_type(device) == _CPU_DEVICE_TYPE for device in _devices())
