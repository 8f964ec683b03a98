"""An estimate of a batch's progress, counted in tokens."""

from collections.abc import Iterable

from bureau.models.engines.llama.sequence import Sequence
from bureau.models.tokens import common_prefix

_WRITTEN_SHARE = 0.25  # The share of `max_tokens` that a reply is first assumed to use.
_PRIOR_TOKENS = 500  # The guess weighs as much as this many tokens of finished requests.


def _computed(sequence: Sequence) -> int:
    return sequence.read_tokens + len(sequence.written)


class Forecast:
    def __init__(self, sequences: Iterable[Sequence]) -> None:
        self._guesses: dict[Sequence, float] = {}
        self._guessed = self._finished = 0.0
        before: list[int] = []
        for each in sorted(sequences, key=Sequence.rank):
            own = len(each.prompt) - common_prefix(before, each.prompt)
            self._guesses[each] = own + _WRITTEN_SHARE * each.request.max_tokens
            before = each.prompt

    def total(self) -> int:
        """Return the estimated tokens of the unfinished requests."""
        return round(sum(self._guesses.values()))

    def end(self, sequence: Sequence) -> None:
        self._guessed += self._guesses.pop(sequence)
        self._finished += _computed(sequence)

    def share_done(self) -> float:
        scale = (self._finished + _PRIOR_TOKENS) / (self._guessed + _PRIOR_TOKENS)
        done = self._finished + sum(map(_computed, self._guesses))
        left = sum(max(1, scale * guess - _computed(s)) for s, guess in self._guesses.items())
        return done / (done + left)
