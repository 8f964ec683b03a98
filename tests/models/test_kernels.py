"""Bureau's own kernels against llama.cpp's, on tiny models with random weights."""

import platform
from contextlib import closing
from functools import cache

import numpy as np
import pytest

from asking import SETTINGS
from bureau.models import compiling
from bureau.models.engines.llama import invariance, kernels
from bureau.models.engines.llama.identity import has_own_kernels
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.pool import Row
from bureau.models.engines.llama.sizing import Shape
from random_models import VOCABULARY, llama, quantise, write_model

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="they are for x86-64")
TOKENS = np.random.default_rng(0).integers(VOCABULARY, size=70).tolist()


def logits_in_passes(path, sizes, own_kernels=True, threads=2):
    with (
        closing(Model(path, own_kernels=own_kernels)) as model,
        closing(invariance.Probe(model, Shape(256, 256, 1), threads)) as pool,
    ):
        stream, found = pool.open(), []
        for size in sizes:
            start = len(found)
            rows = [Row([stream], at, TOKENS[at], True) for at in range(start, start + size)]
            found += [each.copy() for each in pool.decode(rows)]
    return np.array(found)


@pytest.mark.parametrize(
    ("kind", "kv_heads"), [("Q4_K_M", 2), ("Q5_K_M", 1), ("Q6_K", 4), ("Q4_K_S", 8), ("Q8_0", 2)]
)
def test_they_are_as_exact_as_llama_cpps_and_the_same_in_any_pass(tmp_path, kind, kv_heads):
    # A row of Q8_0 need not fill its last block of 256.
    inner = 352 if kind == "Q8_0" else 512
    full = write_model(tmp_path / "m.gguf", llama, kv_heads=kv_heads, inner=inner)
    path = quantise(full, kind)
    ours, stock = (logits_in_passes(path, [70], own) for own in (True, False))
    exact = logits_in_passes(full, [70], own_kernels=False)
    assert np.abs(ours - exact).mean() < 1.03 * np.abs(stock - exact).mean()
    # Each layer rounds its input to 8 bits, which turns any small difference into one of this size.
    assert 0 < np.abs(ours - stock).mean() < 0.04 * ours.std()
    for sizes, threads in (([1, 2, 3, 4, 7, 8, 9, 11, 25], 2), ([1] * 70, 1), ([17, 53], 3)):
        assert np.array_equal(logits_in_passes(path, sizes, threads=threads), ours)


@pytest.mark.skipif(compiling.flags() == compiling.FLAGS, reason="this processor has no VNNI")
@pytest.mark.parametrize("kind", ["Q4_K_M", "Q5_K_M", "Q8_0"])  # Two have tensors in Q6_K too.
def test_avx2_and_avx_512_give_the_same_bits(tmp_path, monkeypatch, kind):
    path = quantise(write_model(tmp_path / "m.gguf", llama), kind)
    wide, free = logits_in_passes(path, [70]), kernels.free_rows(4)
    monkeypatch.setattr(compiling, "flags", lambda: compiling.FLAGS)
    monkeypatch.setattr(kernels, "_loaded", cache(kernels._loaded.__wrapped__))
    assert (free, kernels.free_rows(4)) == (12, 4)
    assert np.array_equal(logits_in_passes(path, [70]), wide)


def test_attention_and_the_gate_alone_match_to_the_rounding_of_a_query(tmp_path):
    path = write_model(tmp_path / "m.gguf", llama)
    ours, stock = (logits_in_passes(path, [70], own) for own in (True, False))
    assert 0 < np.abs(ours - stock).mean() < 0.01 * ours.std()


def test_no_pass_needs_padding(tmp_path):
    path = quantise(write_model(tmp_path / "m.gguf", llama), "Q4_K_M")
    with (
        closing(Model(path, own_kernels=True)) as model,
        closing(invariance.Probe(model, Shape(256, 256, 1), 2)) as probe,
    ):
        assert invariance.least_rows(probe) == 1


def test_without_a_compiler_llama_cpps_are_used(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BUREAU_MODELS", str(tmp_path))
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setattr(kernels, "_loaded", kernels._loaded.__wrapped__)
    assert not has_own_kernels(SETTINGS)
    assert "kernels cannot be built" in capsys.readouterr().err
