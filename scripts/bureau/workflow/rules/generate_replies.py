"""Answer a file of requests. The only job that loads a model, and only on a cache miss."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.files.errors import located, warn
from bureau.files.folders import cache_folder
from bureau.files.records import Record, read_records, write_records
from bureau.models.request import PENDING, Request


def run(requests: Path, cards: list[Path], settings: Record, replies: Path) -> None:
    asked = read_records(requests)
    models = zip(read_records(*cards), settings["tiers"], strict=True) if asked else ()
    write_records(
        replies, (r for card, tier in models for r in answer(asked, card, tier, settings))
    )


def answer(asked: list[Record], card: Record, tier: str, settings: Record) -> list[Record]:
    name = card["name"]
    named = [{"id": r["id"], "part": r["part"], "tier": tier, "model": name} for r in asked]
    if card.get("pending"):
        return [each | PENDING for each in named]

    # Imported late, so that a step with nothing pending does not start llama.cpp.
    from bureau.models.card import weights_of
    from bureau.models.engines.llama.local import Settings
    from bureau.models.replies import reply_to

    requests = list(map(Request.from_record, asked))
    weights = None if settings["cached_only"] else lambda: weights_of(card)
    cache = TemporaryDirectory() if settings["cold"] else nullcontext(cache_folder())
    with located(f"model {name}"), cache as root:
        engine = Settings(**settings["engine"], workers=settings["workers"][name])
        found = reply_to(requests, card, weights, engine, Path(root))
    replies = [each | reply for each, reply in zip(named, found, strict=True)]
    for reply in replies:
        tokens = reply.get("prompt_tokens", 0) + reply.get("written_tokens", 0)
        reply["compute"] = round(tokens * card["parameters"] / 1e9, 2)
    if refused := [reply for reply in replies if "error" in reply and "pending" not in reply]:
        first = refused[0]
        warn(f"{name} left {len(refused)} unanswered; task {first['id']} is {first['error']}")
    return replies
