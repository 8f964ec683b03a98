"""Listing a GGUF file's tensors with llama.cpp's reader, as the Python one takes seconds."""

import ctypes
import os
from dataclasses import dataclass
from pathlib import Path

from llama_cpp._ggml import libggml

from bureau.models.engines.llama import library


@dataclass(frozen=True)
class Tensor:
    name: str
    type: int  # The type's number in ggml.
    offset: int  # From the start of its file.
    size: int


class _Reading(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))


def tensors_in(path: Path) -> list[Tensor]:
    library.start()
    libggml.gguf_init_from_file.restype = ctypes.c_void_p
    libggml.gguf_get_tensor_name.restype = ctypes.c_char_p
    libggml.gguf_get_tensor_size.restype = ctypes.c_size_t
    libggml.gguf_get_tensor_offset.restype = ctypes.c_size_t
    libggml.gguf_get_data_offset.restype = ctypes.c_size_t
    if not (
        file := ctypes.c_void_p(libggml.gguf_init_from_file(os.fsencode(path), _Reading(True)))
    ):
        raise library.failure(f"{path} is not a whole GGUF model that this build can load")
    tensors = [
        Tensor(
            libggml.gguf_get_tensor_name(file, index).decode(),
            libggml.gguf_get_tensor_type(file, index),
            libggml.gguf_get_data_offset(file) + libggml.gguf_get_tensor_offset(file, index),
            libggml.gguf_get_tensor_size(file, index),
        )
        for index in map(ctypes.c_int64, range(libggml.gguf_get_n_tensors(file)))
    ]
    libggml.gguf_free(file)
    return tensors
