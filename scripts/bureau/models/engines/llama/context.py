"""The settings of a llama.cpp context, and the memory that it needs for each token."""

from typing import Any, NamedTuple

import llama_cpp

from bureau.models.engines.llama import library
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.sizing import PASS_TOKENS


class KeyType(NamedTuple):
    number: int  # The type's number in ggml.
    bytes: float


_F16, _Q8_0, _BF16 = KeyType(1, 2), KeyType(8, 34 / 32), KeyType(30, 2)


def key_type(model: Model, independent: bool) -> KeyType:
    """Choose the data type of the attention keys.

    If keys and values have the same type, llama.cpp gives long passes a tiled kernel that rounds
    differently. Independent replies therefore need keys of another type.
    """
    if model.is_on_gpu or not independent:
        return _F16
    return _BF16 if model.is_recurrent() or model.attention_shape()[1] % 32 else _Q8_0


@llama_cpp.ggml_backend_sched_eval_callback  # type: ignore[untyped-decorator]
def _watch_nothing(*_: object) -> bool:
    """Do nothing. Without a callback, a worker stores up to 1,024 graphs, about 200 MiB."""
    return False


def settings_for(model: Model, threads: int, independent: bool) -> llama_cpp.llama_context_params:
    settings: llama_cpp.llama_context_params = llama_cpp.llama_context_default_params()
    settings.n_batch = settings.n_ubatch = PASS_TOKENS
    settings.n_threads = settings.n_threads_batch = threads
    settings.kv_unified = True
    settings.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_ENABLED
    settings.type_k = key_type(model, independent).number
    if model.split:
        settings.cb_eval = _watch_nothing
    elif model.kernels:
        settings.cb_eval = model.kernels
    return settings


def allocate(model: Model, settings: llama_cpp.llama_context_params, tokens: int) -> Any:
    settings.n_ctx = tokens
    if context := llama_cpp.llama_init_from_model(model.handle, settings):
        return context
    setting = "worker_mib" if model.split else "memory_mib"
    raise library.failure(f"cannot hold {tokens} tokens; lower engine.{setting}")
