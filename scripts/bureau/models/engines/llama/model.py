"""A model's weights in memory."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llama_cpp

from bureau.files.parts import parts_of
from bureau.models.engines.llama import kernels, library
from bureau.models.engines.llama.sizing import Footprint
from bureau.models.engines.llama.split import layer_sizes, split_layers
from bureau.models.engines.llama.tensors import tensors_in
from bureau.models.engines.llama.vocabulary import Vocabulary


class Model:
    def __init__(
        self,
        path: Path,
        gpu_layers: int = 0,
        vocabulary_only: bool = False,
        workers: Sequence[int] = (),
        own_kernels: bool = False,
    ) -> None:
        """Load the model. If `workers` lists devices, all layers are divided among them."""
        library.start()
        self.path = path
        self.is_on_gpu = bool(gpu_layers)
        self.kernels = kernels.callback() if own_kernels else None
        settings = llama_cpp.llama_model_default_params()
        settings.n_gpu_layers = gpu_layers
        settings.vocab_only = vocabulary_only
        self.split = split_layers(layer_sizes(path), len(workers)) if workers else None
        if self.split:
            # llama.cpp keeps pointers to both.
            self._devices = (ctypes.c_void_p * (len(workers) + 1))(*workers)
            self._shares = (ctypes.c_float * llama_cpp.llama_max_devices())(*self.split.counts)
            settings.devices = ctypes.cast(self._devices, ctypes.c_void_p)
            settings.tensor_split, settings.n_gpu_layers = self._shares, -1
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

    def is_recurrent(self) -> bool:
        """Return whether any layer is recurrent."""
        kinds = (llama_cpp.llama_model_is_recurrent, llama_cpp.llama_model_is_hybrid)
        return any(is_such(self.handle) for is_such in kinds)

    def short_context(self) -> int | None:
        """Return the longest context for LongRoPE's short factors, or None without LongRoPE."""
        names = (tensor.name for part in parts_of(self.path) for tensor in tensors_in(part))
        key = f"{self._metadata('general.architecture')}.rope.scaling.original_context_length"
        length = self._metadata(key)
        return int(length) if length and "rope_factors_long.weight" in names else None

    def footprint(self, per_token: float, state: int = 0) -> Footprint:
        """Return the memory footprint, given the bytes held per token and per sequence."""
        split = self.split
        share = split.most_layers if split else 1
        weights = split.most_bytes if split else llama_cpp.llama_model_size(self.handle)
        return Footprint(
            weights=weights + round(state * share),
            kv_per_token=round(per_token * share),
            on_workers=bool(split),
            vocabulary=self.vocabulary.size,
            context=llama_cpp.llama_model_n_ctx_train(self.handle),
        )

    def attention_shape(self) -> tuple[int, int, int]:
        """Return the total number of key-value heads, and the widths of a key and a value."""
        handle = self.handle
        usual = llama_cpp.llama_model_n_embd(handle) // llama_cpp.llama_model_n_head(handle)
        prefix = f"{self._metadata('general.architecture')}.attention"
        key, value = (
            int(self._metadata(f"{prefix}.{part}_length") or usual) for part in ("key", "value")
        )
        heads = llama_cpp.llama_model_n_layer(handle) * llama_cpp.llama_model_n_head_kv(handle)
        return heads, key, value

    def _metadata(self, key: str) -> str:
        buffer = ctypes.create_string_buffer(256)
        llama_cpp.llama_model_meta_val_str(self.handle, key.encode(), buffer, len(buffer))
        return buffer.value.decode()
