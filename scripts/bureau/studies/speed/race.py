"""Rounds in which the engines take turns, so that changes in the machine's load affect all."""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from bureau.files.records import Record
from bureau.studies.speed.engines import RUNS, Course


def _run(course: Course, engine: str, setting: str, number: int) -> Record:
    # Use a new process, so that no run inherits memory or threads from another.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(RUNS[engine], course, setting).result()
    print(f"Round {number}: {engine} {setting}: {result['seconds']} s", file=sys.stderr)
    return {"engine": engine, "setting": setting, "round": number, **result}


def race(course: Course, settings: dict[str, list[str]], rounds: int) -> Iterator[Record]:
    """Yield the timed runs of all engines, rotating their order in each round.

    The first round tries every setting of an engine, and later rounds repeat the fastest.
    """
    engines, left = list(settings), dict(settings)
    for number in range(1, rounds + 1):
        for engine in engines:
            runs = [_run(course, engine, setting, number) for setting in left[engine]]
            left[engine] = [min(runs, key=lambda run: run["seconds"])["setting"]]
            yield from (run | {"counts": run["setting"] in left[engine]} for run in runs)
        engines.append(engines.pop(0))
