"""Answering requests with an embedder."""

import time
from itertools import accumulate, groupby

import numpy as np

from bureau.files.processes import peak_mib
from bureau.models import machine
from bureau.models.card import weights_of
from bureau.models.engines import Replies, Settings, Work
from bureau.models.engines.embedder import int8_kernels
from bureau.models.engines.embedder.encoder import Encoder, Matrix
from bureau.models.request import Card, Reply
from bureau.models.vectors import as_text

_LOGITS_A_COSINE = 4  # Fitted on the development tasks.
_CHARACTERS_A_BATCH = 200_000


def open_encoder(card: Card, threads: int) -> Encoder:
    usage = card.get("pooling", "mean"), card.get("prefix", "")
    if library := int8_kernels(card):
        from bureau.models.engines.embedder.int8 import Int8Encoder

        return Int8Encoder(library, weights_of(card).parent, threads, *usage)
    return Encoder(weights_of(card).parent, threads, *usage)


def answer(card: Card, work: Work, settings: Settings) -> Replies:
    threads = machine.thread_count(settings.threads)
    started, meter = time.perf_counter(), machine.PowerMeter()
    encoder = open_encoder(card, threads)
    run: Reply = {"load_seconds": round(time.perf_counter() - started, 4), "threads": threads}
    texts = {key: [r.messages[-1]["content"], *r.options] for key, (r, _) in work.items()}
    sizes = (sum(map(len, its)) for its in texts.values())
    ends = dict(zip(texts, accumulate(sizes), strict=True))
    # Each batch is saved and counted as it ends, which should not take minutes.
    size = _CHARACTERS_A_BATCH // (10 if card.get("lacked_kernels") else 1)
    for _, group in groupby(texts, lambda key: ends[key] // size):
        started, keys = time.perf_counter(), list(group)
        distinct = list(dict.fromkeys(text for key in keys for text in texts[key]))
        vectors = dict(zip(distinct, encoder.encode(distinct), strict=True))
        seconds = round((time.perf_counter() - started) / len(keys), 5)
        run |= {"seconds": seconds, "hardware": machine.processor()}
        run |= {"peak_mib": round(peak_mib()), "watts": meter.watts()}
        yield {
            key: {"vector": as_text(vectors[texts[key][0]]), "seconds": seconds}
            if work[key][0].embed
            else _scored(encoder, texts[key], vectors) | run
            for key in keys
        }


def _scored(encoder: Encoder, texts: list[str], vectors: dict[str, Matrix]) -> Reply:
    """Score the options, `texts[1:]`, by their cosine similarity to the first text."""
    own, *others = (vectors[text].astype(float) for text in texts)
    logits = _LOGITS_A_COSINE * (np.array(others) @ own)
    scores = (logits - np.logaddexp.reduce(logits)).round(6).tolist()
    tokens = sum(map(encoder.count_tokens, texts))
    reply: Reply = {"prompt_tokens": tokens, "read_tokens": tokens, "written_tokens": 0}
    logprobs = dict(zip(texts[1:], scores, strict=True))
    return reply | {"text": "", "finish": "scored", "logprobs": logprobs}
