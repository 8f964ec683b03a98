"""Scoring options by their openings: the first tokens, which tell each from the others."""

from collections import Counter
from math import exp, log1p

import numpy as np

Opening = tuple[int, ...]
_LEAST_SHARE = 1e-9  # Rounding can leave nothing of a probability, and a logarithm needs some.


def openings(spelt: dict[str, list[list[int]]]) -> dict[str, list[Opening]]:
    """Return each option's spellings, cut after the first token that makes them unique."""
    starts = Counter(
        start
        for spellings in spelt.values()
        for start in {tuple(each[:end]) for each in spellings for end in range(1, len(each) + 1)}
    )

    def opening(tokens: list[int]) -> Opening:
        ends = (end for end in range(1, len(tokens)) if starts[tuple(tokens[:end])] == 1)
        return tuple(tokens[: next(ends, len(tokens))])

    return {option: list(dict.fromkeys(map(opening, each))) for option, each in spelt.items()}


def option_logprobs(
    options: dict[str, list[Opening]], scores: dict[Opening, float]
) -> dict[str, float]:
    """Return each option's log-probability, summed over its spellings.

    If one option is a prefix of another, as "north" is of "north east", the longer option's
    probability is subtracted from the shorter one's.
    """
    own: dict[Opening, float] = {}
    for opening in sorted(scores, key=len, reverse=True):
        longer = [score for other, score in own.items() if other[: len(opening)] == opening]
        taken = sum(exp(score - scores[opening]) for score in longer)
        own[opening] = scores[opening] + log1p(-min(taken, 1 - _LEAST_SHARE))
    return {
        option: round(float(np.logaddexp.reduce([own[each] for each in its])), 6)
        for option, its in options.items()
    }
