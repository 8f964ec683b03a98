"""Injecting each fault, and comparing the next run with an undisturbed one."""

import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from random import Random

from benchmarks.faults.scenarios import FAULTS, Scene
from benchmarks.faults.site import BrokenPromiseError, Site, expect
from benchmarks.faults.workloads import JOB, KILLED, STUDY, Workload
from bureau.files.records import Record
from bureau.report.stored import Stored
from bureau.workflow.verify.replay import verify_files


@dataclass(frozen=True)
class _Undisturbed:
    answers: list[bytes]
    requests: set[str]
    seconds: float
    store: Counter[str]


def schedule(faults: list[str], kills: int, is_short: bool) -> list[tuple[str, Workload]]:
    """Pair each fault with one workload in the short campaign, and with both in the full one."""
    repeats = dict.fromkeys(faults, 1 if is_short else 2) | {"kill": kills}
    names = [fault for fault in faults for _ in range(repeats[fault])]
    killed = [("kill", each) for each in KILLED] * (1 if is_short else max(1, kills // 10))
    return [*zip(names, cycle((STUDY, JOB))), *killed * ("kill" in faults)]


def _undisturbed(workload: Workload, folder: Path) -> _Undisturbed:
    if workload not in KILLED:  # A first run may fetch the models, so a second one is timed.
        Site.at(workload, folder).start().succeed()
        shutil.rmtree(folder)
    site, started = Site.at(workload, folder), time.monotonic()
    site.start().succeed()
    seconds = time.monotonic() - started
    return _Undisturbed(site.answers(), set(site.stored()), seconds, site.store())


def _recover(site: Site, undisturbed: _Undisturbed) -> Record:
    before = site.stored()
    expect(site.delivered() <= before.keys(), "a reply that a step was given is not in the cache")
    site.start().succeed()
    after = site.stored()
    recomputed = sum(count - max(1, before[key]) for key, count in after.items())
    expect(site.answers() == undisturbed.answers, "the answers differ from an undisturbed run's")
    expect(site.store() == undisturbed.store, "the store has lost or gained a label or an audit")
    expect(not recomputed, f"{recomputed} replies that were saved were computed again")
    expect(after.keys() == before.keys() | undisturbed.requests, "other requests were made")
    expect(not (faults := verify_files(Stored(site.results()), False).faults), f"verify: {faults}")
    expect(not (drafts := [*site.folder.rglob("*.part")]), f"drafts are left: {drafts}")
    return {"kept": len(before.keys() & undisturbed.requests), "computed": len(after - before)}


def campaign(planned: list[tuple[str, Workload]], seed: int, scratch: Path) -> Iterator[Record]:
    """Run the planned cases and yield a row for each. Failed cases stay in `scratch`."""
    workloads = {workload.name: workload for _, workload in planned}
    undisturbed = {name: _undisturbed(each, scratch / name) for name, each in workloads.items()}
    for number, (fault, workload) in enumerate(planned, 1):
        folder, reference = scratch / f"{number}-{fault}", undisturbed[workload.name]
        row: Record = {"fault": fault, "workload": workload.name, "how": ""}
        row |= {"requests": len(reference.requests), "kept": None, "computed": None}
        try:
            with ExitStack() as held:
                site, chance = Site.at(workload, folder), Random(f"{seed} {number}")
                row["how"] = FAULTS[fault](Scene(site, chance, reference.seconds, held))
                row |= _recover(site, reference)
        except BrokenPromiseError as error:
            yield row | {"passed": 0, "cause": f"{folder}: {error}"}
        else:
            shutil.rmtree(folder)
            yield row | {"passed": 1, "cause": ""}
