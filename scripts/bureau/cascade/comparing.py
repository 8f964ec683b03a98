"""Whether an answer is the gold one. Studies, jobs and the learner all compare in this way."""

import unicodedata
from collections.abc import Collection, Mapping
from decimal import Decimal

from bureau.cascade.kinds.candidates import NUMERIC
from bureau.cascade.values.lists import parted


def label_key(label: object) -> str:
    """The same for each way of typing one label."""
    return unicodedata.normalize("NFKC", str(label)).casefold().removesuffix(".")


def same_label(answer: object, gold: object, options: Collection[str] = ()) -> bool:
    """Two options stay two, however alike they are spelt."""
    if gold in options:
        return answer == gold
    return isinstance(answer, str) and label_key(answer) == label_key(gold)


def comparable(kind: str, value: object) -> object:
    """The same for each way of writing one value of a field's type."""
    if value is None:
        return None
    if kind in NUMERIC:
        return Decimal(str(value))
    return " ".join(unicodedata.normalize("NFC", str(value)).casefold().split())


def comparables(kind: str, value: object, is_list: bool) -> set[object]:
    """A field's values, in no order."""
    return {comparable(kind, each) for each in (parted(value) if is_list else [value])}


def wrong_fields(
    answer: object,
    gold: Mapping[str, object],
    types: Mapping[str, str],
    lists: Collection[str] = (),
) -> list[str]:
    """Of those that `gold` has. A list is right if it has all of the values, and no other."""
    return [
        name
        for name, value in gold.items()
        if not isinstance(answer, dict)
        or comparables(types[name], answer[name], name in lists)
        != comparables(types[name], value, name in lists)
    ]
