"""Benchmarks of label discovery against BERTopic, and of rows that fit no label."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.drawing import spliced
from benchmarks.harness import FOLDER, half, run, shuffled_rows
from bureau.cascade.kinds.label_sets import parted
from bureau.files.errors import BureauError
from bureau.files.folders import cache_folder
from bureau.files.records import Record, read_record
from bureau.jobs.discovery.proposal import read_labels_file
from bureau.models.engines import Settings
from bureau.models.replies import reply_to
from bureau.models.request import Request
from bureau.models.vectors import as_matrix
from bureau.studies.statistics import share
from bureau.workflow.settings import load_settings

_PEER = Path(__file__).with_name("peers") / "bertopic_peer.py"


def _discover(name: str, texts: list[Record], *flags: str) -> tuple[Path, float]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    source, labels = FOLDER / f"{name}.jsonl", FOLDER / f"{name}.yaml"
    source.write_text("".join(json.dumps(each) + "\n" for each in texts))
    started = time.perf_counter()
    words = [sys.executable, "-m", "bureau", "discover", str(source), "-o", str(labels), *flags]
    if subprocess.call(words, stdout=sys.stderr):
        raise BureauError(f"the benchmark {name} failed")
    return labels, round(time.perf_counter() - started, 1)


def _nmi(truth: list[str], found: list[str]) -> float:
    """Return the normalised mutual information, leaving out rows with several true labels."""
    pairs = [(a, b) for a, b in zip(truth, found, strict=True) if len(parted(a)) == 1]
    return round(float(normalized_mutual_info_score(*zip(*pairs, strict=True))), 3)


def _bertopic(python: str, labels: Path, texts: list[str], count: int) -> dict[str, list[str]]:
    """Return BERTopic's topics under each setting, using the same embeddings as Bureau."""
    card = read_record(Path(f"{labels}.bureau/results/discover/embedder.json"))
    requests = [Request([{"role": "user", "content": each.strip()}], embed=True) for each in texts]
    replies = reply_to(requests, card, Settings(**load_settings({}, [])["engine"]), cache_folder())
    np.save(vectors := FOLDER / "vectors.npy", as_matrix([each["vector"] for each in replies]))
    asked = json.dumps({"texts": texts, "vectors": str(vectors), "count": count})
    found: dict[str, list[str]] = json.loads(
        subprocess.check_output([python, _PEER], input=asked, text=True)
    )
    return found


def discover(
    file: Path,
    split: str = "test",
    given: int = 1,
    model: str = "none",
    teacher: str = "none",
    peer: str = "",
) -> Record:
    """Score discovered labels by NMI. `peer` is the Python of an environment with BERTopic."""
    rows = [x for x in half(shuffled_rows(file, ["text", "label"], 0), split) if x["text"].strip()]
    truth, texts = [x["label"] for x in rows], [{"text": x["text"]} for x in rows]
    true_count = len({each for each in truth if len(parted(each)) == 1})
    name, flags = f"{file.stem}-{split}-discovered", ["-n", str(true_count)] * given
    labels, seconds = _discover(name, texts, "--model", model, *flags)
    answers, _ = run(name, "classify", texts, "--labels-file", str(labels), "--model", teacher)
    found: Record = {"rows": len(rows), "true_labels": true_count, "seconds": seconds}
    found |= {
        "labels": len(read_labels_file(labels)),
        "nmi": _nmi(truth, [x["answer"] for x in answers]),
    }
    if peer:
        topics = _bertopic(peer, labels, [x["text"] for x in rows], true_count)
        found["bertopic"] = {
            k: {"labels": len({*x}), "nmi": _nmi(truth, x)} for k, x in topics.items()
        }
    return found


def discover_scale(file: Path, rows: int = 10_000, model: str = "none") -> Record:
    """Time a discovery. If the file has too few rows, more are spliced from its texts."""
    every = shuffled_rows(file, ["text", "label"], 0)
    chosen = every[:rows] if rows <= len(every) else spliced(every, rows, 0)
    labels, seconds = _discover("scale", [{"text": x["text"]} for x in chosen], "--model", model)
    return {"seconds": seconds, "labels": len(read_labels_file(labels))}


def foreign(
    file: Path, others: Path, labels: int = 10, model: str = "default", seed: int = 0
) -> Record:
    """Count the `likely` rows among off-topic ones from `others`, a folder of CSV files."""
    every, chance = half(shuffled_rows(file, ["text", "label"], 0), "test"), random.Random(seed)
    names = chance.sample(sorted({row["label"] for row in every}), labels)
    own = [row for row in every if row["label"] in names]
    pools = [half(shuffled_rows(x, ["text"], 0), "test") for x in sorted(others.glob("*.csv"))]
    strange = [chance.choice(pools[n % len(pools)]) for n in range(len(own) // 9)]
    texts = [{"text": row["text"]} for row in (*own, *strange)]
    flags = [*(f"--label={each}" for each in names), "--model", model]
    answers, cost = run(f"foreign-{seed}", "classify", texts, *flags)
    return cost | {
        name: {
            "rows": len(its),
            "likely": share(sum(x["status"] == "likely" for x in its), len(its)),
            "median_confidence": float(np.median([x["confidence"] for x in its])),
        }
        for name, its in {"own": answers[: len(own)], "foreign": answers[len(own) :]}.items()
    }
