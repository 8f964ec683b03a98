"""Continuous batching: each pass reads more of the prompts and extends the open replies."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from math import inf

from bureau.models.engines.llama import kernels
from bureau.models.engines.llama.branches import Branch, Lane, Pass, branches_of, tree_size
from bureau.models.engines.llama.drafts import Lookup, share_out, with_forced
from bureau.models.engines.llama.pool import Logits, Pool
from bureau.models.engines.llama.sampling import Sampler, logprobs
from bureau.models.engines.llama.sequence import Sequence
from bureau.models.engines.llama.sizing import PASS_TOKENS, SCORED_ROWS

# A pass's fixed cost in rows, by whether its kernels are tiled: those unpack all weights first.
_FIXED_ROWS = {False: 3, True: 20}
_TILE_ROWS = 16  # A tiled pass with fewer rows costs as much.
# In an uneven pass each row looks at the mask of every stream's tokens. Above this product of
# rows and tokens, that costs more than a second pass.
_MOST_MASKED = {False: 30_000, True: 300_000}
_LONGEST_DRAFT = 24
# A run that is stopped loses what it has read for unfinished replies. No new prompt is begun while
# that is more than this share of all prompts, and more than this many tokens.
_UNFINISHED_SHARE, _UNFINISHED_TOKENS = 0.15, 1536
_QUESTION_TOKENS = 64  # A prompt that adds no more than this to a text that was read never waits.


@dataclass
class _Writer:
    branch: Branch
    sampler: Sampler
    lookup: Lookup

    def guesses(self) -> list[tuple[int, float]]:
        most = min(_LONGEST_DRAFT, self.branch.sequence.tokens_left() - 1)
        return with_forced(self.lookup.guesses(most), self.sampler.forced()[:most])


class Scheduler:
    def __init__(self, pool: Pool, on_tokens: Callable[[int], None]) -> None:
        self._pool = pool
        self._on_tokens = on_tokens
        self._is_tiled = pool.least_rows > 1
        # Bureau's attention skips the tokens of other streams.
        self._most_masked = inf if pool.has_own_kernels else _MOST_MASKED[self._is_tiled]
        self._most_unfinished = 0.0
        self._writers_waited = False
        self._lanes: list[Lane] = []
        self._writers: dict[Sequence, _Writer] = {}
        # The number of cells that are still reserved for each running sequence.
        self._promised: dict[Sequence, int] = {}

    def run(self, sequences: Iterable[Sequence]) -> Iterator[Sequence]:
        """Yield each sequence as it ends."""
        ordered = sorted(sequences, key=Sequence.rank)
        self._most_unfinished = max(_UNFINISHED_TOKENS, _UNFINISHED_SHARE * tree_size(ordered))
        self._lanes = [Lane(self._pool, self._branches(ordered))]
        while self._lanes or self._writers:
            started = time.perf_counter()
            batch = self._compose()
            finished = self._take(batch, self._pool.decode(batch.rows))
            for lane in self._lanes:
                lane.tidy()
            self._lanes = [lane for lane in self._lanes if not lane.is_done()]
            share = (time.perf_counter() - started) / len(batch.rows)
            for branch in batch.readers:
                branch.sequence.seconds += share
            self._on_tokens(len(batch.rows))
            yield from finished

    def _branches(self, ordered: list[Sequence]) -> Iterator[Branch]:
        for each in ordered:
            stems = [[]] if each.request.max_tokens else each.start_scoring(len(each.prompt))
            yield from branches_of(each, each.prompt, stems)

    def _admit(self, sequence: Sequence, shared: int) -> bool:
        if sequence in self._promised:
            return True
        pool, need = self._pool, sequence.needed_tokens - shared
        writing = sum(each.request.max_tokens > 0 for each in self._promised)
        if sequence.request.max_tokens and writing >= pool.shape.sequences:
            return False
        is_new = len(sequence.prompt) - shared > _QUESTION_TOKENS
        unfinished = sum(each.read_tokens for each in self._promised)
        if self._writers and is_new and unfinished > self._most_unfinished:
            return False
        room = pool.shape.most - PASS_TOKENS - sum(self._promised.values()) - need
        if pool.used > room and pool.held() > room:
            return False
        self._promised[sequence] = need
        return True

    def _compose(self) -> Pass:
        writers = list(self._writers.values())
        batch = Pass(PASS_TOKENS - len(writers))
        for lane in [] if self._writers_waited else self._lanes:
            lane.fill(batch, self._admit)
        written = sum(self._own_tokens(each.branch.sequence) for each in writers)
        # When mixing reading and writing in one pass is expensive, they take turns.
        self._writers_waited = len(batch.rows) * written > self._most_masked
        if self._writers_waited:
            return batch
        for writer, draft in zip(writers, self._drafts(writers, batch, written), strict=True):
            branch = writer.branch
            for position, token in enumerate([branch.tokens[-1], *draft], branch.placed):
                batch.add(branch, position, token)
        return batch

    @staticmethod
    def _own_tokens(sequence: Sequence) -> int:
        return sequence.read_tokens + len(sequence.written)

    def _drafts(self, writers: list[_Writer], batch: Pass, written: int) -> list[list[int]]:
        """Return a draft for each writer, to fill the spare rows of a small pass."""
        most = min(SCORED_ROWS - batch.scored - len(writers), batch.room - len(batch.rows))
        if most <= 0 or len(writers) * written > self._most_masked:
            return [[] for _ in writers]
        guesses = [each.guesses() for each in writers]
        idle = self._is_tiled * _TILE_ROWS - len(batch.rows) - len(writers)
        drafts = share_out(guesses, _FIXED_ROWS[self._is_tiled], idle, most)
        drafted = sum(map(len, drafts))
        if self._pool.has_own_kernels and (
            free := kernels.free_rows(len(batch.rows) + len(writers) + drafted)
        ):
            return share_out(guesses, _FIXED_ROWS[self._is_tiled], drafted + free, most)
        return drafts

    def _take(self, batch: Pass, logits: list[Logits]) -> list[Sequence]:
        """Give each branch its logits, and return the sequences that have now finished."""
        remaining, finished = iter(logits), []
        for branch, group in groupby(zip(batch.readers, batch.rows, strict=True), lambda x: x[0]):
            rows, sequence = [row for _, row in group], branch.sequence
            outputs = [(row, next(remaining)) for row in rows if row.wants_logits]
            if sequence not in self._writers:
                sequence.read_tokens += len(rows)
                self._spend(sequence, len(rows))
            if sequence.finish:
                for row, each in outputs:
                    sequence.scoring.take(branch.tokens[: row.position + 1], each)
                if branch.placed == len(branch.tokens):
                    branch.drop(self._pool)
            elif outputs:
                self._write(branch, [(row.token, each) for row, each in outputs])
            if outputs and sequence.finish and sequence.scoring.is_complete():
                del self._promised[sequence]
                finished.append(sequence)
        return finished

    def _spend(self, sequence: Sequence, cells: int) -> None:
        """Reduce a sequence's reservation by `cells`, keeping enough to score its options."""
        self._promised[sequence] = max(sequence.scoring_tokens, self._promised[sequence] - cells)

    def _write(self, branch: Branch, outputs: list[tuple[int, Logits]]) -> None:
        """Choose a token from each row, stopping at the first draft token that was wrong."""
        sequence, before = branch.sequence, branch.placed
        if sequence not in self._writers:
            sampler = Sampler(sequence.request, self._pool.vocabulary)
            self._writers[sequence] = _Writer(branch, sampler, Lookup(branch.tokens))
        sampler = self._writers[sequence].sampler
        for token_read, logits in outputs:
            if sequence.finish or token_read != branch.tokens[-1]:
                break
            token = sampler.choose(logits)
            branch.tokens.append(token)
            sequence.append(token, logprobs(logits, [token])[0])
        branch.placed = len(branch.tokens) - 1
        self._pool.rewind(branch.stream, branch.placed)
        self._spend(sequence, branch.placed - before)
        if not sequence.finish:
            return
        self._writers.pop(sequence).sampler.close()
        if sequence.request.options:
            tokens = sequence.closing()
            closing = branches_of(sequence, tokens, sequence.start_scoring(len(tokens)))
            self._promised[sequence] += max(0, branch.placed - len(tokens))
            self._lanes.insert(0, Lane(self._pool, closing, branch))
        else:
            branch.drop(self._pool)
