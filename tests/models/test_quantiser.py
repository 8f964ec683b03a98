"""Bureau's search for quantised values, against llama.cpp's."""

import gguf
import numpy as np
import pytest

from bureau.models import compiling
from bureau.models.engines.llama import quantiser
from bureau.models.engines.llama.tensors import Tensor

pytestmark = pytest.mark.skipif(not compiling.suits_processor(), reason="needs x86-64 with AVX2")


def awkward_weights(seed):
    """Parts of any size, with outliers, ties, one sign alone, one value alone, and zeros."""
    chance = np.random.default_rng(seed)
    blocks = chance.standard_t(3, (3000, 8, 32))
    blocks[:500] = blocks[:500].round()
    kinds = chance.integers(12, size=(3000, 8, 1))
    for kind, changed in enumerate((abs(blocks), -abs(blocks), blocks[:, :, :1], 0)):
        blocks = np.where(kinds == kind, changed, blocks)
    blocks[:1500] *= 0.02
    blocks[1500:] *= 10 ** chance.uniform(-42, 2, (1500, 1, 1))
    blocks[2500:] *= 10 ** chance.uniform(-16, 0, (500, 8, 1))
    blocks[-2:] = 0
    return blocks.reshape(-1, 512).astype(np.float32)


@pytest.mark.parametrize("name", ["Q4_K", "Q5_K", "Q6_K", "Q8_0"])
def test_the_bytes_are_those_of_llama_cpp(name, monkeypatch):
    kind = gguf.GGMLQuantizationType[name]
    weights, (length, size) = awkward_weights(kind), gguf.GGML_QUANT_SIZES[kind]
    tensor = Tensor("w", kind, 0, weights.size // length * size)
    assert quantiser._own_search()
    ours = quantiser.quantised(weights, len(weights), tensor).reshape(-1, size)
    monkeypatch.setattr(quantiser, "_own_search", lambda: None)
    theirs = quantiser.quantised(weights, len(weights), tensor).reshape(-1, size)
    assert not np.flatnonzero((ours != theirs).any(1)).tolist()
