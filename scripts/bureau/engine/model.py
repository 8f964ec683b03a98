"""A loaded model and its streams: the calls into llama.cpp that hold memory."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from bureau.engine import library
from bureau.engine.sizing import CHUNK_TOKENS, Footprint
from bureau.engine.vocabulary import Vocabulary
from bureau.errors import BureauError

Logits = NDArray[np.float32]


class Model:
    def __init__(self, path: Path, gpu_layers: int = 0, vocabulary_only: bool = False) -> None:
        library.start()
        self.path = path
        settings = llama_cpp.llama_model_default_params()
        settings.n_gpu_layers = gpu_layers
        settings.vocab_only = vocabulary_only
        # Repacked weights are a second copy, and their kernels round by a row's place in the batch.
        settings.use_extra_bufts = False
        self.handle: Any = llama_cpp.llama_model_load_from_file(os.fsencode(path), settings)
        if not self.handle:
            raise library.failure(f"{path} is not a whole GGUF model that this build can load")
        self.vocabulary = Vocabulary(self.handle)

    def close(self) -> None:
        llama_cpp.llama_model_free(self.handle)

    def parameters(self) -> int:
        return int(llama_cpp.llama_model_n_params(self.handle))

    def footprint(self) -> Footprint:
        handle = self.handle
        if llama_cpp.llama_model_is_recurrent(handle) or llama_cpp.llama_model_is_hybrid(handle):
            raise BureauError(f"{self.path}: recurrent models cannot be run; use a transformer")
        heads = llama_cpp.llama_model_n_head(handle)
        usual = llama_cpp.llama_model_n_embd(handle) // heads
        prefix = f"{self._metadata('general.architecture')}.attention"
        width = sum(
            int(self._metadata(f"{prefix}.{part}_length") or usual) for part in ("key", "value")
        )
        kv_heads = llama_cpp.llama_model_n_layer(handle) * llama_cpp.llama_model_n_head_kv(handle)
        return Footprint(
            weights=self.path.stat().st_size,
            kv_per_token=2 * kv_heads * width,
            heads=heads,
            vocabulary=self.vocabulary.size,
            context=llama_cpp.llama_model_n_ctx_train(handle),
        )

    def _metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        llama_cpp.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode()


class Row(NamedTuple):
    stream: int
    position: int
    token: int
    wants_logits: bool


def prompt_rows(stream: int, start: int, tokens: Sequence[int]) -> list[Row]:
    last = start + len(tokens) - 1
    return [Row(stream, at, token, at == last) for at, token in enumerate(tokens, start)]


class Streams:
    """`count` sequences of up to `length` tokens, each with a KV buffer of its own."""

    def __init__(self, model: Model, count: int, length: int, threads: int) -> None:
        self.count = count
        self.vocabulary = model.vocabulary
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx = count * length
        settings.n_seq_max = count
        settings.n_batch = settings.n_ubatch = CHUNK_TOKENS
        settings.n_threads = settings.n_threads_batch = threads
        # With a shared buffer or flash attention, sums depend on what else is in the batch.
        settings.kv_unified = False
        settings.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        self._adjust(settings)
        self._context: Any = llama_cpp.llama_init_from_model(model.handle, settings)
        if not self._context:
            raise library.failure(f"cannot hold {count} x {length} tokens; lower engine.memory_mib")
        self._memory: Any = llama_cpp.llama_get_memory(self._context)
        self._batch: Any = llama_cpp.llama_batch_init(CHUNK_TOKENS, 0, 1)

    def _adjust(self, settings: llama_cpp.llama_context_params) -> None:
        """For a subclass that needs other settings."""

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._context)

    def decode(self, rows: Sequence[Row]) -> list[Logits]:
        """One pass over the weights. Gives the logits of the rows that want them."""
        # llama.cpp aborts the process on these, with no way to catch it.
        if len(rows) > CHUNK_TOKENS or not all(0 <= row.stream < self.count for row in rows):
            raise ValueError("the rows do not fit these streams")
        batch = self._batch
        batch.n_tokens = len(rows)
        for index, row in enumerate(rows):
            batch.token[index] = row.token
            batch.pos[index] = row.position
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = row.stream
            batch.logits[index] = row.wants_logits
        if llama_cpp.llama_decode(self._context, batch):
            raise library.failure("the model failed on a batch")
        shape = (self.vocabulary.size,)
        return [
            np.ctypeslib.as_array(
                llama_cpp.llama_get_logits_ith(self._context, index), shape
            ).copy()
            for index, row in enumerate(rows)
            if row.wants_logits
        ]

    def read(self, stream: int, start: int, tokens: Sequence[int]) -> Logits:
        """Put `tokens` in the stream from `start` on, and give the logits after the last."""
        self.rewind(stream, start)
        rows = prompt_rows(stream, start, tokens)
        # Even chunks: a short last one would be given to another kernel.
        chunks = -(-len(rows) // CHUNK_TOKENS)
        for index in range(chunks):
            logits = self.decode(
                rows[index * len(rows) // chunks : (index + 1) * len(rows) // chunks]
            )
        return logits[0]

    def rewind(self, stream: int, length: int) -> None:
        llama_cpp.llama_memory_seq_rm(self._memory, stream, length, -1)

    def copy(self, source: int, target: int) -> None:
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, -1, -1)
