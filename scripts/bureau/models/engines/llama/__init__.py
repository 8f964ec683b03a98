"""The engine that runs a GGUF model in this process, with llama.cpp."""

# llama_cpp imports this after loading its own libraries. In a conda environment it must come
# first, as it needs conda's C++ runtime and a build of llama.cpp may bring the system's older one.
import sqlite3  # noqa: F401
from contextlib import closing
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.parts import model_stamp
from bureau.files.records import Record
from bureau.models import extra
from bureau.models.engines import Engine, OnTokens, Replies, Settings, Work
from bureau.models.request import Card, Prompt, Request


class Llama(Engine):
    keys, schema, has_layers = ("path", "repo"), "engines/llama", True
    needs_extra = True

    def source(self, name: str, entry: Record, config: Record) -> Record:
        if "path" not in entry:
            return entry
        if not (path := Path(entry["path"]).expanduser().absolute()).is_file():
            raise BureauError(f"{path}: no such file")
        return entry | {"path": str(path), "stamp": model_stamp(path)}

    def obtain(self, source: Record) -> Card:
        extra.require("this model")
        from bureau.models.engines.llama.store import describe

        return describe(source)

    def identities(self, card: Card, settings: Settings) -> list[Record]:
        extra.require(card["name"])
        from bureau.models.engines.llama.identity import identities

        return identities(card, settings)

    def cache_key(self, request: Request, prompt: Prompt) -> Record:
        """Leave `weighed` out of the key, as this engine always gives the text's probability."""
        return {k: v for k, v in super().cache_key(request, prompt).items() if k != "weighed"}

    def prompt_tokens(self, card: Card, requests: list[Request]) -> list[int]:
        from bureau.models.card import weights_of
        from bureau.models.chat import ChatTemplate
        from bureau.models.engines.llama.model import Model

        template = ChatTemplate(card["chat"], card["template_options"])
        with closing(Model(weights_of(card), vocabulary_only=True)) as model:
            return [len(model.vocabulary.encode_prompt(template.render(r))) for r in requests]

    def answer(self, card: Card, work: Work, settings: Settings, on_tokens: OnTokens) -> Replies:
        from bureau.models.card import weights_of
        from bureau.models.engines.llama import local

        return ({k: r} for k, r in local.answer(weights_of(card), work, settings, on_tokens))


ENGINE = Llama()
