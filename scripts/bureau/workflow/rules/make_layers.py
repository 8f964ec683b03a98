"""Write the memory benchmark's layers."""

from pathlib import Path

from bureau.files.records import Record
from bureau.studies.memory.layers import Network, write_layers


def run(network: Record, weights: Path) -> None:
    write_layers(Network(**network), weights)
