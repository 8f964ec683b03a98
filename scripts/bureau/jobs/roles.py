"""Which labelled rows fit, and which certify. The split depends only on the row number."""

import math
from collections.abc import Collection

from bureau.files.records import digest

RISK = 0.05  # The chance that a promise may fail.
UNASKED = ("fits", "corrected")  # The roles of rows that no step answers.
TRIAL_ROWS = 48  # The most rows on which a language model is tried.
_CERTIFYING_SHARE = 1 / 3
_ENOUGH_TO_LEARN = 60


def least_sample(target: float) -> int:
    """With fewer rows, even a sample with no error shows nothing."""
    return math.ceil(math.log(RISK) / math.log(target))


def certifying_count(target: float, own: int, others: int) -> int:
    """Of `own` labels, beside `others` that can only fit. None, if too few could show anything."""
    least, total = least_sample(target), own + others
    small_samples = (min(4 * least, total // 2), min(least, total - _ENOUGH_TO_LEARN))
    count = min(own, max(round(_CERTIFYING_SHARE * total), *small_samples))
    return count if count >= least else 0


def labels_needed(target: float, others: int) -> int:
    own = least_sample(target)
    while not certifying_count(target, own, others):
        own += 1
    return own


def certifying_rows(
    target: float, labelled: Collection[int], others: int, fitted: Collection[int] = ()
) -> set[int]:
    """A row that `fitted` in an earlier test keeps that role."""
    shuffled = sorted({*labelled} - {*fitted}, key=digest)
    return set(shuffled[: certifying_count(target, len(labelled), others)])
