"""The split of the gold labels into a training set and a test set, and the rows they sample."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

from bureau.files.records import Record, digest
from bureau.jobs.certification.audit import RISK

_TEST_SHARE = 1 / 3
_ENOUGH_TO_LEARN = 60
_UNLIKELY, _IMPLAUSIBLE = 0.01, 0.001
Ids = Sequence[str | None]  # The id of each row's text, or None if it has none.


def least_sample(target: float) -> int:
    """Return the fewest test rows that can show the target, if none of them is wrong."""
    return math.ceil(math.log(RISK) / math.log(target))


def held_out_count(target: float, own: int, others: int) -> int:
    """Return how many of `own` labelled rows are test rows. The `others` are only for training."""
    least, total = least_sample(target), own + others
    small_samples = (min(4 * least, total // 2), min(least, total - _ENOUGH_TO_LEARN))
    count = min(own, max(round(_TEST_SHARE * total), *small_samples))
    return count if count >= least else 0


def labels_needed(target: float, others: int) -> int:
    own = least_sample(target)
    while not held_out_count(target, own, others):
        own += 1
    return own


def draws_of(
    ids: Ids, labelled: Collection[int], blank: Collection[int]
) -> dict[int, tuple[str, int]]:
    """Identify each drawn row by its text and copy number, which sorting does not change."""
    copies, names = Counter[str](), {}
    for row in (*sorted(labelled), *sorted(blank)):
        if identifier := ids[row]:
            names[row] = identifier, copies[identifier]
            copies[identifier] += 1
    return names


def held_out_rows(
    target: float, drawn: dict[int, tuple[str, int]], others: int, earlier: Collection[object]
) -> set[int]:
    """Return the test rows, preferring those of an `earlier` test so that sorting keeps them."""
    shuffled = sorted(drawn, key=lambda row: (drawn[row] not in earlier, digest(row)))
    return set(shuffled[: held_out_count(target, len(drawn), others)])


def _tails(hits: int, rows: int, chosen: int, labelled: int) -> tuple[float, float]:
    """Return the lower and upper tail probabilities of `hits` labelled rows among `chosen`."""
    from scipy.stats import hypergeom  # Imported here because SciPy is slow to load.

    shape = rows, chosen, labelled
    return float(hypergeom.cdf(hits, *shape)), float(hypergeom.sf(hits - 1, *shape))


def added_rows(ids: Ids, labelled: Collection[int], before: Record) -> set[int]:
    """Return the rows that joined the file later, unless the labelled rows sample them too.

    `before` is the store's record of the rows among which the gold column was filled.
    """
    left, added = Counter[str | None](before["rows"]), set()
    for row in sorted(range(len(ids)), key=lambda row: row not in labelled):
        if ids[row]:
            left[ids[row]] -= 1
            if left[ids[row]] < 0:
                added.add(row)
    hits = len(added & {*labelled})
    is_sampled = hits and _tails(hits, len(ids), len(added), len(labelled))[0] >= _UNLIKELY
    return set() if is_sampled else added


def is_removal_selective(ids: Ids, before: Record) -> bool:
    """Return whether the deleted rows were labelled far more, or far less, often than by chance."""
    rows, labelled = Counter[str | None](before["rows"]), Counter[str](before.get("labelled", {}))
    gone = rows.keys() - {*ids}
    if not gone or not labelled:
        return False
    # Texts are counted, and not rows, as a person deletes all copies of a text together.
    tails = _tails(len(gone & labelled.keys()), len(rows), len(gone), len(labelled))
    return min(tails) < _IMPLAUSIBLE
