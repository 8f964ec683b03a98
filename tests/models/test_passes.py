"""The engine's pure parts: the tree of prefixes, drafts, and how options are told apart."""

from math import exp, log
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.models.engines.llama.drafts import Lookup, share_out
from bureau.models.engines.llama.forecast import Forecast
from bureau.models.engines.llama.function_end import function_end
from bureau.models.engines.llama.options import openings, option_logprobs
from bureau.models.engines.llama.scheduler import Scheduler
from bureau.models.engines.llama.sequence import Sequence
from bureau.models.engines.llama.sizing import PASS_TOKENS, SCORED_ROWS, Shape, pool_for
from bureau.models.request import Request

LETTERS = "abc."
VOCABULARY = SimpleNamespace(
    encode_prompt=lambda prompt: list(map(LETTERS.index, prompt)),
    encode_continuation=lambda text: list(map(LETTERS.index, text)),
    openings=lambda options: openings({o: [list(map(LETTERS.index, o))] for o in options}),
    piece=lambda token: LETTERS[token].encode(),
    ends_reply=lambda token: LETTERS[token] == ".",
)
WORK = st.lists(
    st.tuples(
        st.builds(str.__add__, st.sampled_from(["", "ab" * 140]), st.text("abc", min_size=1)),
        st.builds(
            Request,
            st.just([]),
            max_tokens=st.sampled_from([0, 1, 9, 40]),
            stop=st.sampled_from([[], ["cb"]]),
            closure=st.just("a"),
            options=st.lists(st.text("abc", min_size=1, max_size=4), max_size=30, unique=True),
        ),
    ),
    min_size=1,
    max_size=12,
)


class ScriptedPool:
    """Its logits depend on all of a stream's tokens, and it refuses what the real one cannot do."""

    vocabulary, has_own_kernels = VOCABULARY, True

    def __init__(self, shape, least_rows=1):
        self.shape, self.least_rows, self.used, self.streams = shape, least_rows, 0, {}

    def open(self, source, length):
        stream = min({*range(self.shape.sequences + SCORED_ROWS + 6)} - self.streams.keys())
        self.streams[stream] = self.streams.get(source, [])[:length]
        return stream

    def rewind(self, stream, length):
        del self.streams[stream][length:]

    def release(self, stream):
        del self.streams[stream]

    def held(self):
        return len({id(row) for rows in self.streams.values() for row in rows})

    def decode(self, rows):
        self.used += len(rows)
        assert 0 < len(rows) <= min(PASS_TOKENS, self.shape.most - self.held())
        logits = []
        for row in rows:
            for stream in row.streams:
                assert len(self.streams[stream]) == row.position
                self.streams[stream].append(row)
            if row.wants_logits:
                seed = [each.token + 1 for each in self.streams[row.streams[0]]]
                logits.append(np.random.default_rng(seed).normal([0, 0, 0, -2]).astype("f"))
        return logits


def run(work, pool):
    sequences = [Sequence(n, asked, text, VOCABULARY) for n, (text, asked) in enumerate(work)]
    assert sorted(each.key for each in Scheduler(pool, int).run(sequences)) == [*range(len(work))]
    assert not pool.streams
    return [each.reply() | {"seconds": 0, "read_tokens": 0} for each in sequences]


@given(WORK, st.integers(1, 5), st.sampled_from([1, 8]), st.booleans())
def test_any_mix_of_requests_ends_as_each_does_alone(work, sequences, least_rows, is_tight):
    size = pool_for(max(len(text) for text, _ in work) + 61) if is_tight else 10_000
    alone = [run([each], ScriptedPool(Shape(size, size, 1)))[0] for each in work]
    assert run(work, ScriptedPool(Shape(size, size, sequences), least_rows)) == alone


@given(st.sets(st.text("abc", max_size=9), min_size=1, max_size=40))
def test_every_prefix_is_read_once(texts):
    prompts = [f"{text}." for text in texts]
    run([(each, Request([])) for each in prompts], pool := ScriptedPool(Shape(999, 999, 1)))
    assert pool.used == len({each[: end + 1] for each in prompts for end in range(len(each))})


def test_a_draft_follows_the_longest_match_and_is_cut_where_it_does_not_pay():
    guesses = Lookup([1, 2, 3, 4, 5, 9, 3, 7, 2, 3]).guesses(3)
    assert [token for token, _ in guesses] == [4, 5, 9]
    assert Lookup([1, 2, 3]).guesses(3) == []
    assert share_out([guesses, []], 20, 0, 2) == [[4, 5], []]
    assert share_out([guesses] * 30, 3, 0, 2) == [[]] * 30


def test_an_option_is_read_only_until_it_differs():
    spelt = {"a": [[1, 2, 3], [7, 8]], "b": [[1, 4, 5], [9]]}
    assert openings(spelt) == {"a": [(1, 2), (7,)], "b": [(1, 4), (9,)]}


def test_an_option_can_beat_the_one_that_it_begins_with():
    options = openings({"north": [[1]], "north east": [[1, 2]], "north east coast": [[1, 2, 3]]})
    scores = {(1,): log(0.9), (1, 2): log(0.8), (1, 2, 3): log(0.2)}
    found = option_logprobs(options, scores).values()
    assert list(map(exp, found)) == pytest.approx([0.1, 0.6, 0.2], abs=1e-5)


@pytest.mark.parametrize(
    ("kept", "rest"),
    [
        ("def f(x):\n    return len(x)\n\n", "total = f([1])\n"),
        ("import re\n@staticmethod\ndef f(x):\n# odd\n    return re.I\n", "f(1)"),
        ("def f(x):\n    return g(x) + N\ndef g(x):\n    return x\nN = 1\n", "print(f(1))"),
        ('def f(x):\n    return """a\nb""", [\n1,\n]\n', "def other(): ..."),
        ("def g(x):\n    return x\nThat is all.\nReally.", ""),
    ],
)
def test_a_reply_ends_with_its_function_and_all_that_the_function_needs(kept, rest):
    text = (kept + rest).encode()
    ends = (function_end(text[:size], "f", size - 1) for size in range(1, len(text) + 1))
    assert next(filter(None, ends), len(text)) == len(kept)


def long_documents():
    """Nine texts with seven questions each, as in a job on invoices."""
    chance, asked = np.random.default_rng(0), Request([], max_tokens=40)
    texts = ["".join(chance.choice([*"abc"], 900)) for _ in range(9)]
    prompts = [text + "".join(chance.choice([*"abc"], 30)) for text in texts for _ in range(7)]
    return [Sequence(n, asked, prompt, VOCABULARY) for n, prompt in enumerate(prompts)]


def long_instruction():
    chance, asked = np.random.default_rng(0), Request([], max_tokens=40)
    prompts = ["ab" * 200 + "".join(chance.choice([*"abc"], 350)) for _ in range(30)]
    return [Sequence(n, asked, prompt, VOCABULARY) for n, prompt in enumerate(prompts)]


@pytest.mark.parametrize(
    ("work", "has_own_kernels"),
    [(long_documents, True), (long_documents, False), (long_instruction, True)],
)
def test_a_run_that_is_stopped_half_way_has_ended_a_third_of_its_requests(work, has_own_kernels):
    pool = ScriptedPool(Shape(99_999, 99_999, 32))
    pool.has_own_kernels = has_own_kernels
    ends = [pool.used for _ in Scheduler(pool, int).run(work())]
    assert sum(end <= pool.used / 2 for end in ends) >= len(ends) / 3


def test_progress_follows_the_tokens_from_the_first_pass():
    pool, sequences, shown = ScriptedPool(Shape(99_999, 99_999, 32)), long_documents(), {}
    forecast = Forecast(sequences)

    def on_pass(count):
        shown[pool.used] = forecast.share_done()

    for ended in Scheduler(pool, on_pass).run(sequences):
        forecast.end(ended)
    assert all(share == pytest.approx(used / pool.used, rel=0.25) for used, share in shown.items())
