"""Answer a file of requests. The only job that loads a model, and only on a cache miss."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.files.errors import located, warn
from bureau.files.folders import cache_folder
from bureau.files.records import Record, read_records, write_records
from bureau.models.budget import OVER_BUDGET, affordable, compute_of
from bureau.models.engines import Settings
from bureau.models.recording import RECORDED, read_recording
from bureau.models.replies import reply_to
from bureau.models.request import PENDING, Card, Reply, Request


def run(requests: Path, cards: list[Path], settings: Record, replies: Path) -> None:
    records, described, found = read_records(requests), read_records(*cards), []
    asked = list(map(Request.from_record, records))
    allowed = _within_budget(records, asked, described, settings["cached_only"])
    # `workers` has each model of the step, in the order of the cards.
    models = zip(described, settings["tiers"], settings["workers"].items(), strict=True)
    for card, tier, (name, workers) in models if asked else ():
        named: Reply = {"tier": tier, "model": name}
        answers = iter(answer(list(filter(None, allowed)), card, workers, settings))
        for request, kept in zip(asked, allowed, strict=True):
            reply = next(answers) if kept else OVER_BUDGET
            if kept and kept.max_tokens < request.max_tokens:
                reply = reply | {"max_tokens": kept.max_tokens}
            found.append(Reply(id=request.id, part=request.part) | named | reply)
    write_records(replies, found)


def _within_budget(
    records: list[Record], asked: list[Request], cards: list[Card], cached_only: bool
) -> Sequence[Request | None]:
    """Return the requests as their token budgets allow, with None for those over budget."""
    allowances = [record["allowance"] for record in records if "allowance" in record]
    # Counting tokens needs a model's file, and a run that computes nothing must not fetch one.
    is_absent = (card.get("pending") or not Path(card.get("path", "")).exists() for card in cards)
    if not allowances or (cached_only and any(is_absent)):
        return asked
    return affordable(asked, allowances, cards)


def answer(asked: list[Request], card: Card, workers: list[str], settings: Record) -> list[Reply]:
    if card.get("pending"):
        return [PENDING] * len(asked)
    if RECORDED in card:
        recording = read_recording()
        return [recording.reply_to(card["name"], request) for request in asked]
    cache = TemporaryDirectory() if settings["cold"] else nullcontext(cache_folder())
    with located(f"model {card['name']}"), cache as root:
        engine = Settings(**settings["engine"], workers=workers)
        replies = reply_to(asked, card, engine, Path(root), settings["cached_only"])
    refused = []
    for request, reply in zip(asked, replies, strict=True):
        tokens = reply.get("prompt_tokens", 0) + reply.get("written_tokens", 0)
        reply["compute"] = round(compute_of(tokens, card), 2)
        if "error" in reply and "pending" not in reply:
            refused.append(f"task {request.id} is {reply['error']}")
    if refused:
        warn(f"{card['name']} left {len(refused)} unanswered; {refused[0]}")
    return replies
