"""Options' probabilities from lists of the likeliest tokens."""

import math

import pytest

from bureau.models.engines.server.client import UnansweredError
from bureau.models.engines.server.top_tokens import option_logprobs


def shares(options, following):
    def top_tokens(start):
        return [(token, math.log(each)) for token, each in following.get(start, {}).items()]

    return [round(math.exp(each), 4) for each in option_logprobs(options, top_tokens).values()]


@pytest.mark.parametrize("listed", [{"Hm": 0.9}, {"Hm": 0.99, "Yes": 1e-3, "~": 1e-9}])
def test_a_list_with_next_to_no_option_is_no_answer(listed):
    with pytest.raises(UnansweredError, match="none of the options"):
        shares(["Yes", "No"], {"": listed})


def test_an_unlisted_option_gets_the_most_that_it_can_have_had():
    assert shares(["Yes", "No"], {"": {"Yes": 0.9}}) == [0.9, 0.1]
    following = {"": {"a": 0.5, "Hm": 0.2}, "a": {" x": 0.9, " y": 0.001}}
    assert shares(["a x", "a y", "b"], following) == [0.45, 0.0005, 0.2]


def test_a_space_before_a_digit_is_followed():
    assert shares(["1", "2"], {"": {" ": 0.9}, " ": {"2": 0.8, "1": 0.2}}) == [0.18, 0.72]


@pytest.mark.parametrize("after", [{}, {"Hm": 0.99}])
def test_a_share_that_cannot_be_followed_does_not_go_to_the_rest(after):
    options = ["a x", "a y", "b"]
    assert shares(options, {"": {"a": 0.3, "b": 0.6}, "a": after}) == [0.15, 0.15, 0.6]
    with pytest.raises(UnansweredError, match="begin alike"):
        shares(options, {"": {"a": 0.8, "b": 0.1}, "a": after})
