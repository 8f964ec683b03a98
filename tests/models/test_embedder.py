"""Real embedders, against the vectors of sentence-transformers."""

import json
import shutil
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from bureau.files.errors import BureauError
from bureau.files.folders import repository_folder
from bureau.files.processes import child
from bureau.files.shipped import ROOT
from bureau.models.card import make_card
from bureau.models.engines import Settings
from bureau.models.engines.embedder.encoder import Encoder
from bureau.models.engines.embedder.store import obtain_embedder, usage
from bureau.models.replies import reply_to
from bureau.models.request import Request
from bureau.models.vectors import as_matrix
from hubs import as_the_hub

REFERENCE = json.loads((ROOT / "tests/reference_vectors.json").read_bytes())
SOURCE = {"repo": "some/embedder", "revision": "main"}
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"


@pytest.mark.parametrize("model", REFERENCE["models"], ids=["mean", "cls", "prefix", "mpnet"])
def test_vectors_are_those_of_sentence_transformers(model, defaults, tmp_path_factory):
    card = make_card("embedder", {"embedder": model["source"]})
    asked = [Request([{"role": "user", "content": t}], embed=True) for t in REFERENCE["texts"]]
    # One cache for all, so that a vector of another pooling would be served if it could be.
    cache = tmp_path_factory.getbasetemp() / "vectors"
    replies = reply_to(asked, card, Settings(**defaults["engine"]), cache)
    found = as_matrix([reply["vector"] for reply in replies])[:, :16]
    assert found == pytest.approx(np.array(model["vectors"]), abs=1e-3)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with as_the_hub({}, tmp_path, monkeypatch) as server:
        yield server


@pytest.mark.parametrize(
    ("files", "pooling", "prefix"),
    [
        ({}, "mean", ""),
        ({POOLING: {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}}, "cls", ""),
        ({POOLING: {"pooling_mode": "cls"}, PROMPTS: {"prompts": {"query": "q: "}}}, "cls", ""),
        ({PROMPTS: {"prompts": {"query": "q: "}, "default_prompt_name": "query"}}, "mean", "q: "),
    ],
)
def test_a_models_own_settings_are_followed_and_fetched_once(hub, files, pooling, prefix):
    hub.files |= {name: json.dumps(each).encode() for name, each in files.items()}
    assert usage(SOURCE) == {"pooling": pooling, "prefix": prefix}
    hub.refusals += [(500, {})] * 8
    assert usage(SOURCE) == {"pooling": pooling, "prefix": prefix}


def test_another_pooling_is_refused(hub):
    hub.files[POOLING] = b'{"pooling_mode_lasttoken": true}'
    with pytest.raises(BureauError, match="pools by lasttoken"):
        usage(SOURCE)


def test_a_passing_refusal_is_not_taken_for_a_missing_file(hub):
    hub.files[POOLING] = b'{"pooling_mode": "cls"}'
    hub.refusals += [(403, {})]
    with pytest.raises(BureauError, match=r"HTTP 403.*`pooling` and `prefix` can be set"):
        usage(SOURCE | {"prefix": ""})
    assert usage(SOURCE)["pooling"] == "cls"


def test_a_refusal_that_a_release_stored_is_put_right_once_the_hub_answers(hub):
    path = repository_folder(**SOURCE) / POOLING
    path.parent.mkdir(parents=True)
    path.write_text("{}")
    hub.files[POOLING] = b'{"pooling_mode": "cls"}'
    hub.refusals += [(403, {})] * 2
    assert [usage(SOURCE | {"prefix": ""})["pooling"] for _ in range(2)] == ["mean", "cls"]
    path.write_text("{}")
    hub.shutdown()
    hub.server_close()
    assert usage(SOURCE | {"prefix": ""})["pooling"] == "mean" and not hub.waits


def test_weights_in_bfloat16_and_with_tensorflows_names_give_the_same_vectors(defaults, tmp_path):
    usual = obtain_embedder(defaults["embedders"]["english"])
    for name in ("config.json", "tokenizer.json"):
        shutil.copy(usual / name, tmp_path)
    tensors = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): tensor.astype(
            ml_dtypes.bfloat16
        )
        for name, tensor in load_file(usual / "model.safetensors").items()
    }
    save_file(tensors, tmp_path / "model.safetensors")
    # In a new process, as this one has taught NumPy bfloat16 already.
    program = (
        "import pathlib, sys; from bureau.models.engines.embedder.encoder import Encoder; "
        "print(Encoder(pathlib.Path(sys.argv[1]), 1).encode(sys.argv[2:])[0].tolist())"
    )
    with child([sys.executable, "-c", program, tmp_path, "A card"], stdout=subprocess.PIPE) as run:
        vector = json.loads(run.communicate()[0])
    assert 0.999 < Encoder(usual, 1).encode(["A card"])[0] @ vector < 1
