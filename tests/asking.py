"""Requests for the engine's tests, and their replies with no cache."""

from dataclasses import replace
from pathlib import Path

from bureau.models.chat import ChatTemplate
from bureau.models.engines import Settings
from bureau.models.engines.llama import local
from bureau.models.request import Request

SETTINGS = Settings(memory_mib=1500, sequences=16, threads="auto", gpu_layers=0)


def request(text, **settings):
    return Request([{"role": "user", "content": text}], **settings)


def compute(card, requests, **settings):
    template = ChatTemplate(card["chat"], {})
    work = {str(n): (each, template.render(each)) for n, each in enumerate(requests)}
    replies = dict(
        local.answer(Path(card["path"]), work, replace(SETTINGS, **settings), lambda *_: None)
    )
    return [replies[key] for key in work]


def content(reply):
    return reply["text"], reply["finish"], reply["logprobs"], reply["written_logprob"]
