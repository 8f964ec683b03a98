"""A depth-first walk over the tree of prompt prefixes, which reads each shared token once."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from bureau.models.engines.llama.pool import Pool, Row
from bureau.models.engines.llama.sequence import Sequence
from bureau.models.engines.llama.sizing import SCORED_ROWS
from bureau.models.tokens import common_prefix


def tree_size(sequences: Iterable[Sequence]) -> int:
    """Count the tokens of all prompts, counting each shared prefix once."""
    prompts = sorted(each.prompt for each in sequences)
    return sum(map(len, prompts)) - sum(common_prefix(*pair) for pair in pairwise(prompts))


@dataclass(eq=False)
class Branch:
    """A path through the tree: a prompt, followed by its reply or an option's first tokens."""

    sequence: Sequence
    tokens: list[int]
    logits_from: int  # The first position whose logits it needs, and so must read itself.
    stream: int = -1
    placed: int = 0  # Tokens that are in the pool, or in the pass being put together.
    users: int = 1  # A reference count: the branch itself, and any lane that will fork from it.

    def drop(self, pool: Pool) -> None:
        self.users -= 1
        if not self.users:
            pool.release(self.stream)


def branches_of(sequence: Sequence, tokens: list[int], stems: list[list[int]]) -> list[Branch]:
    """Return a branch for each stem after `tokens`.

    Each branch asks only for the logits that the previous branch does not compute.
    """
    return [
        Branch(sequence, tokens + stem, len(tokens) + known)
        for index, stem in enumerate(stems)
        for known in [common_prefix(stems[index - 1], stem) if index else -1]
    ]


@dataclass
class Pass:
    room: int
    rows: list[Row] = field(default_factory=list)
    readers: list[Branch] = field(default_factory=list)  # The branch that owns each row.
    scored: int = 0

    def is_full(self) -> bool:
        return len(self.rows) >= self.room or self.scored >= SCORED_ROWS

    def add(self, branch: Branch, position: int, token: int) -> None:
        wants_logits = position >= branch.logits_from
        self.rows.append(Row([branch.stream], position, token, wants_logits))
        self.readers.append(branch)
        self.scored += wants_logits


class Lane:
    """A queue of branches, ordered so that neighbours share the longest prefixes."""

    def __init__(
        self, pool: Pool, branches: Iterable[Branch], previous: Branch | None = None
    ) -> None:
        self._pool = pool
        self._source = iter(branches)
        self._waiting = deque[Branch]()
        self._last = previous
        self._is_reading = False

    def _next(self) -> Branch | None:
        if not self._waiting and (branch := next(self._source, None)):
            self._waiting.append(branch)
        return self._waiting[0] if self._waiting else None

    def is_done(self) -> bool:
        return self._last is None and self._next() is None

    def fill(self, batch: Pass, admit: Callable[[Sequence, int], bool]) -> None:
        """Add tokens to the batch until it is full or no branch can start.

        `admit` receives a sequence and its number of shared tokens, and returns False to delay it.
        """
        while not batch.is_full():
            if not self._is_reading and not self._fork(batch, admit):
                return
            branch = self._last
            assert branch
            batch.add(branch, branch.placed, branch.tokens[branch.placed])
            branch.placed += 1
            self._is_reading = branch.placed < len(branch.tokens)

    def _shared(self, branch: Branch | None) -> int:
        if not (branch and self._last):
            return 0
        alike = common_prefix(self._last.tokens, branch.tokens)
        return min(alike, self._last.placed, branch.logits_from)

    def _fork(self, batch: Pass, admit: Callable[[Sequence, int], bool]) -> bool:
        branch, last = self._next(), self._last
        if not branch or not admit(branch.sequence, shared := self._shared(branch)):
            return False
        self._waiting.popleft()
        branch.stream = self._pool.open(last.stream if last else None, shared)
        branch.placed = shared
        branch.users += 1
        if last:
            for row in batch.rows:
                if row.position < shared and last.stream in row.streams:
                    row.streams.append(branch.stream)
            last.drop(self._pool)
        self._last = branch
        return True

    def tidy(self) -> None:
        """Free the tokens of a finished branch, except those that the next branch shares."""
        if (last := self._last) and last.users == 1:
            last.placed = self._shared(self._next())
            self._pool.rewind(last.stream, last.placed)
            if not self._next():
                last.drop(self._pool)
                self._last = None
