"""The probabilities of a request's options, gathered from the logits along their first tokens."""

from collections import defaultdict

from bureau.models.engines.llama.options import Opening, option_logprobs
from bureau.models.engines.llama.pool import Logits
from bureau.models.engines.llama.sampling import logprobs


class Scoring:
    def __init__(self, openings: dict[str, list[Opening]], start: int) -> None:
        """Prepare to score options whose first token is at position `start`."""
        self._openings = openings
        self._start = start
        self._scores: dict[Opening, float] = {(): 0.0}
        # The tokens that can follow each run of first tokens, until its logits have come.
        self._open: dict[Opening, set[int]] = defaultdict(set)
        for opening in (each for its in openings.values() for each in its):
            for end, token in enumerate(opening):
                self._open[opening[:end]].add(token)

    def stems(self) -> list[list[int]]:
        """Return the token runs to read after the prompt. None is a prefix of another."""
        inner = {stem[:-1] for stem in self._open if stem}
        return sorted(list(stem) for stem in self._open.keys() - inner) or [[]]

    def take(self, tokens: list[int], logits: Logits) -> None:
        stem = tuple(tokens[self._start :])
        following = list(self._open.pop(stem, ()))
        for token, score in zip(following, logprobs(logits, following), strict=True):
            self._scores[*stem, token] = self._scores[stem] + score

    def is_complete(self) -> bool:
        return not self._open

    def result(self) -> dict[str, float]:
        scores = {each: self._scores[each] for its in self._openings.values() for each in its}
        return option_logprobs(self._openings, scores)
