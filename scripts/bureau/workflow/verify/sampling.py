"""Ask the models again for a sample of the stored replies, bypassing the cache."""

import json
import random
from collections import defaultdict
from dataclasses import dataclass
from typing import cast

import numpy as np

from bureau.cascade.types import Task, text_of
from bureau.files.errors import BureauError
from bureau.files.receipts import Receipt
from bureau.files.records import Record, read_record, read_records
from bureau.jobs.names import EMBEDDER_CARD
from bureau.models.card import make_card
from bureau.models.recording import RECORDED
from bureau.models.request import Request
from bureau.models.vectors import as_matrix
from bureau.report.stored import Stored
from bureau.workflow.rules import generate_replies
from bureau.workflow.settings import load_settings
from bureau.workflow.verify.comparing import alike

_COMPARED = ("prompt", "text", "finish", "logprobs", "written_logprob")
_VECTOR_TOLERANCE = 2e-3  # They are stored as 16-bit floats.


@dataclass(frozen=True)
class _Drawn:
    receipt: Receipt
    line: int
    reply: Record

    def file(self) -> str:
        return next(iter(self.receipt.outputs))


def _draw(stored: Stored, count: int, seed: int) -> list[_Drawn]:
    """Draw a uniform sample of the distinct requests, by reservoir sampling."""
    chance, seen, chosen = random.Random(seed), set[str](), list[_Drawn]()
    for receipt in stored.behind(stored.outcomes()):
        name = next(iter(receipt.outputs))
        if receipt.rule not in ("generate_replies", "embed_texts") or not stored.has(name):
            continue
        for line, reply in enumerate(read_records(stored.folder / name), 1):
            if "error" in reply or reply["key"] in seen:
                continue
            seen.add(reply["key"])
            place = len(chosen) if len(chosen) < count else chance.randrange(len(seen))
            if place < count:
                chosen[place : place + 1] = [_Drawn(receipt, line, reply)]
    return chosen


def _requests(stored: Stored, group: list[_Drawn], argument: str) -> list[Record]:
    found, loaded, by_name = [], "", {}
    for each in group:
        if (name := each.receipt.arguments[argument]) != loaded:
            by_name = {(r["id"], r.get("part")): r for r in read_records(stored.folder / name)}
            loaded = name
        if (key := (each.reply["id"], each.reply.get("part"))) not in by_name:
            raise BureauError(f"{stored.folder / each.file()}, line {each.line}: has no request")
        found.append(by_name[key] | {k: v for k, v in each.reply.items() if k == "max_tokens"})
    return found


def _ask(stored: Stored, group: list[_Drawn]) -> list[Record]:
    receipt, model = group[0].receipt, group[0].reply.get("model")
    settings = receipt.arguments["settings"] | {"cached_only": False, "cold": True}
    if model is None:  # The vectors of an earlier release, which kept no requests for them.
        name = read_record(stored.folder / receipt.arguments["brief"])["embedder"]
        source = settings["embedders"][name] | {"pooling": "mean", "prefix": ""}
        card, settings = make_card(name, {"embedder": source}), load_settings({}, []) | settings
        texts = [text_of(cast(Task, task)) for task in _requests(stored, group, "tasks")]
        asked = [Request([{"role": "user", "content": text}], embed=True) for text in texts]
    else:
        name = EMBEDDER_CARD if "vector" in group[0].reply else f"models/{model}.json"
        card = read_record(stored.folder / name)
        if RECORDED in card:  # The recorded replies would only be compared with themselves.
            card = make_card(card["name"], card["source"])
        asked = list(map(Request.from_record, _requests(stored, group, "requests")))
    return list(map(dict, generate_replies.answer(asked, card, [], settings)))


def _difference(stored: Record, again: Record) -> str:
    if "vector" in stored:
        same = (
            np.ptp(as_matrix([stored["vector"], again["vector"]]), axis=0).max()
            <= _VECTOR_TOLERANCE
        )
        return "" if same else "the embedder gives another vector"
    for key in _COMPARED:
        if not alike(stored.get(key), again.get(key)):
            found = again.get("error") or f"{key} {again.get(key)!r:.200}"
            remark = ", with another build or other settings" * (stored["key"] != again["key"])
            return f"has {key} {stored.get(key)!r:.200}, and the model gives {found}{remark}"
    return ""


def ask_again(stored: Stored, count: int, seed: int) -> tuple[int, list[str]]:
    """Ask a sample again, and return its size and a message for each reply that differs."""
    groups, drawn = defaultdict(list), _draw(stored, count, seed)
    for each in sorted(drawn, key=lambda each: (each.file(), each.line)):
        engine = each.receipt.arguments["settings"].get("engine")
        groups[each.reply.get("model"), json.dumps(engine)].append(each)
    return len(drawn), [
        f"{stored.folder / each.file()}, line {each.line}: {difference}"
        for group in groups.values()
        for each, again in zip(group, _ask(stored, group), strict=True)
        if (difference := _difference(each.reply, again))
    ]
