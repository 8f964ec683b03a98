"""An engine that favours the option of each keyword in the last message."""

from bureau.files.records import digest
from bureau.models.engines import Engine


class Keywords(Engine):
    keys, schema = ("keywords",), {"properties": {"keywords": {"type": "object"}}}

    def obtain(self, source):
        return {"sha256": digest(source), "parameters": 0}

    def identities(self, card, settings):
        return [{"keywords": card["sha256"]}]

    def answer(self, card, work, settings, on_tokens):
        for key, (request, _) in work.items():
            text = request.messages[-1]["content"]
            named = {label for word, label in card["source"]["keywords"].items() if word in text}
            scores = {option: 0.0 if option in named else -9.0 for option in request.options}
            yield {key: {"text": "", "finish": "scored", "logprobs": scores}}


ENGINE = Keywords()
