"""A model's card: which weights its name stands for in this run, and how it chats."""

from contextlib import closing, suppress
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.parts import model_stamp
from bureau.files.records import Record, digest
from bureau.models.chat import ChatTemplate
from bureau.models.engines.llama.model import Model
from bureau.models.request import Request

# An embedder sees the last message alone.
_NO_CHAT = {
    "template": "{{ messages[-1].content }}",
    "bos_token": "",
    "eos_token": "",
    "control_tokens": [],
}


# A server applies its own template. This one only shows the messages in a reply's file.
_SERVER_CHAT = _NO_CHAT | {
    "template": "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant: "
}


def _obtain(source: Record) -> tuple[Path, str]:
    # Imported late: the hub and the converter take longer to import than a cached step to run.
    from bureau.models.engines.embedder.store import identify_embedder
    from bureau.models.engines.llama.store import obtain

    return identify_embedder(source["embedder"]) if "embedder" in source else obtain(source)


def _describe(path: Path, source: Record) -> Record:
    """What the card says of the model itself."""
    if "embedder" in source:
        from bureau.models.engines.embedder.store import count_parameters

        return {"chat": _NO_CHAT, "parameters": count_parameters(path)}
    with closing(Model(path, vocabulary_only=True)) as model:
        facts = {"chat": model.vocabulary.chat(), "parameters": model.parameters()}
        return facts | ({"long_rope": True} if model.short_context() else {})


def _server_card(name: str, source: Record) -> Record:
    """There are no weights to hash, so the config's word for them stands in. Nothing is sent."""
    options = source.get("template_options", {})
    return {
        "name": name,
        "source": source,
        "sha256": digest([source["url"].rstrip("/"), source["model"], source["revision"], options]),
        "parameters": round(source.get("billions", 1) * 1e9),
        "template_options": {},
        "chat": _SERVER_CHAT,
    }


def make_card(name: str, source: Record) -> Record:
    if "url" in source:
        return _server_card(name, source)
    path, checksum = _obtain(source)
    facts = _describe(path, source)
    if not facts["chat"]["template"]:
        raise BureauError(f"{path} has no chat template; name an instruct model")
    options = source.get("template_options", {})
    # A template that fails should do so now, not after the tiers below it have run.
    ChatTemplate(facts["chat"], options).render(Request([{"role": "user", "content": "?"}]))
    return {
        "name": name,
        "source": source,
        "sha256": checksum,
        "path": str(path),
        "stamp": model_stamp(path),
        "template_options": options,
        **facts,
    }


def weights_of(card: Record) -> Path:
    """The file that the card was made from, fetched again if it has been deleted or damaged."""
    path = Path(card["path"])
    with suppress(FileNotFoundError):
        if model_stamp(path) == card["stamp"]:
            return path
    path, checksum = _obtain(card["source"])
    if checksum != card["sha256"]:
        raise BureauError(
            f"{path} has changed since this run identified it; run with --forcerun fetch_model"
        )
    return path
