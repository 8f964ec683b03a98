"""Write the outputs that every condition of the memory benchmark must give."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from bureau.files.records import Record, replacing
from bureau.studies.memory.layers import Network, reference


def run(weights: Path, settings: Record, outputs: Path) -> None:
    network = Network(**settings["network"])
    with threadpool_limits(1), replacing(outputs) as draft, draft.open("wb") as file:
        np.save(file, reference(network, weights, settings["in_flight"], settings["steps"]))
