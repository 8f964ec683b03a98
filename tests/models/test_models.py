"""Fetching and converting, against a hub that the test serves on loopback."""

import json
import shutil
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
import numpy as np
import pytest
from safetensors.numpy import load_file, save

from bureau.files import parts
from bureau.files.errors import BureauError
from bureau.files.folders import repository_folder
from bureau.files.records import file_digest
from bureau.models import hub
from bureau.models.card import make_card, weights_of
from bureau.models.engines.embedder.store import obtain_embedder
from bureau.models.engines.llama.store import obtain
from hubs import as_the_hub
from random_models import llama, write_model

pytestmark = [pytest.mark.slow, pytest.mark.versions]

HUB_FILE = {"repo": "owner/model", "file": "m.gguf"}
CONVERTED = {"repo": "owner/model", "quantise": "Q8_0"}
WEIGHTS = bytes(range(256)) * 8192


@pytest.fixture
def server(tmp_path, monkeypatch, card):
    with as_the_hub({"m.gguf": WEIGHTS}, tmp_path, monkeypatch) as server:
        yield server


@pytest.fixture(scope="session")
def originals(card, pytestconfig):
    folder = pytestconfig.cache.mkdir(f"originals-{card['source']['revision']}")
    names = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    source = card["source"]
    return {name: hub.download(source["repo"], source["revision"], name, folder) for name in names}


def test_a_stored_model_is_fetched_again_only_if_it_is_damaged(server):
    path, checksum = obtain(HUB_FILE)
    obtain(HUB_FILE)
    assert len(server.transfers) == 1
    path.write_bytes(WEIGHTS[:100])
    assert obtain(HUB_FILE) == (path, checksum) and path.read_bytes() == WEIGHTS


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_an_embedder_that_was_cut_short_is_fetched_again(server, name):
    weights = save({"w": np.ones(99, np.float32)})
    server.files = {"config.json": b"{ }", "tokenizer.json": b"{ }", "model.safetensors": weights}
    source = {"repo": "owner/model", "revision": "main"}
    path = obtain_embedder(source) / name
    path.write_bytes(server.files[name][:-1])
    obtain_embedder(source)
    assert path.read_bytes() == server.files[name] and server.transfers[3:] == [(name, 0)]


def test_a_model_that_cannot_be_had_is_an_error(server):
    with pytest.raises(BureauError, match=r"refuses other.gguf of owner/model .*HTTP 404"):
        obtain(HUB_FILE | {"file": "other.gguf"})
    with pytest.raises(BureauError, match=r"m\.gguf is not a whole GGUF"):
        make_card("m", HUB_FILE)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"architectures": ["Qwen2ForCausalLM"]}, "Qwen2ForCausalLM"),
        ({"rope_scaling": {"factor": 8}}, "rope_scaling"),
        ({"architectures": ["SmolLM3ForCausalLM"], "no_rope_layers": [1, 0]}, "such layers"),
        ({"vocab_size": None}, "has no vocab_size"),
        ({}, "tokenizer"),
    ],
)
def test_what_cannot_be_converted_is_named_before_the_weights_are_fetched(
    originals, server, change, cause
):
    config = json.loads(originals["config.json"].read_bytes()) | change
    server.files["config.json"] = json.dumps(config).encode()
    server.files["tokenizer.json"] = b'{"model": {"type": "Unigram"}}'
    server.files["model.safetensors"] = WEIGHTS
    with pytest.raises(BureauError, match=f"{cause}.*Name a GGUF"):
        obtain(CONVERTED)
    assert "model.safetensors" not in dict(server.transfers)


def test_damaged_originals_are_named(originals, server):
    server.files = {name: path.read_bytes()[: 1 << 22] for name, path in originals.items()}
    with pytest.raises(BureauError, match=r"model\.safetensors: damaged"):
        obtain(CONVERTED)


def test_weights_in_several_files_are_converted(originals, server, card, capsys):
    tensors = load_file(originals["model.safetensors"])
    places = {name: f"part-{len(name) % 2}.safetensors" for name in tensors}
    server.files = {name: path.read_bytes() for name, path in originals.items()}
    del server.files["model.safetensors"]
    server.files["model.safetensors.index.json"] = json.dumps({"weight_map": places}).encode()
    for part in set(places.values()):
        server.files[part] = save({name: t for name, t in tensors.items() if places[name] == part})
    converted = make_card("parts", CONVERTED)
    assert converted["sha256"] == card["sha256"]
    kept = {path.name for path in Path(converted["path"]).parent.iterdir()} - {".lock"}
    assert "Q8_0.gguf: 100%" in capsys.readouterr().err
    assert kept == {"Q8_0.gguf", "Q8_0.gguf.sha256"}


def test_a_stored_conversion_that_adds_a_stray_token_is_converted_again(originals, server, card):
    server.files = {name: path.read_bytes() for name, path in originals.items()}
    path = repository_folder("owner/model", "main") / "Q8_0.gguf"
    path.parent.mkdir(parents=True)
    write_model(path, llama)  # Its vocabulary asks for a BOS token.
    path.with_suffix(".gguf.sha256").write_text(file_digest(path))
    assert obtain(CONVERTED) == (path, card["sha256"])


def test_a_split_gguf_is_fetched_whole_and_again_if_a_part_is_damaged(server):
    server.files = {f"q4/m-0000{n}-of-00002.gguf": WEIGHTS[n:] for n in (1, 2)}
    source = HUB_FILE | {"file": "q4/m-00001-of-00002.gguf"}
    path, checksum = obtain(source)
    (second := path.with_name("m-00002-of-00002.gguf")).write_bytes(b"cut")
    assert obtain(source) == (path, checksum) and second.read_bytes() == WEIGHTS[2:]


def test_a_large_file_is_read_again_only_if_it_changed_or_on_another_day(tmp_path, monkeypatch):
    monkeypatch.setenv("BUREAU_MODELS", str(tmp_path))
    monkeypatch.setattr(parts, "_LEAST_REMEMBERED_BYTES", 1)
    read = []
    monkeypatch.setattr(parts, "file_digest", lambda path: read.append(path) or file_digest(path))
    for changes, content in enumerate((b"first", b"another"), 1):
        (path := tmp_path / "m.gguf").write_bytes(content)
        assert parts.model_digest(path) == parts.model_digest(path) == file_digest(path)
        assert len(read) == changes
    monkeypatch.setattr(parts, "date", SimpleNamespace(today=lambda: date.max))
    assert parts.model_digest(path) == file_digest(path) and len(read) == 3


def test_a_local_file_is_known_by_its_content(card, tmp_path):
    path = Path(shutil.copy(card["path"], tmp_path / "meu modelo.gguf"))
    local = make_card("mine", {"path": str(path)})
    assert local["sha256"] == card["sha256"] and weights_of(local) == path
    with path.open("ab") as file:
        file.write(b"\0")
    with pytest.raises(BureauError, match="has changed"):
        weights_of(local)
