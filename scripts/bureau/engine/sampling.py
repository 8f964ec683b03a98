"""Choosing the next token: greedy or seeded, and within a grammar if there is one."""

import ctypes
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from bureau.engine import library
from bureau.engine.grammar import grammar_of
from bureau.engine.pool import Logits
from bureau.engine.request import Request
from bureau.engine.vocabulary import Vocabulary
from bureau.errors import BureauError

_TOKEN_DATA = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_NEAR_LOGITS = 10


def logprobs(logits: Logits, tokens: list[int]) -> list[float]:
    shifted = logits - logits.max()
    return [float(each) for each in shifted[tokens] - np.log(np.exp(shifted).sum())]


class Sampler:
    def __init__(self, request: Request, vocabulary: Vocabulary) -> None:
        self._temperature = request.temperature
        self._random = np.random.default_rng(request.seed)
        self._grammar: Any = None
        if grammar := grammar_of(request):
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
            # Drawn in 32 bits, one wait in millions would be 0, and its token would win.
            waits = self._random.standard_exponential(len(logits)).astype(np.float32)
            logits = logits / np.float32(self._temperature) - np.log(waits)
        token = int(logits.argmax())
        if not self._grammar:
            return token
        # Checking the likeliest tokens is far cheaper than masking all, and one usually passes.
        for margin in (0, _NEAR_LOGITS, np.inf):
            tokens = np.flatnonzero(logits >= logits[token] - margin)
            masked = self._masked(logits, tokens)
            if masked.max() > -np.inf:
                chosen = int(tokens[masked.argmax()])
                llama_cpp.llama_sampler_accept(self._grammar, chosen)
                return chosen
        raise BureauError("a prompt's grammar allows no token of this model")

    def _masked(self, logits: Logits, tokens: NDArray[np.intp]) -> Logits:
        data = np.zeros(len(tokens), _TOKEN_DATA)
        data["id"] = tokens
        data["logit"] = logits[tokens]
        array = llama_cpp.llama_token_data_array(
            data.ctypes.data_as(llama_cpp.llama_token_data_p), len(data), -1, False
        )
        llama_cpp.llama_sampler_apply(self._grammar, ctypes.pointer(array))
        return data["logit"]
