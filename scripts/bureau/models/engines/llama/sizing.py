"""The sizes of a pass and of the pool, and how many tokens fit in a memory budget."""

from dataclasses import dataclass

from bureau.models.machine import usable_memory

MIB = 1 << 20
PASS_TOKENS = 256
SCORED_ROWS = 32  # The most logits in a pass, besides one for each sequence that is writing.
POOL_STEP = 256  # llama.cpp rounds a pool's size up to this.
PROCESS_BYTES = 180 * MIB  # Python, the vocabulary and one pass's activations.
WORKER_BYTES = 110 * MIB  # A worker needs less, as it loads no vocabulary.
_STUDY_LIMIT = 600 * MIB
_WORKER_TOKENS = 2048
_AMPLE_BYTES, _AMPLE_TOKENS = 2750 * MIB, 8192
_FIRST_TOKENS = 3072  # Room beyond the longest request, to avoid frequent compaction.


@dataclass(frozen=True)
class Footprint:
    weights: int
    kv_per_token: int
    vocabulary: int
    context: int
    on_workers: bool = False  # If so, the figures describe the worker that holds the most.
    most_tokens: int | None = None  # A limit on the pool's size, whatever the budget.

    @property
    def setting(self) -> str:
        return "engine.worker_mib" if self.on_workers else "engine.memory_mib"

    def budget(self, memory_mib: int | str, worker_mib: int | str) -> int:
        """Return the memory limit in bytes."""
        if not self.on_workers:
            return memory_mib * MIB if isinstance(memory_mib, int) else usable_memory()
        if isinstance(worker_mib, int):
            return worker_mib * MIB
        return max(_STUDY_LIMIT, self.bytes_for(_WORKER_TOKENS, 1))

    def ample(self, longest: int) -> int:
        """Return the bytes beyond which a larger pool gains little. `longest` tokens must fit."""
        return max(_AMPLE_BYTES, self.bytes_for(pool_for(max(longest, _AMPLE_TOKENS)), SCORED_ROWS))

    def _fixed(self, sequences: int) -> int:
        logits = 8 * self.vocabulary * (sequences + SCORED_ROWS)  # llama.cpp holds two copies.
        if self.on_workers:
            return WORKER_BYTES + self.weights + logits // 2
        return PROCESS_BYTES + self.weights + logits

    def _per_token(self) -> int:
        return self.kv_per_token + 6 * PASS_TOKENS  # With its column of the attention's mask.

    def bytes_for(self, tokens: int, sequences: int) -> int:
        return self._fixed(sequences) + tokens * self._per_token()

    def tokens_in(self, budget: int, sequences: int) -> int:
        tokens = (budget - self._fixed(sequences)) // self._per_token() // POOL_STEP * POOL_STEP
        return min(tokens, self.most_tokens or tokens)


def pool_for(tokens: int) -> int:
    """Return the smallest pool size that holds this many tokens and one pass."""
    return -(-(tokens + PASS_TOKENS) // POOL_STEP) * POOL_STEP


def obstacle(tokens: int, footprint: Footprint, budget: int) -> str | None:
    """Explain why a request of this many tokens cannot run even alone, or return None."""
    if tokens > footprint.context:
        return f"needs {tokens} tokens, and the model's context holds {footprint.context}"
    needed = footprint.bytes_for(pool_for(tokens), 1)
    if needed > budget:
        return f"needs {tokens} tokens; raise {footprint.setting} to {needed // MIB + 1}"
    return None


@dataclass(frozen=True)
class Shape:
    """A pool's initial and maximum size. It starts small because clearing memory takes time."""

    first: int
    most: int
    sequences: int  # The number of replies that are written at once.


def choose_shape(
    longest: int, likely: int, writers: int, footprint: Footprint, budget: int
) -> Shape:
    """Choose the pool's sizes and the number of replies that are written at once.

    `longest` is the tokens of the largest request, and `likely` the estimated total of all.
    """
    sequences = max(1, writers)
    while footprint.tokens_in(budget, sequences) < pool_for(longest):
        sequences -= 1
    most = footprint.tokens_in(budget, sequences)
    first = pool_for(max(longest, min(likely, longest + _FIRST_TOKENS)))
    return Shape(min(most, first), most, sequences)
