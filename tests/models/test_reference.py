"""Every model that Bureau converts gives a chat the tokens that its own tokenizer gives."""

import json
from contextlib import closing

import pytest

from benchmarks.reference.chats import CHATS, tokens_of_both
from bureau.models.engines.llama import convert
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.store import download_description
from bureau.workflow.settings import load_settings

pytestmark = pytest.mark.slow

# One for each repository: the tokens do not depend on the quantisation.
SOURCES = {s["repo"]: s for s in load_settings({}, [])["models"].values() if "quantise" in s}


@pytest.mark.parametrize("repo", SOURCES)
def test_a_chat_has_the_references_tokens(repo, tmp_path, pytestconfig):
    source = SOURCES[repo]
    folder = pytestconfig.cache.mkdir(f"originals-{source['revision']}")
    download_description(repo, source["revision"], folder)
    config = json.loads((folder / "config.json").read_bytes())
    convert.write_hollow(folder, config, {}, path := tmp_path / "vocabulary.gguf")
    with closing(Model(path, vocabulary_only=True)) as model:
        for chat in CHATS:
            ours, reference = tokens_of_both(
                chat, model.vocabulary, folder / "tokenizer.json", source
            )
            assert ours == reference
