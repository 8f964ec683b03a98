"""Speculative decoding: guessing a reply's next tokens from its grammar and earlier text.

Each guess is checked against the model's own choice, so drafts affect only the speed.
"""

from collections import Counter, defaultdict

_LONGEST_MATCH = 32
_MOST_PLACES = 24
_FORCED_CHANCE = 0.97  # The text is certain, but the model may cut it into other tokens.


class Lookup:
    def __init__(self, tokens: list[int]) -> None:
        """Keep a reference to `tokens`, the sequence's own list, which grows as it is written."""
        self._tokens = tokens
        self._places: dict[int, list[int]] = defaultdict(list)
        self._indexed = 0

    def guesses(self, most: int) -> list[tuple[int, float]]:
        """Return the tokens that followed the longest earlier match of the latest tokens.

        Each comes with the estimated probability that the guess is correct up to that token.
        """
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
    """Put the tokens that a grammar forces first, followed by any guesses that continue them."""
    sure = [(token, _FORCED_CHANCE) for token in forced]
    if not forced or [token for token, _ in guesses[: len(forced)]] != forced:
        # A single forced token may be the start of a longer one that was looked up.
        return guesses if guesses and len(forced) < 2 else sure
    gain = _FORCED_CHANCE / guesses[len(forced) - 1][1]
    return sure + [(token, chance * gain) for token, chance in guesses[len(forced) :]]


def share_out(
    guesses: list[list[tuple[int, float]]], fixed: int, fewest: int, most: int
) -> list[list[int]]:
    """Choose a draft for each sequence, with `fewest` to `most` tokens in total.

    `fixed` is the overhead of a pass, in rows. A guess is worth including if its probability of
    saving a token exceeds the cost of its row, as a share of a pass without drafts.
    """
    ranked = sorted((-c, owner) for owner, its in enumerate(guesses) for _, c in its)
    paying = sum(-chance > len(guesses) / (len(guesses) + fixed) for chance, _ in ranked)
    lengths = Counter(owner for _, owner in ranked[: min(most, max(fewest, paying))])
    return [[token for token, _ in its[: lengths[owner]]] for owner, its in enumerate(guesses)]
