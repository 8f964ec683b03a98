"""Which of a model's layers each worker gets."""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from bureau.files.parts import parts_of
from bureau.models.engines.llama.tensors import tensors_in


@dataclass(frozen=True)
class Split:
    counts: list[int]  # The layers of each worker. The output layer counts as the last one.
    most_bytes: int  # The most bytes that any worker holds.
    most_layers: float  # The largest share of the layers that any worker holds.


def split_layers(sizes: list[int], workers: int) -> Split:
    """Divide the layers into runs of about equal bytes. `sizes` ends with the output layer."""
    owners = [
        workers * (2 * end - size) // (2 * sum(sizes))
        for size, end in zip(sizes, accumulate(sizes), strict=True)
    ]
    held = Counter[int]()
    for owner, size in zip(owners, sizes, strict=True):
        held[owner] += size
    layers = max(Counter(owners[:-1]).values()) / (len(sizes) - 1)
    return Split([owners.count(each) for each in range(workers)], max(held.values()), layers)


def layer_sizes(path: Path) -> list[int]:
    sizes = Counter[str]()
    for tensor in (each for part in parts_of(path) for each in tensors_in(part)):
        sizes[tensor.name.removeprefix("blk.").partition(".")[0]] += tensor.size
    layers = [sizes[name] for name in sorted(filter(str.isdigit, sizes), key=int)]
    return [*layers, sizes["output"] or sizes["token_embd"]]
