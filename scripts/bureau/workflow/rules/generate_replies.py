"""Answer a file of requests. The only job that loads a model, and only on a cache miss."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.files.errors import located, warn
from bureau.files.folders import cache_folder
from bureau.files.records import Record, read_records, write_records
from bureau.models.engines import Settings
from bureau.models.replies import reply_to
from bureau.models.request import PENDING, Card, Reply, Request


def run(requests: Path, cards: list[Path], settings: Record, replies: Path) -> None:
    asked, found = list(map(Request.from_record, read_records(requests))), []
    # `workers` has each model of the step, in the order of the cards.
    models = zip(read_records(*cards), settings["tiers"], settings["workers"].items(), strict=True)
    for card, tier, (name, workers) in models if asked else ():
        named: Reply = {"tier": tier, "model": name}
        for request, reply in zip(asked, answer(asked, card, workers, settings), strict=True):
            found.append(Reply(id=request.id, part=request.part) | named | reply)
    write_records(replies, found)


def answer(asked: list[Request], card: Card, workers: list[str], settings: Record) -> list[Reply]:
    if card.get("pending"):
        return [PENDING] * len(asked)
    cache = TemporaryDirectory() if settings["cold"] else nullcontext(cache_folder())
    with located(f"model {card['name']}"), cache as root:
        engine = Settings(**settings["engine"], workers=workers)
        replies = reply_to(asked, card, engine, Path(root), settings["cached_only"])
    refused = []
    for request, reply in zip(asked, replies, strict=True):
        tokens = reply.get("prompt_tokens", 0) + reply.get("written_tokens", 0)
        reply["compute"] = round(tokens * card["parameters"] / 1e9, 2)
        if "error" in reply and "pending" not in reply:
            refused.append(f"task {request.id} is {reply['error']}")
    if refused:
        warn(f"{card['name']} left {len(refused)} unanswered; {refused[0]}")
    return replies
