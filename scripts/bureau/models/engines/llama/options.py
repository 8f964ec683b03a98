"""How far each option must be read to tell it from the others, and its probability from that."""

from collections import Counter
from math import exp, log1p

import numpy as np

Opening = tuple[int, ...]
_LEAST_SHARE = 1e-9  # Rounding can leave nothing of a probability, and a logarithm needs some.


def openings(spelt: dict[str, list[list[int]]]) -> dict[str, list[Opening]]:
    """Each option's spellings, up to the token that no other option has there."""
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
    """An option that begins another, as "north" does "north east", gives up that one's share."""
    own: dict[Opening, float] = {}
    for opening in sorted(scores, key=len, reverse=True):
        longer = [score for other, score in own.items() if other[: len(opening)] == opening]
        taken = sum(exp(score - scores[opening]) for score in longer)
        own[opening] = scores[opening] + log1p(-min(taken, 1 - _LEAST_SHARE))
    return {
        option: round(float(np.logaddexp.reduce([own[each] for each in its])), 6)
        for option, its in options.items()
    }
