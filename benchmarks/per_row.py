"""A comparison of a job that has labelled rows with one llama-server call per row."""

import time
import uuid
from pathlib import Path

from benchmarks.drawing import partly_labelled
from benchmarks.harness import accuracy, empty_cache, run, shuffled_rows
from benchmarks.labelling import plain_requests
from bureau.cascade.kinds.label_words import spoken
from bureau.files.records import Record
from bureau.models.card import make_card
from bureau.models.machine import usable_cores
from bureau.studies.speed.calls import calls_for
from bureau.studies.speed.peers import obtain_peers
from bureau.studies.speed.server import serving
from bureau.studies.statistics import paired
from bureau.workflow.settings import load_settings


def against_server(
    file: Path,
    labels: int = 1000,
    sample: int = 100,
    model: str = "smollm2-1.7b",
    flags: str = "-np 1 --no-repack",
    seed: int = 0,
) -> Record:
    """Time a job against a server, which answers a sample; its time is scaled to all rows."""
    rows = shuffled_rows(file, ["text", "label"], seed)
    shown = partly_labelled(rows, labels, seed)
    unlabelled = [number for number, row in enumerate(shown) if not row["label"]]
    chosen = [rows[number] for number in unlabelled[:sample]]
    with empty_cache():
        name = f"{file.stem}-timed-{uuid.uuid4().hex[:6]}"
        answers, cost = run(name, "classify", shown, "--gold", "label")
    ours = [answers[number]["answer"] == rows[number]["label"] for number in unlabelled]

    card = make_card(model, load_settings({}, [])["models"][model])
    requests = plain_requests(chosen, sorted({row["label"] for row in rows}))
    calls = calls_for([each.to_record() | {"id": n} for n, each in enumerate(requests)], card)
    with serving(obtain_peers(), card["path"], usable_cores(), flags.split(), calls) as server:
        # This warm-up keeps the start-up and the first reading of the labels out of the timing.
        server.complete_all(calls[-1:])
        started = time.perf_counter()
        replies = server.complete_all(calls)
        a_row = (time.perf_counter() - started) / len(calls)
    pairs = zip(replies, chosen, strict=True)
    theirs = [reply["answer"].strip() == spoken(row["label"]) for reply, row in pairs]
    scaled = round(a_row * len(unlabelled))
    return {
        "bureau": accuracy(ours) | cost,
        "server": accuracy(theirs) | {"seconds_a_row": round(a_row, 3), "scaled_seconds": scaled},
        "speedup": round(scaled / cost["seconds"], 1),
        "on_the_sample": paired(ours[: len(theirs)], theirs),
    }
