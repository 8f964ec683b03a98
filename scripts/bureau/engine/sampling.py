"""Choosing the next token: greedy or seeded, and within a grammar if there is one."""

import ctypes
from typing import Any

import llama_cpp
import numpy as np

from bureau.engine import library
from bureau.engine.grammar import one_of
from bureau.engine.model import Logits
from bureau.engine.request import Request
from bureau.engine.vocabulary import Vocabulary
from bureau.errors import BureauError

_TOKEN_DATA = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Sampler:
    def __init__(self, request: Request, vocabulary: Vocabulary) -> None:
        self._temperature = request.temperature
        self._random = np.random.default_rng(request.seed)
        self._grammar: Any = None
        if grammar := one_of(request.candidates) if request.candidates else request.grammar:
            self._grammar = llama_cpp.llama_sampler_init_grammar(
                vocabulary.handle, grammar.encode(), b"root"
            )
            if not self._grammar:
                raise library.failure(f"a prompt's grammar is not valid GBNF: {grammar[:200]!r}")

    def close(self) -> None:
        if self._grammar:
            llama_cpp.llama_sampler_free(self._grammar)

    def choose(self, logits: Logits) -> int:
        if self._temperature:
            # The largest value after Gumbel noise is a draw from the softmax, masked or not.
            noise = self._random.gumbel(size=len(logits))
            logits = (logits / self._temperature + noise).astype(np.float32)
        token = int(logits.argmax())
        if not self._grammar:
            return token
        # Checking one token is far cheaper than masking all, and it usually passes.
        if self._masked(logits[token : token + 1], token)[0] == -np.inf:
            masked = self._masked(logits, 0)
            token = int(masked.argmax())
            if masked[token] == -np.inf:
                raise BureauError("a prompt's grammar allows no token of this model")
        llama_cpp.llama_sampler_accept(self._grammar, token)
        return token

    def _masked(self, logits: Logits, first_token: int) -> Logits:
        data = np.zeros(len(logits), _TOKEN_DATA)
        data["id"] = np.arange(first_token, first_token + len(logits))
        data["logit"] = logits
        array = llama_cpp.llama_token_data_array(
            data.ctypes.data_as(llama_cpp.llama_token_data_p), len(data), -1, False
        )
        llama_cpp.llama_sampler_apply(self._grammar, ctypes.pointer(array))
        return data["logit"]
