"""Model cards, which record the weights and chat template that a model's name refers to."""

from contextlib import suppress
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.parts import model_stamp
from bureau.files.records import Record
from bureau.models.chat import ChatTemplate, plain_chat
from bureau.models.engines import engine_of
from bureau.models.request import Card, Request


def make_card(name: str, source: Record) -> Card:
    card: Card = {"name": name, "source": source, "template_options": {}}
    card["chat"] = plain_chat("{{ messages[-1].content }}")
    card |= engine_of(source).obtain(source)
    if "path" in card:
        card["stamp"] = model_stamp(Path(card["path"]))
    # A template that fails should do so now, not after the tiers below it have run.
    template = ChatTemplate(card["chat"], card["template_options"])
    template.render(Request([{"role": "user", "content": "?"}]))
    return card


def weights_of(card: Card) -> Path:
    """Return the path of the card's weights, fetching them again if missing or damaged."""
    if "recorded" in card:
        raise BureauError("a replay has no weights; leave out `recorded` for anything but Table 3")
    with suppress(FileNotFoundError):
        if model_stamp(path := Path(card["path"])) == card["stamp"]:
            return path
    found = engine_of(card["source"]).obtain(card["source"])
    if found["sha256"] != card["sha256"]:
        raise BureauError(
            f"{found['path']} has changed since this run identified it; "
            "run with --forcerun fetch_model"
        )
    return Path(found["path"])
