"""One process of a run, as a program that takes JSON and prints its measurements as JSON.

It imports few modules, because all of its memory counts against the limit.
"""

import json
import sys
import time
from collections.abc import Iterator
from itertools import chain, islice, repeat
from pathlib import Path

from bureau.files import processes
from bureau.files.errors import BureauError, describe
from bureau.files.records import Record
from bureau.studies.memory.disk import Disk, cannot_bypass
from bureau.studies.memory.layers import Floats, Network, apply_layer
from bureau.studies.memory.ring import Ring

NEIGHBOUR_LOST = 3
_WARM_UP = -1  # A step that is not timed. In a ring, it also shows that all have loaded.


class Stage:
    def __init__(self, given: Record) -> None:
        self._given = given
        self._network = Network(**given["network"])
        self._disk = Disk(self._network, Path(given["weights"]))
        self._resident: dict[int, list[Floats]] = {}
        self._steps: list[Record] = []
        self._outputs: dict[tuple[int, int], Floats] = {}
        for layer in given["resident"]:
            self._resident[layer] = self._disk.load(layer)
            self._check_memory()

    def _check_memory(self) -> None:
        if (peak := processes.peak_mib()) > (limit := self._given["limit_mib"]):
            raise BureauError(f"held {peak:.0f} MiB, and table2.limit_mib is {limit}")

    def _start_clock(self) -> None:
        self._started = time.perf_counter()
        self._read_before = processes.counter("read_bytes", "io")

    def _apply(self, vector: Floats, stream: Iterator[Floats]) -> Floats:
        count = len(self._network.slices(0))
        for layer in self._given["layers"]:
            [vector] = apply_layer(self._resident.get(layer) or islice(stream, count), [vector])
        return vector

    def _note(self, number: int, step: int, compute: float, read: float, wait: float) -> None:
        times = {"compute_s": compute, "read_s": read, "wait_s": wait}
        if step != _WARM_UP:
            named = {"input": number, "step": step}
            self._steps.append(named | {key: round(each, 6) for key, each in times.items()})

    def run_alone(self) -> None:
        disk, steps, is_ahead = self._disk, self._given["steps"], self._given["read_ahead"]
        streamed = [layer for layer in self._given["layers"] if layer not in self._resident]
        read = disk.stream_ahead if is_ahead else disk.stream
        vector = self._network.first_vector(0)
        self._apply(vector, read(streamed))
        self._start_clock()
        stream = read(chain.from_iterable(repeat(streamed, steps)))
        for step in range(steps):
            started, disk.read_seconds, disk.blocked_seconds = time.perf_counter(), 0, 0
            self._outputs[step, 0] = vector = self._apply(vector, stream)
            compute = time.perf_counter() - started - disk.blocked_seconds
            self._note(0, step, compute, disk.read_seconds, disk.blocked_seconds * is_ahead)
        # A file system may accept the flag, and still answer from memory.
        if self._bytes_read() < steps * len(streamed) * self._network.layer_bytes:
            raise cannot_bypass(Path(self._given["weights"]))

    def _pass_on(self, ring: Ring, number: int, step: int, vector: Floats, wait: float) -> None:
        started = time.perf_counter()
        vector = self._apply(vector, iter(()))
        self._note(number, step, time.perf_counter() - started, 0, wait)
        ring.send(number, step, vector)

    def lead(self, ring: Ring) -> None:
        """Run the ring's first process, which starts each step from the previous step's output."""
        inputs, steps = self._given["inputs"], self._given["steps"]
        self._pass_on(ring, 0, _WARM_UP, self._network.first_vector(0), 0)
        ring.receive()
        self._start_clock()
        for number in range(inputs):
            self._pass_on(ring, number, 0, self._network.first_vector(number), 0)
        waited = 0.0
        for _ in range(inputs * steps):
            started = time.perf_counter()
            number, step, vector = ring.receive()
            waited += time.perf_counter() - started
            self._outputs[step, number] = vector
            if step + 1 < steps:
                self._pass_on(ring, number, step + 1, vector, waited)
                waited = 0

    def follow(self, ring: Ring) -> None:
        self._pass_on(ring, *ring.receive(), 0)
        self._start_clock()
        for _ in range(self._given["inputs"] * self._given["steps"]):
            started = time.perf_counter()
            self._pass_on(ring, *ring.receive(), time.perf_counter() - started)

    def _bytes_read(self) -> int:
        return processes.counter("read_bytes", "io") - self._read_before

    def finish(self) -> Record:
        figures = {"seconds": time.perf_counter() - self._started, "read": self._bytes_read()}
        if self._outputs:
            with Path(self._given["outputs"]).open("wb") as file:
                file.writelines(self._outputs[key].data for key in sorted(self._outputs))
        self._check_memory()
        return figures | {"peak_mib": processes.peak_mib(), "steps": self._steps}


def main(given: Record) -> int:
    try:
        stage = Stage(given)
        if "ring" not in given:
            stage.run_alone()
        else:
            incoming, outgoing = given["ring"]
            ring = Ring(incoming, outgoing, given["network"]["width"], given["delay_ms"])
            (stage.follow if given["layers"][0] else stage.lead)(ring)
        print(json.dumps(stage.finish()))
    except ConnectionError:
        return NEIGHBOUR_LOST
    except (BureauError, OSError) as error:
        print(describe(error).removeprefix("bureau: "))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1])))
