"""Recurrent and hybrid models, one request at a time.

Their state cannot be rewound or shared, only saved and restored. Every prompt is cut into passes
at the same positions, so one that goes on from a saved state gets the same result as one that is
read from its start.
"""

import ctypes
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import zip_longest

import llama_cpp
import numpy as np

from bureau.models.engines.llama import context, library
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.pool import Logits
from bureau.models.engines.llama.sampling import Sampler, logprobs
from bureau.models.engines.llama.sequence import Sequence
from bureau.models.engines.llama.sizing import POOL_STEP, Footprint
from bureau.models.tokens import common_prefix

_PASS_TOKENS = 32
# The live state, and those saved for all prompts, for the next one, and for a prompt's options.
_MOST_STATES = 5

State = ctypes.Array[ctypes.c_uint8]


class Reader:
    """A context that holds one sequence."""

    def __init__(self, model: Model, tokens: int, threads: int) -> None:
        self.vocabulary = model.vocabulary
        self._context = context.allocate(model, context.settings_for(model, threads, True), tokens)

    def close(self) -> None:
        llama_cpp.llama_free(self._context)

    def read(self, tokens: list[int]) -> Logits:
        """Run one forward pass, and return the logits after its last token."""
        array = (llama_cpp.llama_token * len(tokens))(*tokens)
        if llama_cpp.llama_decode(self._context, llama_cpp.llama_batch_get_one(array, len(tokens))):
            raise library.failure("the model failed on a batch")
        logits = llama_cpp.llama_get_logits_ith(self._context, -1)
        return np.ctypeslib.as_array(logits, (self.vocabulary.size,)).copy()

    def save(self) -> State:
        size: int = llama_cpp.llama_state_seq_get_size(self._context, 0)
        state = (ctypes.c_uint8 * size)()
        llama_cpp.llama_state_seq_get_data(self._context, state, len(state), 0)
        return state

    def restore(self, state: State | None) -> None:
        """Restore a saved state, or reset to the start if `state` is None."""
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self._context), False)
        if state and not llama_cpp.llama_state_seq_set_data(self._context, state, len(state), 0):
            raise library.failure("cannot restore the model's state")


def footprint_of(model: Model, threads: int) -> Footprint:
    """Measure the model's memory footprint, as the state's shape varies by architecture."""
    with closing(Reader(model, POOL_STEP, threads)) as reader:
        sizes = []
        for _ in range(2):
            reader.read([0])
            sizes.append(_MOST_STATES * len(reader.save()))
    return model.footprint(per_token=sizes[1] - sizes[0], state=sizes[0])


class OneAtATime:
    def __init__(self, reader: Reader, on_tokens: Callable[[int], None]) -> None:
        self._reader = reader
        self._on_tokens = on_tokens
        self._saved: dict[int, State] = {}  # By position, along the prompt that was read last.

    def run(self, sequences: Iterable[Sequence]) -> Iterator[Sequence]:
        """Yield each sequence as it ends."""
        ordered = sorted(sequences, key=lambda each: each.prompt)
        # A prompt's last token is always read, as its logits are needed.
        in_all = common_prefix(ordered[0].prompt[:-1], ordered[-1].prompt[:-1])
        for sequence, following in zip_longest(ordered, ordered[1:]):
            started = time.perf_counter()
            in_next = common_prefix(sequence.prompt, following.prompt[:-1]) if following else 0
            logits = self._read_prompt(sequence, in_all, in_next)
            if sequence.request.max_tokens:
                self._write(sequence, logits)
            else:
                self._score(sequence, sequence.prompt, logits)
            sequence.seconds = time.perf_counter() - started
            yield sequence

    def _read(self, sequence: Sequence, tokens: list[int]) -> Logits:
        sequence.read_tokens += len(tokens)
        self._on_tokens(len(tokens))
        return self._reader.read(tokens)

    def _read_prompt(self, sequence: Sequence, in_all: int, in_next: int) -> Logits:
        """Read a prompt from the latest saved state, and return the logits after it.

        `in_all` and `in_next` are the lengths of the prefixes that it shares with all prompts and
        with the next prompt. The states at those positions are saved.
        """
        wanted = {count - count % _PASS_TOKENS for count in (in_all, in_next)}
        start = max(self._saved, default=0)
        self._reader.restore(self._saved.get(start))
        self._saved = {at: state for at, state in self._saved.items() if at in wanted}
        for at in range(start, len(sequence.prompt), _PASS_TOKENS):
            tokens = sequence.prompt[at : at + _PASS_TOKENS]
            logits = self._read(sequence, tokens)
            if (end := at + len(tokens)) in wanted:
                self._saved[end] = self._reader.save()
        return logits

    def _write(self, sequence: Sequence, logits: Logits) -> None:
        after_prompt = self._reader.save() if sequence.request.options else None
        with closing(Sampler(sequence.request, self._reader.vocabulary)) as sampler:
            latest = logits
            while not sequence.finish:
                if sequence.written:
                    latest = self._reader.read(sequence.written[-1:])
                    self._on_tokens(1)
                token = sampler.choose(latest)
                sequence.append(token, logprobs(latest, [token])[0])
        if after_prompt:
            self._reader.restore(after_prompt)
            tokens = sequence.closing()
            for at in range(len(sequence.prompt), len(tokens), _PASS_TOKENS):
                logits = self._read(sequence, tokens[at : at + _PASS_TOKENS])
            self._score(sequence, tokens, logits)

    def _score(self, sequence: Sequence, tokens: list[int], logits: Logits) -> None:
        """Score the options, given all `tokens` read so far and the `logits` after them."""
        stems = sequence.start_scoring(len(tokens))
        sequence.scoring.take(tokens, logits)
        before = self._reader.save() if len(stems) > 1 else None
        for number, stem in enumerate(stems):
            if number:
                self._reader.restore(before)
            for end, token in enumerate(stem, 1):
                sequence.scoring.take(tokens + stem[:end], self._read(sequence, [token]))
