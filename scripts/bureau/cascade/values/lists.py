"""Joining several values or labels into one string, so that code can treat them as one value."""

from collections.abc import Iterable

SEPARATOR = ";"


def joined(values: Iterable[str | None]) -> str | None:
    """Join the distinct values, or return None if there are none."""
    return f"{SEPARATOR} ".join(dict.fromkeys(filter(None, values))) or None


def parted(text: object) -> list[str]:
    return list(filter(None, map(str.strip, str(text or "").split(SEPARATOR))))
