"""Which of a model's layers each worker gets."""

import ctypes
import os
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from llama_cpp._ggml import libggml

from bureau.engine import library


@dataclass(frozen=True)
class Split:
    counts: list[int]  # Of each worker. The output layer counts as one, and is the last.
    most_bytes: int  # Of any worker.
    most_layers: float  # As a share of all.


def split_layers(sizes: list[int], workers: int) -> Split:
    """Runs of layers with about the same bytes. `sizes` ends with the output layer's."""
    owners = [
        workers * (2 * end - size) // (2 * sum(sizes))
        for size, end in zip(sizes, accumulate(sizes), strict=True)
    ]
    held = Counter[int]()
    for owner, size in zip(owners, sizes, strict=True):
        held[owner] += size
    layers = max(Counter(owners[:-1]).values()) / (len(sizes) - 1)
    return Split([owners.count(each) for each in range(workers)], max(held.values()), layers)


class _Reading(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))


def layer_sizes(path: Path) -> list[int]:
    """By llama.cpp's own reader; the Python one takes seconds over the vocabulary."""
    library.start()
    libggml.gguf_init_from_file.restype = ctypes.c_void_p
    libggml.gguf_get_tensor_name.restype = ctypes.c_char_p
    libggml.gguf_get_tensor_size.restype = ctypes.c_size_t
    if not (
        file := ctypes.c_void_p(libggml.gguf_init_from_file(os.fsencode(path), _Reading(True)))
    ):
        raise library.failure(f"{path} is not a whole GGUF model that this build can load")
    sizes = Counter[str]()
    for index in map(ctypes.c_int64, range(libggml.gguf_get_n_tensors(file))):
        name = libggml.gguf_get_tensor_name(file, index).decode().removeprefix("blk.")
        sizes[name.partition(".")[0]] += libggml.gguf_get_tensor_size(file, index)
    libggml.gguf_free(file)
    layers = [sizes[name] for name in sorted(filter(str.isdigit, sizes), key=int)]
    return [*layers, sizes["output"] or sizes["token_embd"]]
