"""An embedder behind the format of request and reply: it scores options by their likeness."""

import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from bureau.files.processes import peak_mib
from bureau.files.records import Record
from bureau.models import machine
from bureau.models.engines.embedder.encoder import Encoder
from bureau.models.request import Request

_LOGITS_A_COSINE = 4  # Fitted on the development tasks.
_REQUESTS_A_BATCH = 256


def answer(folder: Path, work: dict[str, Request], threads: int) -> Iterator[tuple[str, Record]]:
    """Each request's last message is compared with each of its options."""
    started, meter = time.perf_counter(), machine.PowerMeter()
    encoder = Encoder(folder, threads)
    run: Record = {"load_seconds": round(time.perf_counter() - started, 4), "threads": threads}
    waiting = iter(work.items())
    while batch := dict(islice(waiting, _REQUESTS_A_BATCH)):
        started = time.perf_counter()
        texts = {key: [r.messages[-1]["content"], *r.options] for key, r in batch.items()}
        distinct = list(dict.fromkeys(text for its in texts.values() for text in its))
        vectors = dict(zip(distinct, encoder.encode(distinct).astype(float), strict=True))
        run |= {"hardware": machine.processor(), "peak_mib": round(peak_mib())}
        run |= {"seconds": round((time.perf_counter() - started) / len(batch), 4)}
        for key, (text, *options) in texts.items():
            logits = _LOGITS_A_COSINE * np.array([vectors[text] @ vectors[o] for o in options])
            scores = (logits - np.logaddexp.reduce(logits)).round(6).tolist()
            tokens = sum(map(encoder.count_tokens, texts[key]))
            reply = {"text": "", "finish": "scored", "watts": meter.watts()}
            reply |= {"prompt_tokens": tokens, "read_tokens": tokens, "written_tokens": 0}
            yield key, reply | run | {"logprobs": dict(zip(options, scores, strict=True))}
