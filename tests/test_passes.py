"""The engine's pure parts: which prompts share a pass, and how options are told apart."""

from math import exp, log

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bureau.engine.admission import next_pass
from bureau.engine.options import openings, option_logprobs
from bureau.engine.sizing import CHUNK_TOKENS, SHORTEST_READ

PROMPTS = st.builds(
    lambda shared, rest: [0] * shared + rest,
    st.integers(0, 150),
    st.lists(st.integers(0, 2), min_size=1, max_size=20),
)


@given(st.lists(PROMPTS, min_size=1, max_size=8), st.lists(PROMPTS, min_size=4, max_size=4))
def test_every_prompt_of_a_pass_starts_from_a_prefix_that_its_stream_holds(waiting, held):
    entries, length = next_pass(waiting, held, [1, 2, 3])
    assert entries[0].index == 0 and len({entry.index for entry in entries}) == len(entries)
    assert [entry.stream for entry in entries] == [1, 2, 3][: len(entries)]
    assert len(entries) == 1 or SHORTEST_READ <= length <= CHUNK_TOKENS / len(entries)
    for entry in entries:
        held[entry.stream] = held[entry.source]
        prompt = waiting[entry.index]
        start = len(prompt) - length
        assert 0 <= start <= max(0, len(prompt) - SHORTEST_READ)
        assert held[entry.stream][:start] == prompt[:start]


def test_a_new_prefix_is_read_by_one_prompt_and_then_shared():
    prefix = list(range(40))
    waiting = [prefix + [n] * 12 for n in range(3)]
    assert len(next_pass(waiting, [[], [], []], [0, 1, 2])[0]) == 1
    entries, length = next_pass(waiting, [prefix, [], []], [0, 1, 2])
    assert (len(entries), length) == (3, 12)


def test_an_option_is_read_only_until_it_differs():
    spelt = {"a": [[1, 2, 3], [7, 8]], "b": [[1, 4, 5], [9]]}
    assert openings(spelt) == {"a": [(1, 2), (7,)], "b": [(1, 4), (9,)]}


def test_an_option_can_beat_the_one_that_it_begins_with():
    options = openings({"north": [[1]], "north east": [[1, 2]], "north east coast": [[1, 2, 3]]})
    scores = {(1,): log(0.9), (1, 2): log(0.8), (1, 2, 3): log(0.2)}
    found = option_logprobs(options, scores).values()
    assert list(map(exp, found)) == pytest.approx([0.1, 0.6, 0.2], abs=1e-5)
