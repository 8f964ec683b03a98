"""Guesses at a reply's next tokens, from its grammar, its prompt and what it has written.

Each is checked against the model's own choice, so a draft changes the time alone.
"""

from collections import Counter, defaultdict

_LONGEST_MATCH = 32
_MOST_PLACES = 24
_FORCED_CHANCE = 0.97  # The text is certain, but the model may cut it into other tokens.


class Lookup:
    def __init__(self, tokens: list[int]) -> None:
        """`tokens` is the sequence's own list, which grows."""
        self._tokens = tokens
        self._places: dict[int, list[int]] = defaultdict(list)
        self._indexed = 0

    def guesses(self, most: int) -> list[tuple[int, float]]:
        """What followed the longest earlier match, each token with the chance of getting so far."""
        tokens, last = self._tokens, len(self._tokens) - 1
        for index in range(self._indexed, last):
            self._places[tokens[index]].append(index)
        self._indexed = last
        places = self._places[tokens[last]][-_MOST_PLACES:]
        if not places:
            return []
        length, place = max((self._match(each), each) for each in places)
        following, chance, guesses = tokens[place + 1 :], 1.0, []
        for step in range(most):
            # A longer copy is likelier to go on.
            chance *= (length + step) / (length + step + 1.5)
            guesses.append((following[step % len(following)], chance))
        return guesses

    def _match(self, place: int) -> int:
        limit = min(place + 1, _LONGEST_MATCH)
        tokens = self._tokens
        return next((n for n in range(1, limit) if tokens[place - n] != tokens[-1 - n]), limit)


def with_forced(guesses: list[tuple[int, float]], forced: list[int]) -> list[tuple[int, float]]:
    """Text that a grammar forces comes first. Guesses that agree with it go on from its end."""
    sure = [(token, _FORCED_CHANCE) for token in forced]
    if not forced or [token for token, _ in guesses[: len(forced)]] != forced:
        # A single forced token may be the start of a longer one that was looked up.
        return guesses if guesses and len(forced) < 2 else sure
    gain = _FORCED_CHANCE / guesses[len(forced) - 1][1]
    return sure + [(token, chance * gain) for token, chance in guesses[len(forced) :]]


def share_out(
    guesses: list[list[tuple[int, float]]], fixed: int, fewest: int, most: int
) -> list[list[int]]:
    """Each sequence's draft, of `fewest` to `most` tokens in all. A pass costs `fixed` more rows.

    A guess pays if it is likelier to save a token than its row's share of a plain pass.
    """
    ranked = sorted((-c, owner) for owner, its in enumerate(guesses) for _, c in its)
    paying = sum(-chance > len(guesses) / (len(guesses) + fixed) for chance, _ in ranked)
    lengths = Counter(owner for _, owner in ranked[: min(most, max(fewest, paying))])
    return [[token for token, _ in its[: lengths[owner]]] for owner, its in enumerate(guesses)]
