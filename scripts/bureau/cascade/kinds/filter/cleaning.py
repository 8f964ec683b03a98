"""Validation and normalisation of a filter task's keys."""

import re
from collections.abc import Iterable

from bureau.cascade.kinds.base import require_text
from bureau.files.errors import BureauError

MOST_RECORDS = 1000
MOST_CONDITIONS = 32
MOST_VALUES = 256
IDENTIFIER = r"\w(?:[\w./-]*\w)?"
NOTHING = "none"  # What a model lists when no record matches.


def _line(value: object, name: str) -> str:
    """Return the value on one line, so that a record cannot look like two in a prompt."""
    return " ".join(require_text(str(value) if type(value) is int else value, name).split())


def _require_distinct(texts: Iterable[str], name: str) -> None:
    seen = set()
    for text in texts:
        if text.casefold() in seen:
            raise BureauError(f"'{name}' has '{text}' twice")
        seen.add(text.casefold())


def conditions(value: object) -> list[str]:
    value = [value] if isinstance(value, str) else value
    if not isinstance(value, list) or not 1 <= len(value) <= MOST_CONDITIONS:
        raise BureauError(f"'conditions' must be a list of 1 to {MOST_CONDITIONS} texts")
    return [_line(each, "conditions") for each in value]


def fields(value: object) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise BureauError("'fields' must give a list of values for each name")
    cleaned = {}
    for name, values in value.items():
        if not isinstance(values, list) or not 2 <= len(values) <= MOST_VALUES:
            raise BureauError(f"field '{name}' must be a list of 2 to {MOST_VALUES} values")
        cleaned[_line(name, "a field's name")] = lines = [_line(each, name) for each in values]
        _require_distinct(lines, name)
    _require_distinct((_line(name, "fields") for name in value), "fields")
    return cleaned


def records(value: object) -> dict[str, str]:
    if isinstance(value, list):
        value = {str(number): text for number, text in enumerate(value, 1)}
    if not isinstance(value, dict) or not 1 <= len(value) <= MOST_RECORDS:
        raise BureauError(f"'records' must hold 1 to {MOST_RECORDS:,} texts, listed or by ID")
    for identifier in map(str.strip, value):
        if not re.fullmatch(IDENTIFIER, identifier) or identifier.casefold() == NOTHING:
            raise BureauError(
                f"'records' has the ID {identifier[:60]!r}; use one word, and not '{NOTHING}'"
            )
    _require_distinct(map(str.strip, value), "records")
    return {key.strip(): _line(text, f"record {key}") for key, text in value.items()}


def gold(value: object, identifiers: Iterable[str]) -> list[str]:
    if not isinstance(value, list):
        raise BureauError("'gold' must be a list of the IDs that match")
    known = {identifier.casefold(): identifier for identifier in identifiers}
    wanted = [_line(each, "gold") for each in value]
    for each in wanted:
        if each.casefold() not in known:
            raise BureauError(f"'gold' has '{each}', which is not a record's ID")
    _require_distinct(wanted, "gold")
    return [known[each.casefold()] for each in wanted]
