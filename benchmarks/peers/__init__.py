"""A comparison of a job that has labelled rows with the libraries an analyst would use instead."""

import json
import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

from benchmarks.drawing import partly_labelled, spliced
from benchmarks.harness import FOLDER, accuracy, empty_cache, run, shuffled_rows
from bureau.files.errors import BureauError
from bureau.files.records import Record, read_record
from bureau.jobs.names import EMBEDDER_CARD
from bureau.studies.statistics import paired

_SCRIPT = Path(__file__).with_name("as_a_peer.py")
_ENVIRONMENTS = Path(".venv/peers")


def _run_peer(python: Path, peer: str, embedder: str, source: Path) -> tuple[list[str], float]:
    output, started = source.with_stem(f"{source.stem}-{peer}"), time.perf_counter()
    if subprocess.call([python, _SCRIPT, peer, embedder, source, output], stdout=sys.stderr):
        raise BureauError(f"the peer {peer} failed")
    seconds = round(time.perf_counter() - started, 1)
    return [json.loads(line)["label"] for line in output.read_bytes().splitlines()], seconds


def peers(
    file: Path,
    labels: int = 1000,
    rows: int = 0,
    names: str = "tf_idf,sentence_transformers,setfit",
    seed: int = 0,
) -> Record:
    """Score and time each tool with an empty cache. Extra `rows` are spliced from the texts."""
    pythons = {peer: _ENVIRONMENTS / peer / "bin/python" for peer in filter(None, names.split(","))}
    for peer in (peer for peer, python in pythons.items() if not python.exists()):
        raise BureauError(f"{peer} is not installed; run `make {_ENVIRONMENTS}/{peer}/installed`")
    everything = shuffled_rows(file, ["text", "label"], seed)
    everything = spliced(everything, rows, seed) if rows else everything
    shown, name = partly_labelled(everything, labels, seed), f"{file.stem}-peers-{uuid4().hex[:6]}"

    def marks(answers: list[str]) -> list[bool]:
        every = zip(answers, everything, shown, strict=True)
        return [answer == row["label"] for answer, row, its in every if not its["label"]]

    with empty_cache():
        written, cost = run(name, "classify", shown, "--gold", "label")
    ours = marks([row["answer"] for row in written])
    found = {"bureau": accuracy(ours) | cost}
    card = read_record(FOLDER / f"{name}-answers.jsonl.bureau/results" / EMBEDDER_CARD)
    for peer, python in pythons.items():
        embedder = card["source"]["embedder"]["repo"]
        answers, seconds = _run_peer(python, peer, embedder, FOLDER / f"{name}.jsonl")
        theirs = marks(answers)
        found[peer] = accuracy(theirs) | {"seconds": seconds, "our_lead": paired(ours, theirs)}
    return found
