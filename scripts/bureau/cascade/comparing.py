"""Comparison of answers with gold answers, shared by the studies, the jobs and the learner."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from decimal import Decimal

from bureau.cascade.kinds.candidates import NUMERIC
from bureau.cascade.values.lists import parted
from bureau.files.errors import BureauError
from bureau.files.sheets.cells import boolean_of

_NUMBER = re.compile(r"([+-]?[0-9]{1,30}(?:[.,][0-9]{1,30})?)(%?)")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")


def label_key(label: object) -> str:
    """Return a key that ignores a label's case, Unicode form and final full stop."""
    return unicodedata.normalize("NFKC", str(label)).casefold().removesuffix(".")


def _saved_forms(label: str) -> set[str]:
    """Return the strings that a spreadsheet may save if it takes this label for a number."""
    if not (found := _NUMBER.fullmatch(label)):
        return set()
    number = Decimal(found[1].replace(",", ".")) / (100 if found[2] else 1)
    short = f"{number.normalize():f}"
    forms = {short} if "." in short else {short, f"{short}.0"}
    return forms | {each.replace(".", ",") for each in forms}


def known_label(text: str, known: Collection[str]) -> str | None:
    """Return the known label that a cell's text means, or None if it means none of them.

    People vary a label's case. A spreadsheet saves `01` as `1`, `2.10` as `2.1`, and `true` in its
    own language, and a label that it would run as a formula has an apostrophe before it.
    """
    if text in known or (text := text.removeprefix("'")) in known:
        return text
    key, truth = label_key(text), boolean_of(text)
    found = [each for each in known if label_key(each) == key]
    found = found or [each for each in known if text in _saved_forms(each)]
    if not found and truth is not None and {*map(label_key, known)} == {"true", "false"}:
        found = [each for each in known if boolean_of(each) == truth]
    if len(found) > 1:
        raise BureauError(
            f"{text[:60]!r} may be the label {found[0]!r} or {found[1]!r}; "
            "write it in full, in a column that is formatted as text"
        )
    return found[0] if found else None


def same_label(answer: object, gold: object, options: Collection[str] = ()) -> bool:
    """Return whether two labels match. Distinct options never do, however alike they look."""
    if gold in options:
        return answer == gold
    return isinstance(answer, str) and label_key(answer) == label_key(gold)


def _comparable_row(row: Mapping[str, object]) -> frozenset[object]:
    kinds = {k: "number" if _PLAIN_NUMBER.fullmatch(str(x)) else "text" for k, x in row.items()}
    return frozenset((k, comparable(kinds[k], x)) for k, x in row.items() if x is not None)


def comparable(kind: str, value: object) -> object:
    """Return a normal form of the value, in which equivalent spellings are equal."""
    if value is None:
        return None
    if isinstance(value, list):  # A table: the order of rows is ignored, but duplicates count.
        return frozenset(Counter(map(_comparable_row, value)).items()) or None
    if kind in NUMERIC:
        return Decimal(str(value))
    return " ".join(unicodedata.normalize("NFC", str(value)).casefold().split())


def comparables(kind: str, value: object, is_list: bool) -> set[object]:
    """Return the set of a field's values in their normal forms."""
    return {comparable(kind, each) for each in (parted(value) if is_list else [value])}


def wrong_fields(
    answer: object,
    gold: Mapping[str, object],
    types: Mapping[str, str],
    lists: Collection[str] = (),
) -> list[str]:
    """Return the fields of `gold` that the answer gets wrong. A list must match exactly."""
    return [
        name
        for name, value in gold.items()
        if not isinstance(answer, dict)
        or comparables(types[name], answer[name], name in lists)
        != comparables(types[name], value, name in lists)
    ]
