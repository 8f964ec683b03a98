"""The embeddings of texts: from the reply cache, and from the encoder for those that it lacks."""

import base64
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bureau.files.records import Record
from bureau.models.cache import ReplyCache
from bureau.models.progress import Progress
from bureau.models.request import PENDING, Reply

# Raise this when a change to the encoder changes any vector.
REVISION = 1
_STORED = np.dtype("<f2")
_CHARACTERS_A_SAVE = 50_000


def as_matrix(replies: list[Record]) -> NDArray[np.float32]:
    rows = [np.frombuffer(base64.b64decode(reply["vector"]), _STORED) for reply in replies]
    return np.array(rows, np.float32)


def embed(
    texts: list[str],
    source: Record,
    folder: Callable[[], Path] | None,
    threads: int,
    cache_root: Path,
) -> list[Reply]:
    """`folder` gives the model's files, and is called only on a cache miss. None: compute none."""
    name = source["repo"].partition("/")[2]
    with closing(ReplyCache(cache_root, {"embedder": source, "encoder": REVISION}, name)) as cache:
        keys = [cache.key({"text": text}) for text in texts]
        replies = cache.find(keys)
        work = {key: text for key, text in zip(keys, texts, strict=True) if key not in replies}
        if work and folder:
            replies |= _compute(work, folder(), threads, cache, name)
    return [replies.get(key, PENDING) | {"key": key, "cached": key not in work} for key in keys]


def _compute(
    work: dict[str, str], folder: Path, threads: int, cache: ReplyCache, name: str
) -> dict[str, Reply]:
    # Late: a cached run needs none of its libraries.
    from bureau.models.engines.embedder.encoder import Encoder

    encoder = Encoder(folder, threads)
    replies: dict[str, Reply] = {}
    sizes = np.cumsum([len(text) for text in work.values()]) // _CHARACTERS_A_SAVE
    with closing(Progress(name, len(work))) as progress:
        for keys in np.split(np.array(list(work), object), np.flatnonzero(np.diff(sizes)) + 1):
            started = time.perf_counter()
            vectors = encoder.encode([work[key] for key in keys]).astype(_STORED)
            seconds = round((time.perf_counter() - started) / len(keys), 5)
            done: dict[str, Reply] = {
                key: {"vector": base64.b64encode(vector.tobytes()).decode(), "seconds": seconds}
                for key, vector in zip(keys, vectors, strict=True)
            }
            cache.save(done)
            replies |= done
            progress.add_requests(len(keys))
    return replies
