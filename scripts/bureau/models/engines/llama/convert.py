"""Conversion of Llama-layout safetensors to GGUF, with one tensor in memory at a time.

A "hollow" model has the full metadata, but only two rows of zeros in each matrix. llama.cpp
quantises it to choose each tensor's type, and the real weights are then filled in.

`make reference` compares converted models with transformers. Granite's large divergence comes from
4-bit quantisation and not from this code: on the second reference chat it is 0.14 in Q4_K_M and
0.004 in Q8_0.
"""

import json
import os
import struct
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import gguf
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.engines.llama import quantiser
from bureau.models.engines.llama.architectures import REMEDY, architecture_of
from bureau.models.engines.llama.tensors import Tensor, tensors_in
from bureau.models.progress import ByteBar

LLAMA3_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# A tokenizer's splitting stages, and llama.cpp's name for them.
PRE_TOKENIZERS = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (LLAMA3_SPLIT, "ByteLevel"): "llama-bpe",
}


class _Original(NamedTuple):
    file: Path
    name: str
    shape: list[int]

    @property
    def hollow_shape(self) -> list[int]:
        """Return the shape with two rows, as llama.cpp would not quantise a single row."""
        return [2, *self.shape[1:]] if self.shape[1:] else self.shape


def read_json(path: Path) -> Record:
    try:
        content: Record = json.loads(path.read_bytes())
    except ValueError as error:
        raise BureauError(f"{path}: not JSON ({error})") from None
    return content


def pre_tokenizer_name(tokenizer: Record) -> str:
    splitter = tokenizer.get("pre_tokenizer") or {}
    stages = tuple(
        stage.get("pattern", {}).get("Regex") or stage.get("type")
        for stage in splitter.get("pretokenizers", [splitter])
    )
    if tokenizer["model"].get("type") != "BPE" or stages not in PRE_TOKENIZERS:
        raise BureauError(
            f"cannot convert its tokenizer, which is not the byte-level BPE of SmolLM, GPT-2 "
            f"or Llama 3. {REMEDY}"
        )
    return PRE_TOKENIZERS[stages]


def convert(folder: Path, weights: list[Path], target: Path, kind: str) -> None:
    """Write the model in `folder` as a GGUF with the quantisation `kind`."""
    config = read_json(folder / "config.json")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    originals = {}
    for original in (each for file in weights for each in _originals_in(file)):
        renamed = names.get_name(original.name, try_suffixes=(".weight",))
        if renamed is None:
            raise BureauError(
                f"{original.file}: cannot convert the tensor {original.name}. {REMEDY}"
            )
        originals[renamed] = original
    # A fixed name: what a killed run leaves behind is overwritten by the next.
    hollow = target.with_name("full.partial")
    try:
        write_hollow(folder, config, originals, hollow)
        quantiser.lay_out(hollow, target, kind)
        _restore_rows(target, originals)
    finally:
        hollow.unlink(missing_ok=True)
    tensors = tensors_in(target)
    with (
        target.open("r+b") as file,
        ByteBar(desc=f"{kind}.gguf", total=sum(tensor.size for tensor in tensors)) as bar,
    ):
        for tensor in tensors:
            file.seek(tensor.offset)
            file.write(_quantised(originals[tensor.name], tensor, config).data)
            bar.update(tensor.size)


def write_hollow(folder: Path, config: Record, originals: dict[str, _Original], path: Path) -> None:
    """Write the model with a few rows of zeros for each matrix, which are quickly quantised."""
    architecture = architecture_of(config)
    writer = gguf.GGUFWriter(path, architecture.name)
    _add_shape(writer, config)
    for key, add in architecture.scales.items():
        add(writer, config[key])
    _add_vocabulary(writer, folder, config["vocab_size"])
    room = writer.data_alignment
    for name, original in originals.items():
        kind = np.dtype(np.float32 if len(original.shape) == 1 else np.float16)
        size = prod(original.hollow_shape) * kind.itemsize
        writer.add_tensor_info(name, original.hollow_shape, kind, size)
        room += writer.ggml_pad(size, writer.data_alignment)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    os.truncate(path, path.stat().st_size + room)


def _restore_rows(path: Path, originals: dict[str, _Original]) -> None:
    """Give each tensor of a hollow model its full shape, and room for its weights."""
    tensors, room = tensors_in(path), 0
    header = bytearray(path.read_bytes()[: tensors[0].offset])
    for tensor in tensors:
        original = originals[tensor.name]
        shape, name = original.shape, struct.pack("<Q", len(tensor.name)) + tensor.name.encode()
        # In the header, a name is followed by its tensor's rank, shape, type and place.
        entry = len(shape), *reversed(shape), tensor.type, room
        struct.pack_into(f"<I{len(shape)}QIQ", header, header.rindex(name) + len(name), *entry)
        size = tensor.size * shape[0] // original.hollow_shape[0]
        room += gguf.GGUFWriter.ggml_pad(size, gguf.GGUF_DEFAULT_ALIGNMENT)
    path.write_bytes(header)
    os.truncate(path, len(header) + room)


def _add_shape(writer: gguf.GGUFWriter, config: Record) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    tokens = [f"[PAD{index}]" for index in range(size)]
    types = [gguf.TokenType.UNUSED] * size
    for text, index in tokenizer["model"]["vocab"].items():
        tokens[index], types[index] = text, gguf.TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], types[added["id"]] = added["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter := pre_tokenizer_name(tokenizer))
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    special = gguf.SpecialVocab(folder, load_merges=True)
    # A chat prompt has the tokens that its template writes, and no others. Unless the file says
    # so, llama.cpp puts a BOS token first for any tokenizer that splits as Llama 3's does.
    if special.add_special_token.get("bos") or splitter == "llama-bpe":
        special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)


def _originals_in(file: Path) -> list[_Original]:
    try:
        with safe_open(file, framework="numpy") as tensors:
            names = sorted(tensors.keys())
            return [
                _Original(file, name, tensors.get_slice(name).get_shape())
                for name in names
                if not name.endswith("rotary_emb.inv_freq")
            ]
    except SafetensorError as error:
        raise BureauError(f"{file}: damaged ({error}); delete it and run again") from None


def _quantised(original: _Original, tensor: Tensor, config: Record) -> NDArray[np.uint8]:
    import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16, and is slow to import)

    heads = config["num_attention_heads"]
    rotated = {"q_proj": heads, "k_proj": config.get("num_key_value_heads") or heads}
    with safe_open(original.file, framework="numpy") as tensors:
        if len(original.shape) == 1:
            return quantiser.quantised(tensors.get_tensor(original.name)[None], 1, tensor)
        # A few rows at a time are read much faster, as they need no fresh memory.
        rows = tensors.get_slice(original.name)
        if count := rotated.get(original.name.split(".")[-2]):
            rows = _pair_rotary_rows(rows[:], count)
        return quantiser.quantised(rows, original.shape[0], tensor)


def _pair_rotary_rows(tensor: NDArray[Any], heads: int) -> NDArray[Any]:
    """Reorder each head's rows: transformers pairs its halves, and llama.cpp adjacent rows."""
    halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
    return halves.swapaxes(1, 2).reshape(tensor.shape)
