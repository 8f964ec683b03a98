"""Replies to a list of requests: from the cache, and from the model for those that it lacks."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from bureau.files.records import Record
from bureau.models import machine
from bureau.models.cache import ReplyCache
from bureau.models.chat import ChatTemplate, Prompt
from bureau.models.engines.embedder import vectors
from bureau.models.engines.llama import kernels, library, local
from bureau.models.progress import Progress
from bureau.models.request import PENDING, Request

# Raise this when a change to the engine changes any reply.
REVISION = 2
# These differ from it in rounding alone, so what they stored is still given.
_EARLIER_REVISIONS = (1,)
_SERVED_REVISION = 2  # The same, for the way in which a server is asked.

Work = dict[str, tuple[Request, Prompt]]


def identities(card: Record, settings: local.Settings) -> list[Record]:
    """All that changes a reply, apart from the request. New replies are saved under the first."""
    if "embedder" in card["source"]:
        return [{"options_by": card["sha256"], "encoder": vectors.REVISION}]
    if "url" in card["source"]:
        return [{"served_by": card["sha256"], "engine": _SERVED_REVISION}]
    gpu_layers = settings.layers_on_gpu()
    shared = {
        "weights": card["sha256"],
        "build": library.build(),
        "gpu": [gpu_layers, *library.gpus()] if gpu_layers else None,
        "kernel_switches": machine.kernel_switches(),
    }
    if card.get("long_rope"):  # Replies stored without this mark depended on the pool's size.
        shared["rope_factors"] = "by request"
    if settings.workers:  # Not their addresses: another worker can finish a lost one's run.
        return [shared | {"engine": REVISION, "workers": True, "independent": settings.independent}]
    if settings.independent:
        stock = [shared | {"engine": revision} for revision in (REVISION, *_EARLIER_REVISIONS)]
    else:
        stock = [shared | {"engine": REVISION, "independent": False}]
    # llama.cpp's kernels differ from ours in rounding alone, so their replies are given too.
    own = [stock[0] | {"kernels": kernels.REVISION}] if settings.has_own_kernels() else []
    return own + stock


def reply_to(
    requests: list[Request],
    card: Record,
    weights: Callable[[], Path] | None,
    settings: local.Settings,
    cache_root: Path,
) -> list[Record]:
    """`weights` is called, and a model loaded, only on a cache miss. None: compute nothing."""
    template = ChatTemplate(card["chat"], card["template_options"])
    if "url" not in card["source"]:  # These always weigh their text, so it is no part of the key.
        requests = [replace(each, weighed=False) for each in requests]
    prompts = list(map(template.render, requests))
    asked = [{**r.to_record(), "prompt": p} for r, p in zip(requests, prompts, strict=True)]
    cache, *earlier = (ReplyCache(cache_root, i, card["name"]) for i in identities(card, settings))
    keys = list(map(cache.key, asked))
    replies = cache.find(keys)
    for old in filter(ReplyCache.exists, earlier):
        keys = [k if k in replies else old.key(each) for k, each in zip(keys, asked, strict=True)]
        replies |= old.find({*keys} - replies.keys())
        keys = [k if k in replies else cache.key(each) for k, each in zip(keys, asked, strict=True)]
    work = {
        key: (request, prompt)
        for key, request, prompt in zip(keys, requests, prompts, strict=True)
        if key not in replies
    }
    if work and weights:
        answer = _engine(card, weights, work, settings)
        with closing(cache), closing(Progress(card["name"], len(work))) as progress:
            for key, reply in answer(progress.add_tokens):
                # A refusal depends on the memory budget, which is no part of the key.
                if "error" not in reply:
                    cache.save(key, reply)
                replies[key] = reply
                progress.add_request()
    return [
        {
            "prompt": "".join(prompt),
            **replies.get(key, PENDING),
            "key": key,
            "cached": key not in work,
        }
        for key, prompt in zip(keys, prompts, strict=True)
    ]


def _engine(
    card: Record, weights: Callable[[], Path], work: Work, settings: local.Settings
) -> Callable[[Callable[[int], None]], Iterator[tuple[str, Record]]]:
    """It is told whom to tell of its tokens. The imports are late, as each has its libraries."""
    requests = {key: request for key, (request, _) in work.items()}
    if "url" in card["source"]:
        from bureau.models.engines.server import served
        from bureau.models.engines.server.client import Server

        return partial(served.answer, Server(**card["source"]), requests)
    path = weights()
    if "embedder" in card["source"]:
        from bureau.models.engines.embedder import similarity

        threads = machine.thread_count(settings.threads)
        return lambda _: similarity.answer(path.parent, requests, threads)
    return partial(local.answer, path, work, settings)
