"""Many sequences at once: as one ends, the next takes its stream."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from bureau.engine.invariance import SHORTEST_READ
from bureau.engine.model import Logits, Row, Streams
from bureau.engine.sampling import Sampler
from bureau.engine.sequence import Sequence
from bureau.engine.sizing import CHUNK_TOKENS


def common_prefix(first: list[int], second: list[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def _logprob(logits: Logits, token: int) -> float:
    shifted = logits.astype(np.float64) - logits.max()
    return float(shifted[token] - np.log(np.exp(shifted).sum()))


@contextmanager
def _charged_to(*sequences: Sequence) -> Iterator[None]:
    started = time.perf_counter()
    yield
    share = (time.perf_counter() - started) / len(sequences)
    for sequence in sequences:
        sequence.seconds += share


class Scheduler:
    def __init__(self, streams: Streams, share: bool, on_tokens: Callable[[int], None]) -> None:
        self._streams = streams
        self._share = share
        self._on_tokens = on_tokens
        self._writing: dict[int, tuple[Sequence, Sampler]] = {}
        # The prompt that each stream holds. Written tokens are rounded differently: never shared.
        self._held: list[list[int]] = [[] for _ in range(streams.count)]

    def run(self, sequences: Iterable[Sequence]) -> Iterator[Sequence]:
        """Yield each sequence as it ends."""
        # In this order, each prompt follows the one with which it shares the most.
        waiting = deque(sorted(sequences, key=lambda sequence: sequence.prompt))
        while waiting or self._writing:
            free = [stream for stream in range(self._streams.count) if stream not in self._writing]
            if waiting and free:
                sequence = waiting.popleft()
                with _charged_to(sequence):
                    self._admit(sequence, free[0])
                if not sequence.request.max_tokens:
                    yield sequence
            else:
                with _charged_to(*(sequence for sequence, _ in self._writing.values())):
                    self._close_gaps()
                    self._write_one_token_each()
            yield from self._release_finished()

    def _admit(self, sequence: Sequence, stream: int) -> None:
        prompt = sequence.prompt
        start = self._reuse_prefix(prompt, stream) if self._share else 0
        logits = self._read(sequence, stream, start, prompt[start:])
        self._held[stream] = prompt if len(prompt) >= SHORTEST_READ else []
        if sequence.request.max_tokens:
            sampler = Sampler(sequence.request, self._streams.vocabulary)
            self._writing[stream] = (sequence, sampler)
            sequence.append(sampler.choose(logits))
        else:
            self._score(sequence, stream, len(prompt), logits)

    def _reuse_prefix(self, prompt: list[int], stream: int) -> int:
        shared = [common_prefix(prompt[:-SHORTEST_READ], held) for held in self._held]
        source = shared.index(max(shared))
        # A copy moves the whole buffer, which costs about as much as reading a few tokens.
        if shared[source] < shared[stream] + SHORTEST_READ:
            return shared[stream]
        self._streams.copy(source, stream)
        return shared[source]

    def _read(self, sequence: Sequence, stream: int, start: int, tokens: list[int]) -> Logits:
        logits = self._streams.read(stream, start, tokens)
        sequence.read_tokens += len(tokens)
        self._on_tokens(len(tokens))
        return logits

    def _close_gaps(self) -> None:
        """llama.cpp makes one pass over the weights for each unbroken run of streams."""
        gaps = [stream for stream in range(len(self._writing)) if stream not in self._writing]
        for gap in gaps:
            last = max(self._writing)
            self._streams.copy(last, gap)
            self._writing[gap], self._held[gap] = self._writing.pop(last), self._held[last]

    def _write_one_token_each(self) -> None:
        writing = sorted(self._writing.items())
        rows = [
            Row(stream, len(each.prompt) + len(each.written) - 1, each.written[-1], True)
            for stream, (each, _) in writing
        ]
        for (_, (sequence, sampler)), logits in zip(
            writing, self._streams.decode(rows), strict=True
        ):
            sequence.append(sampler.choose(logits))
        self._on_tokens(len(rows))

    def _release_finished(self) -> Iterator[Sequence]:
        for stream, (sequence, sampler) in list(self._writing.items()):
            if not sequence.finish:
                continue
            del self._writing[stream]
            sampler.close()
            if sequence.request.options:
                with _charged_to(sequence):
                    start, tokens = sequence.closing()
                    logits = self._read(sequence, stream, start, tokens)
                    self._score(sequence, stream, start + len(tokens), logits)
            yield sequence

    def _score(self, sequence: Sequence, stream: int, position: int, logits: Logits) -> None:
        for option in sequence.request.options:
            spellings = [
                _logprob(logits, tokens[0]) + self._score_rest(sequence, stream, position, tokens)
                for tokens in self._streams.vocabulary.spellings(option)
            ]
            sequence.logprobs[option] = round(float(np.logaddexp.reduce(spellings)), 6)

    def _score_rest(
        self, sequence: Sequence, stream: int, position: int, tokens: list[int]
    ) -> float:
        """The log-probability of an option's later tokens, given its first."""
        self._streams.rewind(stream, position)
        rows = [Row(stream, at, token, True) for at, token in enumerate(tokens[:-1], position)]
        sequence.read_tokens += len(rows)
        total = 0.0
        for start in range(0, len(rows), CHUNK_TOKENS):
            logits = self._streams.decode(rows[start : start + CHUNK_TOKENS])
            total += sum(map(_logprob, logits, tokens[start + 1 :]))
        return total
