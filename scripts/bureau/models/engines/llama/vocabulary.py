"""A model's tokens: text to tokens and back."""

import ctypes
from functools import cached_property, lru_cache
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from bureau.files.records import Record
from bureau.models.engines.llama.options import Opening, openings
from bureau.models.request import Prompt

_NOT_TEXT = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN


class Vocabulary:
    def __init__(self, model: llama_cpp.llama_model_p) -> None:
        self._model = model
        self.handle: Any = llama_cpp.llama_model_get_vocab(model)
        self.size: int = llama_cpp.llama_vocab_n_tokens(self.handle)
        self._bos: int = llama_cpp.llama_vocab_bos(self.handle)
        self.adds_bos: bool = llama_cpp.llama_vocab_get_add_bos(self.handle)
        self.openings = lru_cache(self._openings)

    def chat(self) -> Record:
        """Return the template and special tokens, so that prompts render without the model."""
        template = llama_cpp.llama_model_chat_template(self._model, None)
        return {
            "template": (template or b"").decode(),
            "bos_token": self._spelling(self._bos),
            "eos_token": self._spelling(llama_cpp.llama_vocab_eos(self.handle)),
            "control_tokens": [
                self._spelling(token)
                for token in range(self.size)
                if llama_cpp.llama_vocab_get_attr(self.handle, token) & _NOT_TEXT
            ],
        }

    def encode_prompt(self, prompt: Prompt) -> list[int]:
        tokens = [
            token
            for index, piece in enumerate(prompt)
            for token in self._encode(piece, markup=index % 2 == 0)
        ]
        # Many templates write the BOS token themselves, and it must appear only once.
        if self.adds_bos and tokens[:1] != [self._bos]:
            tokens.insert(0, self._bos)
        return tokens

    def encode_continuation(self, text: str) -> list[int]:
        """Encode text that follows other text, without SentencePiece's leading space."""
        anchor, tokens = self._encode("\n"), self._encode("\n" + text)
        return tokens[len(anchor) :] if tokens[: len(anchor)] == anchor else self._encode(text)

    @cached_property
    def ascii_tokens(self) -> NDArray[np.intp]:
        """Return the tokens that are one printable ASCII character or a line break."""
        spelt = (self.encode_continuation(chr(code)) for code in (10, *range(32, 127)))
        return np.array(
            [t[0] for t in spelt if len(t) == 1 and len(self.piece(t[0])) == 1], np.intp
        )

    def spellings(self, option: str) -> list[list[int]]:
        """Return the option's tokens without and with a leading space."""
        return [self.encode_continuation(space + option) for space in ("", " ")]

    def _openings(self, options: tuple[str, ...]) -> dict[str, list[Opening]]:
        return openings({option: self.spellings(option) for option in options})

    def piece(self, token: int) -> bytes:
        """Return a token's bytes, which may be only part of a character."""
        size = -llama_cpp.llama_token_to_piece(self.handle, token, b"", 0, 0, False)
        buffer = ctypes.create_string_buffer(size)
        llama_cpp.llama_token_to_piece(self.handle, token, buffer, size, 0, False)
        return buffer.raw

    def ends_reply(self, token: int) -> bool:
        return bool(llama_cpp.llama_vocab_is_eog(self.handle, token))

    def _spelling(self, token: int) -> str:
        return (
            str(llama_cpp.llama_vocab_get_text(self.handle, token).decode()) if token >= 0 else ""
        )

    def _encode(self, text: str, markup: bool = False) -> list[int]:
        data = text.encode()
        room = 3 * len(data) + 4  # SentencePiece writes a space as three bytes.
        tokens = (llama_cpp.llama_token * room)()
        count = llama_cpp.llama_tokenize(self.handle, data, len(data), tokens, room, False, markup)
        return list(tokens[:count])
