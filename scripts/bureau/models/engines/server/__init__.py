"""The engine for a model behind an HTTP server.

The tests' mocks of vLLM and Ollama follow those servers' documentation, source and issue threads.
They show how Bureau handles a reply, and not that a given release sends it.
"""

from bureau.files.records import Record, digest
from bureau.models.chat import plain_chat
from bureau.models.engines import Engine, OnTokens, Replies, Settings, Work
from bureau.models.request import Card, Prompt, Request

REVISION = 2  # Raise this when a change to the way of asking changes any reply.
# A server applies its own template. This one only shows the messages in a reply's file.
_TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant: "


class Served(Engine):
    keys, schema = ("url",), "engines/server"

    def source(self, name: str, entry: Record, config: Record) -> Record:
        return {"model": name} | entry

    def obtain(self, source: Record) -> Card:
        """Return a card whose hash covers the URL, model and revision. No call is made."""
        named = [source["url"].rstrip("/"), source["model"], source["revision"]]
        return {
            "sha256": digest([*named, source.get("template_options", {})]),
            "parameters": round(source.get("billions", 1) * 1e9),
            "chat": plain_chat(_TEMPLATE),
        }

    def identities(self, card: Card, settings: Settings) -> list[Record]:
        return [{"served_by": card["sha256"], "engine": REVISION}]

    def cache_key(self, request: Request, prompt: Prompt) -> Record:
        """Mark written replies, as those cached without the mark may have used a penalty."""
        mark = {"sampling": "plain"} if request.max_tokens else {}
        return super().cache_key(request, prompt) | mark

    def answer(self, card: Card, work: Work, settings: Settings, on_tokens: OnTokens) -> Replies:
        from bureau.models.engines.server import client, served

        return served.answer(client.Server(**card["source"]), work, on_tokens)


ENGINE = Served()
