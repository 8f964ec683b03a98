"""Asking a teacher model to choose by letter, once in each order of the options.

A teacher's biases cannot be corrected with labelled rows. Using both orders cancels its position
bias, and using letters avoids its bias towards Yes or towards a label's first word.
"""

from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from bureau.cascade.kinds.base import Case
from bureau.cascade.kinds.weighing import OPINIONS

BY_LETTER = "by_letter"  # The key of the prompt's message for this way of asking.


def is_offered(case: Case) -> bool:
    is_teacher = case.learned is not None and OPINIONS in case.learned["facts"]
    return is_teacher and BY_LETTER in case.method["prompt"]


def both_orders(part: str, options: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return a mapping of options to letters for each order, keyed by request name."""
    return {
        part: dict(zip(options, LETTERS, strict=False)),
        f"{part}, reversed": dict(zip(reversed(options), LETTERS, strict=False)),
    }
