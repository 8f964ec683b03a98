"""Several values or labels as one text, which then travels wherever a single one does."""

from collections.abc import Iterable

SEPARATOR = ";"


def joined(values: Iterable[str | None]) -> str | None:
    """None, if there is no value."""
    return f"{SEPARATOR} ".join(dict.fromkeys(filter(None, values))) or None


def parted(text: object) -> list[str]:
    return list(filter(None, map(str.strip, str(text or "").split(SEPARATOR))))
