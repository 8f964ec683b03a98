"""The engine for sentence embedders, which embeds texts or scores options by similarity."""

from ctypes import CDLL

from bureau.files.records import Record
from bureau.models.engines import Engine, OnTokens, Replies, Settings, Work
from bureau.models.request import Card, Prompt, Request

REVISION = 1  # Raise this when a change to the encoder changes any vector.


def int8_kernels(card: Card) -> CDLL | None:
    """Return the 8-bit kernels, or None if the model or this machine does not use them."""
    if card["source"]["embedder"].get("precision") != "int8" or card.get("lacked_kernels"):
        return None
    from bureau.models.engines.embedder.int8 import kernels

    return kernels()


class Embedder(Engine):
    keys, schema, can_write = ("embedder",), "engines/embedder", False

    def source(self, name: str, entry: Record, config: Record) -> Record:
        return {"embedder": config["embedders"][entry["embedder"]]}

    def obtain(self, source: Record) -> Card:
        from bureau.models.engines.embedder.store import describe

        # The kernels are compiled now, as a cluster's other nodes may have no compiler. The card
        # records a failure, so that installing a compiler later does not change a job's vectors.
        card, is_int8 = describe(source["embedder"]), source["embedder"].get("precision") == "int8"
        if is_int8 and not int8_kernels({"source": source}):
            card["lacked_kernels"] = True
        return card

    def identities(self, card: Card, settings: Settings) -> list[Record]:
        usage = [card.get("pooling", "mean"), card.get("prefix", "")]
        named = {key: card["source"]["embedder"][key] for key in ("repo", "revision")}
        # Earlier releases kept vectors and scores apart, and always pooled by the mean.
        earlier: list[Record] = [{"embedder": named}, {"options_by": card["sha256"]}]
        own = {"embedded_by": card["sha256"], "usage": usage, "encoder": REVISION}
        if int8_kernels(card):
            return [own | {"precision": "int8"}]
        return [own, *(each | {"encoder": 1} for each in earlier if usage == ["mean", ""])]

    def cache_key(self, request: Request, prompt: Prompt) -> Record:
        text = request.messages[-1]["content"]
        return {"text": text} if request.embed else super().cache_key(request, prompt)

    def answer(self, card: Card, work: Work, settings: Settings, on_tokens: OnTokens) -> Replies:
        from bureau.models.engines.embedder.embedding import answer

        return answer(card, work, settings)


ENGINE = Embedder()
