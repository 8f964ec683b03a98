"""The architectures that can be converted. All have Llama's tensors."""

from collections.abc import Callable
from dataclasses import dataclass, field

import gguf

from bureau.files.errors import BureauError
from bureau.files.records import Record

REMEDY = (
    "Name a GGUF of this model instead (`repo` with `file`, or `path`); "
    "llama.cpp's convert_hf_to_gguf.py makes one"
)
_SHAPE_KEYS = (
    "hidden_size", "intermediate_size", "max_position_embeddings", "num_attention_heads",
    "num_hidden_layers", "rms_norm_eps", "vocab_size",
)  # fmt: skip


@dataclass(frozen=True)
class Architecture:
    name: str  # The architecture's name in llama.cpp.
    # The further keys of its config.json, each with the method that writes it.
    scales: dict[str, Callable[[gguf.GGUFWriter, float], None]] = field(default_factory=dict)
    # Whether llama.cpp rotates the queries and keys of a layer. No key in the file can change it.
    rotates: Callable[[int], bool] = lambda layer: True


ARCHITECTURES = {
    "LlamaForCausalLM": Architecture("llama"),
    "SmolLM3ForCausalLM": Architecture("smollm3", rotates=lambda layer: layer % 4 != 3),
    "GraniteForCausalLM": Architecture(
        "granite",
        scales={
            "attention_multiplier": gguf.GGUFWriter.add_attention_scale,
            "embedding_multiplier": gguf.GGUFWriter.add_embedding_scale,
            "residual_multiplier": gguf.GGUFWriter.add_residual_scale,
            "logits_scaling": gguf.GGUFWriter.add_logit_scale,
        },
    ),
}


def architecture_of(config: Record) -> Architecture:
    """Return the config's architecture, refusing any feature that conversion would lose."""
    name = ", ".join(config.get("architectures") or ["unnamed"])
    if name not in ARCHITECTURES:
        raise BureauError(f"cannot convert the architecture {name}. {REMEDY}")
    architecture = ARCHITECTURES[name]
    for feature in ("rope_scaling", "attention_bias", "mlp_bias", "quantization_config"):
        if config.get(feature):
            raise BureauError(f"cannot convert a {name} that has {feature}. {REMEDY}")
    if config.get("rope_parameters", {}).get("rope_type", "default") != "default":
        raise BureauError(f"cannot convert a {name} that has rope_scaling. {REMEDY}")
    rotated = config.get("no_rope_layers") or []
    expected = list(map(architecture.rotates, range(len(rotated))))
    if config.get("use_sliding_window") or rotated != expected:
        raise BureauError(f"cannot convert a {name} with such layers. {REMEDY}")
    if config.get("hidden_act", "silu") != "silu":
        raise BureauError(f"cannot convert the activation {config['hidden_act']}. {REMEDY}")
    for key in (*_SHAPE_KEYS, *architecture.scales):
        if config.get(key) is None:
            raise BureauError(f"cannot convert it, as its config.json has no {key}. {REMEDY}")
    return architecture
