"""The random layers, and the multiplication that all conditions share."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bureau.files.errors import BureauError
from bureau.files.records import replacing

Floats = NDArray[np.float32]
MIB = 1 << 20
_SLICE_BYTES = 4 * MIB
_ROW_STEP = 32  # The width is a multiple of it too, so a slice is whole pages of 4 KiB.
# Above 1, a difference in rounding grows from layer to layer instead of fading.
_GAIN = 2


@dataclass(frozen=True)
class Network:
    layers: int
    width: int
    seed: int

    @property
    def slice_rows(self) -> int:
        return min(self.width, _SLICE_BYTES // (4 * self.width) // _ROW_STEP * _ROW_STEP)

    @property
    def layer_bytes(self) -> int:
        return 4 * self.width**2

    def slices(self, layer: int) -> list[tuple[int, int]]:
        """Return the file offset and the size of each slice of a layer."""
        size, end = 4 * self.width * self.slice_rows, (layer + 1) * self.layer_bytes
        return [(at, min(size, end - at)) for at in range(end - self.layer_bytes, end, size)]

    def first_vector(self, number: int) -> Floats:
        return np.random.default_rng([self.seed, 1, number]).standard_normal(self.width, np.float32)


def write_layers(network: Network, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    needed, free = network.layers * network.layer_bytes, shutil.disk_usage(path.parent).free
    if needed > free:
        raise BureauError(
            f"{path.parent}: the layers need {needed // MIB:,} MiB, and {free // MIB:,} are free"
        )
    random = np.random.default_rng([network.seed, 0])
    scale = np.float32(_GAIN * (12 / network.width) ** 0.5)
    with replacing(path) as draft, draft.open("wb") as file:
        for layer in range(network.layers):
            for _, size in network.slices(layer):
                file.write(((random.random(size // 4, np.float32) - 0.5) * scale).data)
        # Otherwise the disk would still be writing them while a run is timed.
        file.flush()
        os.fsync(file.fileno())


def apply_layer(slices: Iterable[Floats], vectors: list[Floats]) -> list[Floats]:
    """Normalise each vector, multiply it by the layer and apply tanh.

    The vectors are multiplied one at a time, so rounding does not depend on how many there are.
    """
    normal = [each / np.sqrt(np.mean(each * each) + np.float32(1e-6)) for each in vectors]
    products = [[rows.reshape(-1, len(each)) @ each for each in normal] for rows in slices]
    return [np.tanh(np.concatenate(parts)) for parts in zip(*products, strict=True)]


def reference(network: Network, path: Path, inputs: int, steps: int) -> Floats:
    """Return each step's output for each input, computed with all layers in memory."""
    weights = np.fromfile(path, np.float32)
    vectors, outputs = list(map(network.first_vector, range(inputs))), []
    for _ in range(steps):
        for layer in range(network.layers):
            slices = (weights[at // 4 : (at + size) // 4] for at, size in network.slices(layer))
            vectors = apply_layer(slices, vectors)
        outputs.append(vectors)
    return np.array(outputs)
