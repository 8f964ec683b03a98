"""Answer a file of requests. The only job that loads a model, and only on a cache miss."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from bureau.engine.request import Request
from bureau.errors import located, warn
from bureau.files.folders import cache_folder
from bureau.files.records import Record, read_record, read_records, write_records


def run(requests: Path, card: Path, settings: Record, replies: Path) -> None:
    asked = read_records(requests)
    write_records(replies, _answer(asked, read_record(card), settings) if asked else [])


def _answer(asked: list[Record], card: Record, settings: Record) -> list[Record]:
    # Imported late, so that a step with nothing pending does not start llama.cpp.
    from bureau.engine.local import Settings
    from bureau.engine.replies import reply_to
    from bureau.models.card import weights_of

    name, requests = card["name"], list(map(Request.from_record, asked))
    cache = TemporaryDirectory() if settings["cold"] else nullcontext(cache_folder())
    with located(f"model {name}"), cache as root:
        found = reply_to(
            requests, card, lambda: weights_of(card), Settings(**settings["engine"]), Path(root)
        )
    replies = [
        {**{key: request[key] for key in ("id", "part", "tier")}, "model": name, **reply}
        for request, reply in zip(asked, found, strict=True)
    ]
    if refused := [reply for reply in replies if "error" in reply]:
        first = refused[0]
        warn(f"{name} left {len(refused)} unanswered; task {first['id']} is {first['error']}")
    return replies
