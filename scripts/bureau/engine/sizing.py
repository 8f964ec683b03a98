"""How many sequences, of what length, fit in a memory budget."""

from dataclasses import dataclass

MIB = 1 << 20
CHUNK_TOKENS = 128  # The most tokens in one pass.
# Passes of fewer tokens go to the kernels for writing, so a prompt is never read in one.
SHORTEST_READ = 8
STREAM_STEP = 256  # llama.cpp rounds a stream's length up to this.
PROCESS_BYTES = 200 * MIB  # Python, the vocabulary and one pass's activations.


@dataclass(frozen=True)
class Footprint:
    weights: int
    kv_per_token: int
    heads: int
    vocabulary: int
    context: int

    def bytes_for(self, streams: int, length: int) -> int:
        attention_scores = 4 * CHUNK_TOKENS * self.heads * length
        stream = length * self.kv_per_token + 16 * self.vocabulary
        return PROCESS_BYTES + self.weights + attention_scores + streams * stream


@dataclass(frozen=True)
class Group:
    """Requests that run together."""

    members: list[int]
    streams: int
    length: int


def stream_length(tokens: int) -> int:
    return -(-tokens // STREAM_STEP) * STREAM_STEP


def obstacle(tokens: int, footprint: Footprint, budget: int) -> str | None:
    """Why a request of this many tokens cannot be run even alone."""
    if tokens > footprint.context:
        return f"needs {tokens} tokens, and the model's context holds {footprint.context}"
    needed = footprint.bytes_for(1, stream_length(tokens))
    if needed > budget:
        return f"needs {tokens} tokens; raise engine.memory_mib to {needed // MIB + 1}"
    return None


def group_by_length(needs: list[int], footprint: Footprint, budget: int, most: int) -> list[Group]:
    """Group the requests, shortest first, so that a long one does not size the others' streams."""
    lengths = [stream_length(need) for need in needs]
    groups: list[Group] = []
    ceiling = max(lengths, default=0)
    while ceiling:
        members = [index for index, each in enumerate(lengths) if ceiling // 2 <= each <= ceiling]
        counts = range(1, min(most, len(members)) + 1)
        fitting = [count for count in counts if footprint.bytes_for(count, ceiling) <= budget]
        groups.insert(0, Group(members, fitting[-1], ceiling))
        ceiling = max((each for each in lengths if each < ceiling // 2), default=0)
    return groups
