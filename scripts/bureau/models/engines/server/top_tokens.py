"""The probabilities of options, from a server that only lists its likeliest next tokens."""

import heapq
from collections.abc import Callable
from math import exp, log

from bureau.models.engines.server.client import UnansweredError

# Maps a text to the next tokens with their log-probabilities, or to [] if the server cannot say.
TopTokens = Callable[[str], list[tuple[str, float]]]
_MOST_CALLS = 8
_WORTH_A_CALL = 1e-3
_LEAST = 1e-12
# With less, the model is writing something else, and the odds between the options are noise.
LEAST_SHARE = 0.05


def _matches(text: str, options: list[str]) -> list[str]:
    """Return the options that begin with the text, or else the longest that is its prefix."""
    text = text.removeprefix(" ")
    if begun := [each for each in options if each.startswith(text)]:
        return begun
    # "B." is the option B, and "Because" is not.
    whole = [each for each in options if text.startswith(each) and not text[len(each)].isalnum()]
    return sorted(whole, key=len)[-1:]


def _branches(
    start: str, listed: list[tuple[str, float]], options: list[str]
) -> list[tuple[float, str, list[str]]]:
    """Return the probability, text and matching options of each token that leads to an option."""
    return [
        (probability, start + token, matches)
        for token, probability in listed
        # Many vocabularies have the space before a digit as a token of its own.
        if token.strip() or (token == " " and not start.endswith(" "))
        if (matches := _matches(start + token, options))
    ]


def option_logprobs(
    options: list[str], top_tokens: TopTokens, least_share: float = LEAST_SHARE
) -> dict[str, float]:
    """Estimate each option's log-probability from the server's likeliest tokens.

    Where options begin alike, the server is asked what follows, the likeliest start first. An
    option that is never listed gets the highest probability that an unlisted token could have.
    """
    shares, bounds = dict.fromkeys(options, 0.0), dict.fromkeys(options, _LEAST)
    starts, undecided, calls = [(-1.0, "", options)], 0.0, 0
    while starts:
        negative, start, alike = heapq.heappop(starts)
        share, listed = -negative, []
        if calls < _MOST_CALLS and share >= _WORTH_A_CALL:
            calls += 1
            listed = [(token, exp(score)) for token, score in top_tokens(start)]
        branches = _branches(start, listed, alike)
        followed = sum(probability for probability, *_ in branches)
        whole = start.removeprefix(" ")
        if start and (not listed or (whole not in alike and followed < LEAST_SHARE)):
            # Dropping this share would overstate the confidence in the other options.
            undecided += share
            for option in alike:
                shares[option] += share / len(alike)
            continue
        for probability, text, matches in branches:
            if len(matches) == 1:
                shares[matches[0]] += share * probability
            else:
                heapq.heappush(starts, (-share * probability, text, matches))
        # A token that continues no option counts for the option that is already complete.
        if whole in alike:
            shares[whole] += share * max(0, 1 - followed)
        known = [probability for _, probability in listed]
        unlisted = share * min([1 - sum(known), *known])
        for option in set(alike).difference(*(matches for *_, matches in branches)):
            bounds[option] = max(bounds[option], unlisted)
    scores = {option: shares[option] or bounds[option] for option in options}
    total = sum(shares.values())
    unlisted = max((scores[each] for each in options if not shares[each]), default=0)
    if total < least_share or unlisted >= max(shares.values()):
        raise UnansweredError(
            "unanswered: the model's likeliest tokens are none of the options; try an instruct "
            "model that does not think, or plainer labels"
        )
    if undecided > total / 2:
        raise UnansweredError(
            "unanswered: the server did not tell apart options that begin alike; give the labels "
            "different first words"
        )
    return {option: round(log(max(score, _LEAST)), 6) for option, score in scores.items()}
