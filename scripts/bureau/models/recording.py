"""The real replies behind the README's Table 3, kept so that it can be rebuilt with no model.

The file is JSON Lines in xz: a header with the provenance and the models' cards, then the replies.
"""

import json
import lzma
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.records import Record, digest, replacing
from bureau.files.shipped import ROOT
from bureau.models.request import Card, Reply, Request

FORMAT = 1
SHIPPED = ROOT / "data" / "recorded.jsonl.xz"
RECORDED = "recorded"  # The config's key, the folder of a replay, and the mark on its figures.
# These keys are not recorded, as they describe one use of a reply or this machine's folders.
_UNKEPT = ("id", "part", "tier", "cached", "path", "stamp", "format")


def _kept(record: Card | Reply) -> Record:
    return {key: each for key, each in record.items() if key not in _UNKEPT}


def _key(model: str, request: Request) -> str:
    return digest([model, request.content()])


@dataclass(frozen=True)
class Recording:
    provenance: Record
    cards: dict[str, Card]
    replies: dict[str, Reply]

    def find(self, model: str, request: Request) -> Reply | None:
        return self.replies.get(_key(model, request))

    def card(self, name: str, source: Record) -> Card:
        if name not in self.cards or self.cards[name]["source"] != source:
            raise BureauError("is not the model of the recorded run; replay the default config")
        return self.cards[name] | {"recorded": self.provenance}

    def reply_to(self, model: str, request: Request) -> Reply:
        if not (reply := self.find(model, request)):
            raise BureauError(
                f"the recorded run did not ask this about task {request.id}; "
                "replay the default tasks, policies and prompts"
            )
        return reply | {"cached": True, "recorded": True}


def read_recording(path: Path = SHIPPED) -> Recording:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        header, *lines = map(json.loads, file)
    replies = {line["request"]: line["reply"] for line in lines}
    return Recording(header["provenance"], header["cards"], replies)


def write_recording(
    path: Path, provenance: Record, cards: list[Card], exchanges: Iterable[tuple[Request, Reply]]
) -> None:
    replies = {_key(reply["model"], request): _kept(reply) for request, reply in exchanges}
    header = {"format": FORMAT, "provenance": provenance}
    lines: list[Record] = [header | {"cards": {card["name"]: _kept(card) for card in cards}}]
    lines += [{"request": key, "reply": reply} for key, reply in replies.items()]
    with replacing(path) as draft, lzma.open(draft, "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
