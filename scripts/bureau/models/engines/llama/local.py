"""The llama.cpp engine: load a model, size its batches, and answer."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.processes import peak_mib
from bureau.models import machine
from bureau.models.engines import OnTokens, Settings, Work
from bureau.models.engines.llama import invariance, library, recurrent, rpc, sizing
from bureau.models.engines.llama.forecast import Forecast
from bureau.models.engines.llama.identity import has_own_kernels, layers_on_gpu
from bureau.models.engines.llama.model import Model
from bureau.models.engines.llama.pool import Pool, footprint_of
from bureau.models.engines.llama.scheduler import Scheduler
from bureau.models.engines.llama.sequence import Sequence
from bureau.models.request import Reply

_USUAL_TOKENS = 512  # A budget that cannot hold this many is refused at once.


def answer(
    path: Path, work: Work, settings: Settings, on_tokens: OnTokens
) -> Iterator[tuple[str, Reply]]:
    """Yield each key with its reply as it completes. An oversized request gets an `error`."""
    started = time.perf_counter()
    meter = machine.PowerMeter()
    threads, gpu_layers = machine.thread_count(settings.threads), layers_on_gpu(settings)
    hardware = " + ".join([machine.processor(), *(library.gpus() if gpu_layers else [])])
    hardware += f" + {len(settings.workers)} workers" * bool(settings.workers)

    with ExitStack() as held:
        devices = held.enter_context(rpc.devices_of(settings.workers)) if settings.workers else []
        model = Model(path, gpu_layers, workers=devices, own_kernels=has_own_kernels(settings))
        held.callback(model.close)
        if model.is_recurrent():
            footprint = recurrent.footprint_of(model, threads)
        else:
            footprint = footprint_of(model, settings.independent)
        budget = footprint.budget(settings.memory_mib, settings.worker_mib)
        if (least := footprint.bytes_for(sizing.pool_for(_USUAL_TOKENS), 1)) > budget:
            raise BureauError(
                f"{footprint.setting} allows {budget // sizing.MIB}, and this model needs at least "
                f"{least // sizing.MIB + 1}"
            )
        sequences = []
        for key, (request, prompt) in work.items():
            sequence = Sequence(key, request, prompt, model.vocabulary)
            if obstacle := sizing.obstacle(sequence.needed_tokens, footprint, budget):
                yield key, {"error": f"too long: {obstacle}"}
            else:
                sequences.append(sequence)

        run: Reply = {"hardware": hardware, "threads": threads}
        forecast = Forecast(sequences)
        # Once a second, as it goes through every request, and a pass can be shorter than that.
        share_at = lru_cache(1)(lambda _: forecast.share_done())

        def on_pass(count: int) -> None:
            on_tokens(count, share_at(int(time.perf_counter())))

        for group, most_tokens in _by_rotation(sequences, model.short_context()):
            bounded = replace(footprint, most_tokens=most_tokens)
            with _runner(model, group, bounded, budget, settings, on_pass) as (ended, count):
                run.setdefault("load_seconds", round(time.perf_counter() - started, 4))
                for sequence in ended:
                    forecast.end(sequence)
                    usage: Reply = {"peak_mib": round(peak_mib()), "watts": meter.watts()}
                    yield sequence.key, sequence.reply() | run | usage | {"sequences": count}


def _by_rotation(
    sequences: list[Sequence], short_context: int | None
) -> list[tuple[list[Sequence], int | None]]:
    """Split the sequences into groups, and return each with the size limit of its pool.

    llama.cpp chooses LongRoPE's factors by the pool's size. So the requests that fit the short
    context get a pool that never outgrows it, and the others one that is larger from the start.
    """
    limit = short_context and short_context - short_context % sizing.POOL_STEP
    short: list[Sequence] = []
    long: list[Sequence] = []
    for each in sequences:
        (short if limit and sizing.pool_for(each.needed_tokens) <= limit else long).append(each)
    return [(group, most) for group, most in ((short, limit), (long, None)) if group]


@contextmanager
def _runner(
    model: Model,
    sequences: list[Sequence],
    footprint: sizing.Footprint,
    budget: int,
    settings: Settings,
    on_tokens: Callable[[int], None],
) -> Iterator[tuple[Iterator[Sequence], int]]:
    """Provide an iterator of finished sequences, and the number that are written at once."""
    threads = machine.thread_count(settings.threads)
    longest = max(each.needed_tokens for each in sequences)
    if model.is_recurrent():
        with closing(recurrent.Reader(model, sizing.pool_for(longest), threads)) as reader:
            yield recurrent.OneAtATime(reader, on_tokens).run(sequences), 1
        return
    if settings.memory_mib == "auto" and not footprint.on_workers:
        budget = min(budget, footprint.ample(longest))
    least_rows = _least_rows(model, threads) if settings.independent else 1
    writers = sum(each.request.max_tokens > 0 for each in sequences)
    writers = min(writers, settings.sequences if least_rows else 1)
    shape = sizing.choose_shape(longest, Forecast(sequences).total(), writers, footprint, budget)
    with closing(Pool(model, shape, threads, settings.independent)) as pool:
        pool.least_rows = least_rows or 1
        # If no padding makes the passes agree, each request must run alone to be repeatable.
        groups = [sequences] if least_rows else [[each] for each in sequences]
        ended = (each for group in groups for each in Scheduler(pool, on_tokens).run(group))
        yield ended, shape.sequences


def _least_rows(model: Model, threads: int) -> int | None:
    if model.is_on_gpu:  # A GPU's long passes use kernels that the probe cannot test.
        return None
    with closing(
        invariance.Probe(model, sizing.Shape(sizing.POOL_STEP, sizing.POOL_STEP, 1), threads)
    ) as probe:
        return invariance.least_rows(probe)
