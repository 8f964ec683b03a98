"""Replies to a list of requests: from the cache, and from the model for those that it lacks."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from bureau.engine import library, local, machine
from bureau.engine.cache import ReplyCache
from bureau.engine.chat import ChatTemplate
from bureau.engine.progress import Progress
from bureau.engine.request import PENDING, Request
from bureau.files.records import Record

# Raise this when a change to the engine changes any reply.
REVISION = 1


def identity(card: Record, settings: local.Settings) -> Record:
    """All that changes a reply, apart from the request. Threads and batch sizes do not."""
    gpu_layers = settings.layers_on_gpu()
    return {
        "weights": card["sha256"],
        "build": library.build(),
        "engine": REVISION,
        "gpu": [gpu_layers, *library.gpus()] if gpu_layers else None,
        "kernel_switches": machine.kernel_switches(),
    }


def reply_to(
    requests: list[Request],
    card: Record,
    weights: Callable[[], Path] | None,
    settings: local.Settings,
    cache_root: Path,
) -> list[Record]:
    """`weights` is called, and a model loaded, only on a cache miss. None: compute nothing."""
    template = ChatTemplate(card["chat"], card["template_options"])
    with closing(ReplyCache(cache_root, identity(card, settings))) as cache:
        prompts = [template.render(request) for request in requests]
        keys = [
            cache.key({**request.to_record(), "prompt": prompt})
            for request, prompt in zip(requests, prompts, strict=True)
        ]
        replies = cache.find(keys)
        work = {
            key: (request, prompt)
            for key, request, prompt in zip(keys, requests, prompts, strict=True)
            if key not in replies
        }
        if work and weights:
            path = weights()
            with closing(Progress(card["name"], len(work))) as progress:
                for key, reply in local.answer(path, work, settings, progress.add_tokens):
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
