"""Replies to a list of requests: from the cache, and from the model for those that it lacks."""

from contextlib import closing
from pathlib import Path

from bureau.models.cache import ReplyCache
from bureau.models.chat import ChatTemplate
from bureau.models.engines import Settings, engine_of
from bureau.models.progress import Progress
from bureau.models.request import PENDING, Card, Reply, Request


def reply_to(
    requests: list[Request], card: Card, settings: Settings, root: Path, cached_only: bool = False
) -> list[Reply]:
    """Return a reply to each request, loading the model only if some are not cached.

    `root` is the cache's folder.
    """
    engine, name = engine_of(card["source"]), card["name"]
    template = ChatTemplate(card["chat"], card["template_options"])
    prompts = [[] if each.embed else template.render(each) for each in requests]
    asked = list(map(engine.cache_key, requests, prompts))
    cache, *earlier = (ReplyCache(root, each, name) for each in engine.identities(card, settings))
    keys = list(map(cache.key, asked))
    replies = cache.find(keys)
    for old in filter(ReplyCache.exists, earlier):
        old_keys = {n: old.key(asked[n]) for n, key in enumerate(keys) if key not in replies}
        replies |= old.find(old_keys.values())
        keys = [old_keys[n] if old_keys.get(n) in replies else key for n, key in enumerate(keys)]
    work = {k: (r, p) for k, r, p in zip(keys, requests, prompts, strict=True) if k not in replies}
    if work and not cached_only:
        with closing(cache), closing(Progress(name, len(work))) as progress:
            for done in engine.answer(card, work, settings, progress.add_tokens):
                # A refusal depends on the memory budget, which is no part of the key.
                cache.save({key: reply for key, reply in done.items() if "error" not in reply})
                replies |= done
                progress.add_requests(len(done))
    return [
        {"prompt": "".join(prompt), **replies.get(k, PENDING), "key": k, "cached": k not in work}
        for k, prompt in zip(keys, prompts, strict=True)
    ]
