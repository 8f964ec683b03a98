"""Real embedders, against the vectors of sentence-transformers."""

import json

import numpy as np
import pytest

from bureau.files.errors import BureauError
from bureau.files.shipped import ROOT
from bureau.models.card import make_card
from bureau.models.engines import Settings
from bureau.models.engines.embedder.store import usage
from bureau.models.replies import reply_to
from bureau.models.request import Request
from bureau.models.vectors import as_matrix
from hubs import serving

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
    with serving({}) as server:
        monkeypatch.setenv("BUREAU_MODELS", str(tmp_path))
        url = f"http://127.0.0.1:{server.server_port}/{{}}/resolve/{{revision}}/{{}}"
        monkeypatch.setattr("bureau.models.hub.hf_hub_url", url.format)
        monkeypatch.setattr("bureau.models.hub.build_hf_headers", dict)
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
