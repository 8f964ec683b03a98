"""Rendering a chat as a prompt with the model's own template, without loading the weights."""

import json
import re
from datetime import date
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.request import Prompt, Request

# Some templates print today's date, which would change every prompt overnight.
# This is the day that Llama 3 prints when it has no clock.
FIXED_DATE = date(2024, 7, 26)

# This tag marks the assistant's text for training. It is replaced by a harmless `with` block.
_TRAINING_MARK = re.compile(r"(\{%-?\s*(?:end)?)generation(\s*-?%\})")

# Thinking is off by default, because a step scores or constrains a reply from its first token.
_NO_THINKING = {"enable_thinking": False, "thinking": False}
# Some templates have no switch, and always open a thought: `<think>`, `<seed:think>`, `[THINK]`.
_OPEN_THOUGHT = re.compile(r"([<\[])((?:\w+[:|])?think(?::\w+)?[>\]])\s*\Z", re.IGNORECASE)


def plain_chat(template: str) -> Record:
    """Return chat settings for a model whose own template and control tokens are unknown."""
    return {"template": template, "bos_token": "", "eos_token": "", "control_tokens": []}


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


class ChatTemplate:
    def __init__(self, chat: Record, options: Record) -> None:
        """Compile the template in `chat`, from `Vocabulary.chat`, with `options` as variables."""
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = lambda value, **keywords: json.dumps(
            value, **{"ensure_ascii": False, **keywords}
        )
        source = _TRAINING_MARK.sub(r"\1with\2", chat["template"])
        try:
            self._template = environment.from_string(source)
        except TemplateError as error:
            raise BureauError(f"its chat template cannot be read: {error}") from None
        self._variables = {
            "bos_token": chat["bos_token"],
            "eos_token": chat["eos_token"],
            "add_generation_prompt": True,
            "raise_exception": _refuse,
            "strftime_now": FIXED_DATE.strftime,
            **_NO_THINKING,
            **options,
        }
        self._may_think = any(options.get(switch) for switch in _NO_THINKING)
        controls = sorted(chat["control_tokens"], key=len, reverse=True)
        self._control = re.compile("|".join(map(re.escape, controls)) or "(?!)")

    def render(self, request: Request) -> Prompt:
        """Return the request's prompt, treating control tokens inside messages as plain text.

        If the template opens a thinking block, it is closed before the reply. It stays open only if
        the user turned thinking on and the reply is unconstrained. A model that starts to think
        with no help from its template, such as gpt-oss, cannot be stopped.
        """
        used = set("".join([request.prefill, *(each["content"] for each in request.messages)]))
        fence = next(chr(code) for code in range(0xF0000, 0x110000) if chr(code) not in used)

        def fenced(text: str) -> str:
            return self._control.sub(lambda found: f"{fence}{found[0]}{fence}", text)

        messages = [{**each, "content": fenced(each["content"])} for each in request.messages]
        prompt = self._apply(messages)
        is_free = not (request.prefill or request.options or request.grammar or request.candidates)
        if (thought := _OPEN_THOUGHT.search(prompt)) and not (self._may_think and is_free):
            prompt += f"\n{thought[1]}/{thought[2]}\n\n"
        return (prompt + fenced(request.prefill)).split(fence)

    def _apply(self, messages: list[dict[str, str]]) -> str:
        try:
            return self._template.render(self._variables, messages=messages)
        except TemplateError as error:
            if messages[0]["role"] != "system":
                raise BureauError(f"its chat template fails: {error}") from None
        # Some models have no system role; its text then opens the first message.
        system, first, *rest = messages
        return self._apply(
            [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
        )
