"""Token counts with no tokenizer at hand, for estimates and for comparing costs."""

import re
from collections.abc import Sequence

MARKUP_TOKENS = 8  # What a chat template is taken to add to a message.
# The cost of writing a token, relative to reading one. It has smaller passes and needs logits.
WRITTEN_TOKEN = 1.5
# Small models read each digit as a token, and a word in pieces of about four letters.
_PIECE = re.compile(r"<\|\w+\|>|\d| ?[^\W\d]{1,4}|\s+|.")


def rough_tokens(text: str) -> list[str]:
    return _PIECE.findall(text)


def common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
