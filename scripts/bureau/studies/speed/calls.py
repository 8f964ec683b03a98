"""Requests for the other engines, with exactly the tokens and grammar that Bureau would use."""

from contextlib import closing
from dataclasses import dataclass
from math import inf
from pathlib import Path

import numpy as np

from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.models.chat import ChatTemplate
from bureau.models.engines.llama.model import Model
from bureau.models.grammar import grammar_of
from bureau.models.request import Card, Request


@dataclass(frozen=True)
class Call:
    task: str
    tokens: list[int]
    max_tokens: int
    stop: list[str]
    grammar: str
    options: dict[str, list[int]]  # The first token of each spelling.

    def winner(self, logprobs: dict[int, float]) -> str:
        def score(option: str) -> float:
            return float(np.logaddexp.reduce([logprobs.get(t, -inf) for t in self.options[option]]))

        return max(self.options, key=score)


def calls_for(requests: list[Record], card: Card) -> list[Call]:
    template, calls = ChatTemplate(card["chat"], card["template_options"]), []
    with closing(Model(Path(card["path"]), vocabulary_only=True)) as model:
        for record in requests:
            request = Request.from_record(record)
            openings = model.vocabulary.openings(tuple(request.options))
            if request.temperature:
                raise BureauError("sampled replies cannot be compared; use a greedy prompt")
            options = {option: [each[0] for each in its] for option, its in openings.items()}
            tokens = model.vocabulary.encode_prompt(template.render(request))
            grammar = grammar_of(request)
            calls.append(
                Call(record["id"], tokens, request.max_tokens, request.stop, grammar, options)
            )
    return calls
