"""Which short cuts leave the logits the same, bit for bit, for these weights on this machine.

llama.cpp picks its kernels by the shape of a pass, and they round differently. So each short
cut is tried once on the loaded model, and taken only if nothing moves.
"""

import numpy as np

from bureau.engine.model import Row, Streams

# Passes of fewer tokens go to the kernels for writing, so a prompt is never read in one.
SHORTEST_READ = 8

_TOKENS = list(range(300, 300 + 2 * SHORTEST_READ + 1))


def can_share_prefixes(streams: Streams) -> bool:
    whole = streams.read(0, 0, _TOKENS)
    streams.read(0, 0, _TOKENS[:-SHORTEST_READ])
    in_parts = streams.read(0, len(_TOKENS) - SHORTEST_READ, _TOKENS[-SHORTEST_READ:])
    return np.array_equal(whole, in_parts)


def widest_exact_batch(streams: Streams) -> int:
    """The most sequences that can write in one pass, each as it would alone."""
    streams.read(0, 0, _TOKENS[:2])
    for stream in range(1, streams.count):
        streams.copy(0, stream)
    alone = streams.read(0, 2, _TOKENS[2:3])

    def is_exact(width: int) -> bool:
        for stream in range(width):
            streams.rewind(stream, 2)
        together = streams.decode([Row(stream, 2, _TOKENS[2], True) for stream in range(width)])
        return all(np.array_equal(alone, logits) for logits in together)

    exact = 1
    # Kernels change at two rows and at SHORTEST_READ.
    for width in sorted(
        {min(each, streams.count) for each in (2, SHORTEST_READ - 1, streams.count)}
    ):
        if not is_exact(width):
            break
        exact = width
    return exact
