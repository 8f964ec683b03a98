"""Many sequences at once: as one ends, the next takes its stream."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np

from bureau.engine.admission import LOOK_AHEAD, common_prefix, next_pass
from bureau.engine.model import Logits, Row, Streams, prompt_rows
from bureau.engine.options import Opening, option_logprobs
from bureau.engine.sampling import Sampler
from bureau.engine.sequence import Sequence
from bureau.engine.sizing import CHUNK_TOKENS, SHORTEST_READ


def _logprobs(logits: Logits, tokens: list[int]) -> list[float]:
    shifted = logits.astype(np.float64) - logits.max()
    return list(map(float, shifted[tokens] - np.log(np.exp(shifted).sum())))


def _charge(sequences: list[Sequence], started: float) -> None:
    share = (time.perf_counter() - started) / len(sequences)
    for sequence in sequences:
        sequence.seconds += share


class Scheduler:
    def __init__(
        self, streams: Streams, share: bool, together: bool, on_tokens: Callable[[int], None]
    ) -> None:
        self._streams = streams
        self._share = share
        self._together = together
        self._on_tokens = on_tokens
        self._writing: dict[int, tuple[Sequence, Sampler]] = {}
        # The prompt that each stream holds. Written tokens are rounded differently: never shared.
        self._held: list[list[int]] = [[] for _ in range(streams.count)]

    def run(self, sequences: Iterable[Sequence]) -> Iterator[Sequence]:
        """Yield each sequence as it ends."""
        # In this order, each prompt follows the one with which it shares the most.
        waiting = deque(sorted(sequences, key=lambda sequence: sequence.prompt))
        while waiting or self._writing:
            if waiting and self._is_worth_a_pass(waiting[0]):
                started = time.perf_counter()
                admitted = self._admit(waiting)
                _charge(admitted, started)
                yield from (each for each in admitted if not each.request.max_tokens)
            else:
                started = time.perf_counter()
                self._close_gaps()
                self._write_one_token_each()
                _charge([sequence for sequence, _ in self._writing.values()], started)
            yield from self._release_finished()

    def _is_worth_a_pass(self, first: Sequence) -> bool:
        """Short prompts wait until several streams are free, and share a pass."""
        free = self._streams.count - len(self._writing)
        if not free or not self._together or 2 * free > self._streams.count:
            return free > 0
        unread = len(first.prompt) - max(common_prefix(first.prompt, each) for each in self._held)
        return 2 * free * unread >= CHUNK_TOKENS

    def _admit(self, waiting: deque[Sequence]) -> list[Sequence]:
        if self._streams.count - len(self._writing) > 1:
            self._close_gaps()
        free = [stream for stream in range(self._streams.count) if stream not in self._writing]
        prompts = [each.prompt for each in islice(waiting, LOOK_AHEAD if self._together else 1)]
        entries, length = next_pass(prompts, self._held, free)
        admitted = {entry.stream: waiting[entry.index] for entry in entries}
        for index in sorted((entry.index for entry in entries), reverse=True):
            del waiting[index]
        for entry in entries:
            if entry.source != entry.stream:
                self._streams.copy(entry.source, entry.stream)
        for (stream, sequence), logits in zip(
            admitted.items(), self._read_ends(admitted, length), strict=True
        ):
            can_share = self._share and len(sequence.prompt) >= SHORTEST_READ
            self._held[stream] = sequence.prompt if can_share else []
            if sequence.request.max_tokens:
                sampler = Sampler(sequence.request, self._streams.vocabulary)
                self._writing[stream] = (sequence, sampler)
                self._write(stream, logits)
            else:
                self._score(sequence, stream, len(sequence.prompt), logits)
        return list(admitted.values())

    def _read_ends(self, sequences: dict[int, Sequence], length: int) -> list[Logits]:
        """Read the last `length` tokens of each prompt in its stream."""
        rows = []
        for stream, sequence in sequences.items():
            start, end = len(sequence.prompt) - length, sequence.prompt[-length:]
            if len(sequences) == 1:
                return [self._read(sequence, stream, start, end)]
            self._streams.rewind(stream, start)
            rows += prompt_rows(stream, start, end)
            sequence.read_tokens += length
        self._on_tokens(len(rows))
        return self._streams.decode(rows)

    def _write(self, stream: int, logits: Logits) -> None:
        sequence, sampler = self._writing[stream]
        token = sampler.choose(logits)
        sequence.written_logprob += _logprobs(logits, [token])[0]
        sequence.append(token)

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
        for row, logits in zip(rows, self._streams.decode(rows), strict=True):
            self._write(row.stream, logits)
        self._on_tokens(len(rows))

    def _release_finished(self) -> Iterator[Sequence]:
        for stream, (sequence, sampler) in list(self._writing.items()):
            if not sequence.finish:
                continue
            del self._writing[stream]
            sampler.close()
            if sequence.request.options:
                started = time.perf_counter()
                start, tokens = sequence.closing()
                logits = self._read(sequence, stream, start, tokens)
                self._score(sequence, stream, start + len(tokens), logits)
                _charge([sequence], started)
            yield sequence

    def _score(self, sequence: Sequence, stream: int, position: int, logits: Logits) -> None:
        openings = self._streams.vocabulary.openings(tuple(sequence.request.options))
        distinct = list(dict.fromkeys(each for its in openings.values() for each in its))
        firsts = _logprobs(logits, [opening[0] for opening in distinct])
        scores = {
            opening: first + self._score_rest(sequence, stream, position, opening)
            for opening, first in zip(distinct, firsts, strict=True)
        }
        sequence.logprobs = option_logprobs(openings, scores)

    def _score_rest(self, sequence: Sequence, stream: int, position: int, tokens: Opening) -> float:
        """The log-probability of an option's later tokens, given its first."""
        self._streams.rewind(stream, position)
        rows = [Row(stream, at, token, True) for at, token in enumerate(tokens[:-1], position)]
        sequence.read_tokens += len(rows)
        total = 0.0
        for start in range(0, len(rows), CHUNK_TOKENS):
            logits = self._streams.decode(rows[start : start + CHUNK_TOKENS])
            following = zip(logits, tokens[start + 1 :], strict=False)
            total += sum(_logprobs(each, [token])[0] for each, token in following)
        return total
