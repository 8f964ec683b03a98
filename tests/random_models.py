"""Tiny GGUF models with random weights, of architectures that cannot be downloaded for a test."""

import gguf
import numpy as np

from bureau.models.engines.llama import quantiser
from bureau.models.engines.llama.tensors import tensors_in

WIDTH, HEAD, VOCABULARY = 256, 32, 333
SHORT_CONTEXT = 512
TEMPLATE = "{% for m in messages %}{{ m.content }}\n{% endfor %}"
_NORMS = {"attn_norm": [WIDTH], "ffn_norm": [WIDTH]}
_FEED_FORWARD = {"ffn_gate": [512, WIDTH], "ffn_up": [512, WIDTH], "ffn_down": [WIDTH, 512]}


def _attention(kv_heads):
    square, shared = [WIDTH, WIDTH], [kv_heads * HEAD, WIDTH]
    return {"attn_q": square, "attn_k": shared, "attn_v": shared, "attn_output": square}


def llama(writer, kv_heads=2, inner=512):
    writer.add_head_count_kv(kv_heads)
    shapes = {"ffn_gate": [inner, WIDTH], "ffn_up": [inner, WIDTH], "ffn_down": [WIDTH, inner]}
    return [_NORMS | _attention(kv_heads) | shapes] * 2, {"output_norm": [WIDTH]}


def phi3(writer):
    """With LongRoPE."""
    writer.add_head_count_kv(2)
    writer.add_rope_scaling_orig_ctx_len(SHORT_CONTEXT)
    layer = _NORMS | _attention(2) | {"ffn_up": [1024, WIDTH], "ffn_down": [WIDTH, 512]}
    factors = {f"rope_factors_{which}": [HEAD // 2] for which in ("long", "short")}
    return [layer] * 2, {"output_norm": [WIDTH], **factors}


def lfm2(writer):
    """A convolution, then attention."""
    writer.add_head_count_kv([0, 2])
    writer.add_shortconv_l_cache(3)
    shapes = {"conv": [WIDTH, 3], "in_proj": [3 * WIDTH, WIDTH], "out_proj": [WIDTH, WIDTH]}
    convolution = {f"shortconv.{name}": shape for name, shape in shapes.items()}
    attention = _attention(2) | {"attn_q_norm": [HEAD], "attn_k_norm": [HEAD]}
    layers = [_NORMS | each | _FEED_FORWARD for each in (convolution, attention)]
    return layers, {"token_embd_norm": [WIDTH]}


def _add_state_space(writer, inner, state, rank, groups):
    writer.add_ssm_conv_kernel(4)
    writer.add_ssm_inner_size(inner)
    writer.add_ssm_state_size(state)
    writer.add_ssm_time_step_rank(rank)
    writer.add_ssm_group_count(groups)


def mamba2(writer):
    """No attention at all."""
    inner, state, heads = 2 * WIDTH, 16, 8
    _add_state_space(writer, inner, state, heads, 1)
    layer = {
        "attn_norm": [WIDTH],
        "ssm_in": [2 * inner + 2 * state + heads, WIDTH],
        "ssm_conv1d": [inner + 2 * state, 4],
        "ssm_conv1d.bias": [inner + 2 * state],
        "ssm_dt.bias": [heads],
        "ssm_a": [heads, 1],
        "ssm_d": [heads, 1],
        "ssm_norm": [1, inner],
        "ssm_out": [WIDTH, inner],
    }
    return [layer] * 2, {"output_norm": [WIDTH]}


def granitehybrid(writer):
    """Granite 4: Mamba 2, then attention."""
    [recurrent, _], others = mamba2(writer)
    writer.add_head_count_kv([0, 2])
    return [_NORMS | each | _FEED_FORWARD for each in (recurrent, _attention(2))], others


def qwen35(writer):
    """A gated delta net, then gated attention."""
    heads = WIDTH // HEAD
    _add_state_space(writer, WIDTH, HEAD, heads, heads)
    writer.add_head_count_kv(2)
    writer.add_full_attention_interval(2)
    writer.add_rope_dimension_sections([6, 5, 5, 0])
    shared = {"attn_norm": [WIDTH], "post_attention_norm": [WIDTH], **_FEED_FORWARD}
    delta = {
        "attn_qkv": [3 * WIDTH, WIDTH],
        "attn_gate": [WIDTH, WIDTH],
        "ssm_conv1d": [3 * WIDTH, 4],
        "ssm_dt.bias": [heads],
        "ssm_a": [heads],
        "ssm_beta": [heads, WIDTH],
        "ssm_alpha": [heads, WIDTH],
        "ssm_norm": [HEAD],
        "ssm_out": [WIDTH, WIDTH],
    }
    gated = {"attn_q": [2 * WIDTH, WIDTH], "attn_q_norm": [HEAD], "attn_k_norm": [HEAD]}
    return [shared | delta, shared | _attention(2) | gated], {"output_norm": [WIDTH]}


def _add_vocabulary(writer):
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁"]
    tokens += [f"w{number}" for number in range(len(tokens), VOCABULARY)]
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * VOCABULARY)
    writer.add_token_types([2, 3, 3] + [6] * 256 + [1] * (VOCABULARY - 259))
    writer.add_chat_template(TEMPLATE)


def _weights(random, name, shape):
    if "rope_factors_long" in name:
        return np.full(shape, 8, np.float32)
    if "norm" in name or "rope_factors" in name or name.endswith("ssm_a"):
        return np.full(shape, -0.1 if name.endswith("ssm_a") else 1, np.float32)
    return (random.normal(size=shape) / np.sqrt(shape[-1])).astype(np.float32)


def write_model(path, architecture, tensors_a_part=0, **shape):
    """Gives the path of its first file."""
    writer = gguf.GGUFWriter(path, architecture.__name__, split_max_tensors=tensors_a_part)
    layers, others = architecture(writer, **shape)
    writer.add_block_count(len(layers))
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(shape.get("inner", 512))
    writer.add_head_count(0 if architecture is mamba2 else WIDTH // HEAD)
    writer.add_layer_norm_rms_eps(1e-5)
    _add_vocabulary(writer)
    shapes = {"token_embd": [VOCABULARY, WIDTH], "output": [VOCABULARY, WIDTH], **others}
    shapes |= {f"blk.{n}.{k}": each for n, layer in enumerate(layers) for k, each in layer.items()}
    random = np.random.default_rng(0)
    for name, each in shapes.items():
        suffix = "" if name.endswith((".bias", "ssm_a", "ssm_d")) else ".weight"
        writer.add_tensor(name + suffix, _weights(random, name, each))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return writer.format_shard_names(path)[0]


def quantise(path, kind):
    """By llama.cpp's quantiser alone."""
    quantiser.lay_out(path, target := path.with_name(f"{kind}.gguf"), kind)
    assert kind[:4] in {gguf.GGMLQuantizationType(each.type).name for each in tensors_in(target)}
    return target
