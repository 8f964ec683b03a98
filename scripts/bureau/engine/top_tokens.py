"""The probabilities of options, from a server that only lists its likeliest next tokens."""

import heapq
from collections.abc import Callable
from math import exp, log

TopTokens = Callable[[str], list[tuple[str, float]]]  # After this text: each with its logprob.
_MOST_CALLS = 8
_WORTH_A_CALL = 1e-3
_LEAST = 1e-12


def _matches(text: str, options: list[str]) -> list[str]:
    """The options that begin with the text, or else the longest that it holds whole."""
    text = text.removeprefix(" ")
    if begun := [each for each in options if each.startswith(text)]:
        return begun
    # "B." is the option B, and "Because" is not.
    whole = [each for each in options if text.startswith(each) and not text[len(each)].isalnum()]
    return sorted(whole, key=len)[-1:]


def option_logprobs(options: list[str], top_tokens: TopTokens) -> dict[str, float]:
    """Where options begin alike, the server is asked what follows, the likeliest start first.

    An option that is never listed gets the probability of the least likely token that was.
    """
    shares = dict.fromkeys(options, 0.0)
    starts, floor, calls = [(-1.0, "", options)], 1.0, 0
    while starts:
        negative, start, alike = heapq.heappop(starts)
        left = -negative
        if calls < _MOST_CALLS and left >= _WORTH_A_CALL:
            calls += 1
            listed = [(start + token, -negative * exp(score)) for token, score in top_tokens(start)]
            floor = min([floor, *(share for _, share in listed)])
            for text, share in listed:
                matches = _matches(text, alike)
                if not matches or not text[len(start) :].strip():
                    continue
                left -= share
                if len(matches) == 1:
                    shares[matches[0]] += share
                else:
                    heapq.heappush(starts, (-share, text, matches))
            # What goes on as no option does has ended the option that is already whole.
            alike = [each for each in alike if each == start.removeprefix(" ")]
        for option in alike:
            shares[option] += max(0, left) / len(alike)
    return {option: round(log(max(share or floor, _LEAST)), 6) for option, share in shares.items()}
