"""The llama.cpp engine: load a model, size its batches, and answer."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bureau.engine import invariance, library, machine, sizing
from bureau.engine.chat import Prompt
from bureau.engine.model import Model, Streams
from bureau.engine.request import Request
from bureau.engine.scheduler import Scheduler
from bureau.engine.sequence import Sequence
from bureau.errors import BureauError
from bureau.files.records import Record

SCORING_STREAMS = 8


@dataclass(frozen=True)
class Settings:
    """The config's `engine` section."""

    memory_mib: int
    sequences: int
    threads: int | str
    gpu_layers: int | str

    def layers_on_gpu(self) -> int:
        if not library.gpus():
            return 0
        return self.gpu_layers if isinstance(self.gpu_layers, int) else -1


def answer(
    path: Path,
    work: dict[str, tuple[Request, Prompt]],
    settings: Settings,
    on_tokens: Callable[[int], None],
) -> Iterator[tuple[str, Record]]:
    """Yield each key with its reply as it completes. One that does not fit gets an `error`."""
    started = time.perf_counter()
    meter = machine.PowerMeter()
    threads, budget = machine.thread_count(settings.threads), settings.memory_mib * sizing.MIB
    gpu_layers = settings.layers_on_gpu()
    hardware = " + ".join([machine.processor(), *(library.gpus() if gpu_layers else [])])

    with closing(Model(path, gpu_layers)) as model:
        footprint = model.footprint()
        if (least := footprint.bytes_for(1, 4 * sizing.STREAM_STEP)) > budget:
            raise BureauError(
                f"engine.memory_mib is {settings.memory_mib}, and this model needs at least "
                f"{least // sizing.MIB + 1}"
            )
        sequences, needs = [], []
        for key, (request, prompt) in work.items():
            sequence = Sequence(key, request, prompt, model.vocabulary)
            need = sequence.needed_tokens()
            if obstacle := sizing.obstacle(need, footprint, budget):
                yield key, {"error": f"too long: {obstacle}"}
            else:
                sequences.append(sequence)
                needs.append(need)

        # Scoring holds no stream from one pass to the next, so a few serve it all.
        writers = sum(sequence.request.max_tokens > 0 for sequence in sequences)
        most = min(settings.sequences, max(SCORING_STREAMS, writers))
        groups = sizing.group_by_length(needs, footprint, budget, most)
        widest = max((group.streams for group in groups), default=1)
        with closing(invariance.Probe(model, widest, sizing.STREAM_STEP, threads)) as probe:
            share = len(sequences) > 1 and invariance.can_share_prefixes(probe)
            widest = invariance.widest_exact_batch(probe)
            together = share and widest > 1 and invariance.can_read_together(probe)

        load_seconds, since = 0.0, started
        for group in groups:
            count = min(group.streams, widest)
            with closing(Streams(model, count, group.length, threads)) as streams:
                load_seconds += time.perf_counter() - since
                members = [sequences[index] for index in group.members]
                for sequence in Scheduler(streams, share, together, on_tokens).run(members):
                    run = {
                        "load_seconds": round(load_seconds, 4),
                        "hardware": hardware,
                        "threads": threads,
                        "sequences": count,
                        "peak_mib": machine.peak_mib(),
                        "watts": meter.watts(),
                    }
                    yield sequence.key, sequence.reply() | run
            since = time.perf_counter()
