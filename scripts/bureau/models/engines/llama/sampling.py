"""Choosing the next token: greedy or seeded, and within a grammar if there is one."""

import ctypes
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from bureau.files.errors import BureauError
from bureau.models.engines.llama import library
from bureau.models.engines.llama.pool import Logits
from bureau.models.engines.llama.vocabulary import Vocabulary
from bureau.models.grammar import grammar_of
from bureau.models.request import Request

_TOKEN_DATA = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
_NEAR_LOGITS = 10
_LONGEST_FORCED = 80  # Characters.


def logprobs(logits: Logits, tokens: list[int]) -> list[float]:
    shifted = logits - logits.max()
    return [float(each) for each in shifted[tokens] - np.log(np.exp(shifted).sum())]


class Sampler:
    def __init__(self, request: Request, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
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
            # The noise is drawn in 64 bits: in 32, one draw in millions is 0, and its token wins.
            waits = self._random.standard_exponential(len(logits)).astype(np.float32)
            logits = logits / np.float32(self._temperature) - np.log(waits)
        token = int(logits.argmax())
        if not self._grammar:
            return token
        # Checking the likeliest tokens is far cheaper than masking all, and one usually passes.
        for margin in (0, _NEAR_LOGITS, np.inf):
            tokens = np.flatnonzero(logits >= logits[token] - margin)
            masked = _masked(self._grammar, tokens, logits[tokens])
            if masked.max() > -np.inf:
                chosen = int(tokens[masked.argmax()])
                llama_cpp.llama_sampler_accept(self._grammar, chosen)
                return chosen
        raise BureauError("a prompt's grammar allows no token of this model")

    def forced(self) -> list[int]:
        """Return the tokens of any text that the grammar requires next."""
        if not self._grammar or not self._only_character(self._grammar):
            return []
        ahead, text = llama_cpp.llama_sampler_clone(self._grammar), b""
        while len(text) < _LONGEST_FORCED and (token := self._only_character(ahead)):
            llama_cpp.llama_sampler_accept(ahead, token[0])
            text += self._vocabulary.piece(token[0])
        llama_cpp.llama_sampler_free(ahead)
        return self._vocabulary.encode_continuation(text.decode())

    def _only_character(self, grammar: Any) -> list[int]:
        """Return a list of one token if the grammar allows exactly one ASCII character."""
        tokens = self._vocabulary.ascii_tokens
        allowed = tokens[_masked(grammar, tokens, np.zeros(len(tokens), np.float32)) == 0]
        return [int(allowed[0])] if len(allowed) == 1 else []


def _masked(grammar: Any, tokens: NDArray[np.intp], logits: Logits) -> Logits:
    """Return the tokens' logits, with minus infinity for each that the grammar forbids."""
    data = np.zeros(len(tokens), _TOKEN_DATA)
    data["id"] = tokens
    data["logit"] = logits
    array = llama_cpp.llama_token_data_array(
        data.ctypes.data_as(llama_cpp.llama_token_data_p), len(data), -1, False
    )
    llama_cpp.llama_sampler_apply(grammar, ctypes.pointer(array))
    return data["logit"]
