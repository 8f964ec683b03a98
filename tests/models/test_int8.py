"""The embedders in 8 bits, against the same weights in 32."""

import random
from functools import cache

import numpy as np
import pytest

from bureau.files.records import read_record, write_records
from bureau.models import compiling
from bureau.models.card import make_card
from bureau.models.engines import Settings
from bureau.models.engines.embedder import Embedder, int8
from bureau.models.engines.embedder.embedding import open_encoder
from bureau.workflow.rules import fetch_embedder
from tickets import tickets

pytestmark = pytest.mark.skipif(not compiling.suits_processor(), reason="needs x86-64 with AVX2")

# Of many lengths, up to several windows.
WORDS = " ".join(row["text"] for row in tickets(40)).split()
TEXTS = [" ".join(WORDS[n : 2 * n + 1]) for n in (*range(40), 150)] + ["", "日本語", "a " * 300]


def card_of(defaults, name, precision):
    return make_card(name, {"embedder": defaults["embedders"][name] | {"precision": precision}})


def vectors(card, texts=TEXTS, threads=2):
    return open_encoder(card, threads).encode(texts)


@pytest.mark.parametrize("name", ["english", "english-large"])
def test_vectors_hardly_change(defaults, name):
    exact, rounded = (vectors(card_of(defaults, name, each)) for each in ("float32", "int8"))
    cosines = (exact * rounded).sum(1)
    assert cosines.min() > 0.97 and 0.99 < cosines.mean() < 0.99999


def test_a_vector_does_not_depend_on_its_batch_or_the_threads(defaults):
    card = card_of(defaults, "english", "int8")
    together, chosen = vectors(card, TEXTS * 3), random.Random(0).sample(range(len(TEXTS)), 12)
    alone = open_encoder(card, 1)
    assert np.array_equal([alone.encode([TEXTS[n]])[0] for n in chosen], together[chosen])


@pytest.mark.skipif(compiling.flags() == compiling.FLAGS, reason="this processor has no VNNI")
@pytest.mark.parametrize("name", ["english", "english-large"])
def test_avx2_and_avx_512_give_the_same_bits(defaults, monkeypatch, name):
    card = card_of(defaults, name, "int8")
    wide, library = vectors(card), int8.kernels()
    monkeypatch.setattr(compiling, "flags", lambda: compiling.FLAGS)
    monkeypatch.setattr(int8, "kernels", cache(int8.kernels.__wrapped__))
    assert int8.kernels()._name != library._name
    assert np.array_equal(vectors(card), wide)


def test_without_a_compiler_32_bits_are_used_and_cached_as_such(
    defaults, tmp_path, monkeypatch, capsys
):
    exact, rounded = (card_of(defaults, "english", each) for each in ("float32", "int8"))
    settings = Settings(**defaults["engine"])
    usual = Embedder().identities(exact, settings)
    assert not any(each in usual for each in Embedder().identities(rounded, settings))
    monkeypatch.setattr(compiling, "models_folder", lambda: tmp_path)
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setattr(int8, "kernels", int8.kernels.__wrapped__)
    assert Embedder().identities(rounded, settings) == usual
    assert np.array_equal(vectors(rounded, TEXTS[:3]), vectors(exact, TEXTS[:3]))
    assert "8-bit embedder cannot be built" in capsys.readouterr().err
    made_without = card_of(defaults, "english", "int8")
    monkeypatch.undo()
    assert Embedder().identities(made_without, settings) == usual


def test_each_processor_gets_kernels_that_it_can_run_from_a_shared_folder(tmp_path, monkeypatch):
    (tmp_path / "a.c").write_text("int a;")
    monkeypatch.setattr(compiling, "models_folder", lambda: tmp_path / "shared")
    older = dict.fromkeys(("AVX2", "FMA3", "F16C"), True)
    newer = older | {f"AVX512{name}": True for name in ("F", "BW", "VL", "VNNI")}

    def library_on(features):
        monkeypatch.setattr(compiling, "__cpu_features__", features)
        return compiling.suits_processor() and compiling.compiled(tmp_path)

    wide = library_on(newer)
    monkeypatch.setenv("CC", "no-such-compiler")
    assert (narrow := library_on(older)) != wide and not library_on({"AVX": True})
    wide.unlink()
    assert library_on(newer) == narrow


@pytest.mark.parametrize(
    ("name", "given", "precision"),
    [
        ("english", {}, "int8"),
        ("english", {"precision": "float32"}, "float32"),
        ("english-large", {}, "int8"),
        ("english-large", {"repo": "me/mine"}, None),
    ],
)
def test_8_bits_are_chosen_unasked_only_for_models_that_are_known_to_bear_it(
    defaults, tmp_path, monkeypatch, name, given, precision
):
    monkeypatch.setattr(fetch_embedder, "make_card", lambda _, source: source["embedder"])
    brief = {"embedder": name, "learned": "answers", "longest": 9}
    brief["characters"] = 9
    write_records(tmp_path / "brief", [brief])
    settings = {"longer_than": 0, "needs_vectors": True, "cached_only": False}
    settings["embedders"] = {name: defaults["embedders"][name] | given}
    fetch_embedder.run(tmp_path / "brief", settings, tmp_path / "card")
    assert read_record(tmp_path / "card").get("precision") == precision
