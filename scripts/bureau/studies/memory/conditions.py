"""One run of a condition: starting its processes and collecting their measurements."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bureau.files import processes
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.machine import processor_and_cores
from bureau.studies.memory.ring import connected_pair
from bureau.studies.memory.stage import NEIGHBOUR_LOST

STREAMING, READ_AHEAD, PIPELINE, IN_FLIGHT = "streaming", "read_ahead", "pipeline", "in_flight"
BASELINES = (STREAMING, READ_AHEAD)
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _shares(condition: str, settings: Record) -> list[Record]:
    layers, count = list(range(settings["network"]["layers"])), settings["processes"]
    if condition in BASELINES:
        # Space the resident layers evenly, so that reading can overlap with multiplying them.
        resident = layers[count - 1 :: count]
        return [{"layers": layers, "resident": resident, "read_ahead": condition == READ_AHEAD}]
    parts = [part.tolist() for part in np.array_split(layers, count)]
    return [{"layers": part, "resident": part} for part in parts]


def _run_stages(stages: list[Record]) -> list[Record]:
    with ThreadPoolExecutor(len(stages)) as readers, ExitStack() as running:
        # Once only the stages hold the sockets, the death of one ends them all.
        with ExitStack() as sockets:
            pairs = [connected_pair() for _ in stages] if len(stages) > 1 else []
            ends = [[sockets.enter_context(end).fileno() for end in pair] for pair in pairs]
            started = []
            for index, stage in enumerate(stages):
                ring = [ends[index - 1][1], ends[index][0]] if ends else []
                given = json.dumps(stage | ({"ring": ring} if ring else {}))
                command = [*processes.python("bureau.studies.memory.stage"), given]
                child = processes.child(command, _ONE_THREAD, stdout=subprocess.PIPE, pass_fds=ring)
                started.append(running.enter_context(child))
        printed = list(readers.map(lambda each: each.communicate()[0].strip(), started))
    failed = [
        (each.returncode == NEIGHBOUR_LOST, n) for n, each in enumerate(started) if each.poll()
    ]
    if failed:
        index = min(failed)[1]
        cause = printed[index] or processes.ending(started[index])
        raise BureauError(f"process {index + 1} of {len(stages)}: {cause}")
    return list(map(json.loads, printed))


def run_condition(
    condition: str, delay_ms: float, settings: Record, weights: Path, reference: Path
) -> tuple[Record, list[Record]]:
    """Run one condition, and return its summary and each process's times for each step."""
    if sys.platform != "linux":
        raise BureauError("needs Linux, for its direct reads and its counters")
    inputs = settings["in_flight"] if condition == IN_FLIGHT else 1
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "outputs.f32")
        shared = settings | {"inputs": inputs, "delay_ms": delay_ms}
        shared |= {"weights": str(weights), "outputs": str(outputs)}
        stages = _run_stages([shared | share for share in _shares(condition, settings)])
        expected = np.load(reference)[:, :inputs]
        difference = np.abs(np.fromfile(outputs, np.float32).reshape(expected.shape) - expected)
    figures = {
        "condition": condition,
        "delay_ms": delay_ms,
        "steps_per_s": inputs * settings["steps"] / stages[0]["seconds"],
        "read_gib": round(sum(stage["read"] for stage in stages) / (1 << 30), 4),
        "peak_mib": max(stage["peak_mib"] for stage in stages),
        "max_diff": float(difference.max()),
        "measure": "throughput" if condition == IN_FLIGHT else "one input",
        "inputs": inputs,
        "processes": len(stages),
        "seconds": round(stages[0]["seconds"], 3),
        "hardware": processor_and_cores(),
    }
    steps = [{"process": n} | step for n, stage in enumerate(stages, 1) for step in stage["steps"]]
    return figures, steps
