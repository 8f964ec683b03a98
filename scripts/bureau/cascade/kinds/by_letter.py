"""A teacher may be asked to choose by letter, once in each order.

No labels correct its leanings. The two orders cancel that towards a place in the list, and letters
that towards Yes or towards a label's first word.
"""

from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from bureau.cascade.kinds.base import Case
from bureau.cascade.kinds.weighing import OPINIONS

BY_LETTER = "by_letter"  # The key of a prompt's message for this.


def is_offered(case: Case) -> bool:
    is_teacher = case.learned is not None and OPINIONS in case.learned["facts"]
    return is_teacher and BY_LETTER in case.method["prompt"]


def both_orders(part: str, options: Sequence[str]) -> dict[str, dict[str, str]]:
    """By the request's name: the options in its order, each with its letter."""
    return {
        part: dict(zip(options, LETTERS, strict=False)),
        f"{part}, reversed": dict(zip(reversed(options), LETTERS, strict=False)),
    }
