"""The GGUF files that users bring, as tiny models with random weights."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import llama_cpp
import numpy as np
import pytest

from asking import SETTINGS, compute, content, request
from bureau.files.errors import BureauError
from bureau.models.card import make_card, weights_of
from bureau.models.chat import ChatTemplate
from bureau.models.engines.llama.identity import identities
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.sampling import logprobs
from random_models import (
    SHORT_CONTEXT,
    granitehybrid,
    lfm2,
    llama,
    mamba2,
    phi3,
    qwen35,
    write_model,
)

pytestmark = pytest.mark.slow

OPTIONS = ["a", "b", "c"]


def card_of(folder, architecture, **options):
    return make_card("tiny", {"path": str(write_model(folder / "m.gguf", architecture, **options))})


def by_plain_loop(card, asked, context):
    """The options' scores from llama-cpp-python's own class, with a context of that size."""
    with closing(Model(Path(card["path"]), vocabulary_only=True)) as model:
        tokens = model.vocabulary.encode_prompt(ChatTemplate(card["chat"], {}).render(asked))
        spellings = {option: model.vocabulary.spellings(option) for option in asked.options}
    with closing(
        llama_cpp.Llama(card["path"], n_ctx=context, logits_all=True, verbose=False)
    ) as loop:
        loop.eval([*tokens, space := spellings[asked.options[0]][1][0]])
        first, second = loop.scores[len(tokens) - 1 : len(tokens) + 1]
    return {
        option: np.logaddexp(
            *logprobs(first, bare), sum(logprobs(first, [space]) + logprobs(second, bare))
        )
        for option, (bare, _) in spellings.items()
    }


@pytest.mark.parametrize("architecture", [lfm2, mamba2, granitehybrid, qwen35])
def test_a_recurrent_model_replies_as_it_does_alone_and_shares_a_prefix(tmp_path, architecture):
    card = card_of(tmp_path, architecture)
    closed = {"closure": "?", "options": ["abc", "abd", "ba", "bb"]}
    requests = [
        request("All share this. " * 5 + "Some share this. " * (n // 2 * 3) + str(n),
                max_tokens=n % 3 * 4, temperature=n % 2, **closed)
        for n in range(7)
    ]  # fmt: skip
    requests += [
        replace(requests[1], seed=1),
        request(requests[0].messages[0]["content"], max_tokens=5),
    ]
    alone = [compute(card, [each], threads=1)[0] for each in requests]
    together = compute(card, requests)
    assert list(map(content, together)) == list(map(content, alone))
    assert sum(r["read_tokens"] for r in together) < sum(r["read_tokens"] for r in alone) * 2 / 3
    scored = replace(requests[6], options=OPTIONS)
    expected = by_plain_loop(card, scored, 512)
    assert compute(card, [scored])[0]["logprobs"] == pytest.approx(expected, abs=0.02)


def test_longrope_factors_go_by_the_request_and_not_by_its_neighbours(tmp_path):
    card = card_of(tmp_path, phi3)
    short = [request(f"{n} is a short text. " * 8, options=OPTIONS) for n in range(9)]
    long = request("A long text. " * 50, options=OPTIONS)
    *shorts, of_long = compute(card, [*short, long])
    assert list(map(content, shorts)) == [content(compute(card, [each])[0]) for each in short]
    by_short, by_long = (by_plain_loop(card, short[0], size) for size in (SHORT_CONTEXT, 1024))
    assert shorts[0]["logprobs"] == pytest.approx(by_short, abs=0.02) != by_long
    assert of_long["logprobs"] == pytest.approx(by_plain_loop(card, long, 1024), abs=0.02)
    earlier = identities(card | {"long_rope": False}, SETTINGS)
    assert not any(each in earlier for each in identities(card, SETTINGS))


def test_every_part_of_a_split_model_counts(tmp_path):
    whole, split = card_of(tmp_path, llama), card_of(tmp_path, llama, tensors_a_part=8)
    asked = [request("Hello", options=OPTIONS)]
    assert content(compute(split, asked)[0]) == content(compute(whole, asked)[0])
    with closing(Model(Path(split["path"]))) as model:
        assert model.footprint(1).weights == 4 * whole["parameters"]
    with pytest.raises(BureauError, match="not the first part"):
        make_card("tiny", {"path": str(last := tmp_path / "m-00003-of-00003.gguf")})
    last.write_bytes(last.read_bytes()[:-1] + b"\1")
    with pytest.raises(BureauError, match="has changed"):
        weights_of(split)
