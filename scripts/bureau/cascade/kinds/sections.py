"""A long text in sections that fit a model."""

from bureau.cascade.kinds.base import Case

Places = list[tuple[int, int]]  # Where each of some sections starts and ends, in the text's order.

# A token is at least a byte, so a section and its prompt fit a context of 8,192 tokens.
SECTION_BYTES = 4000
OVERLAP_CHARACTERS = 200
GAP = "\n[...]\n"  # Stands for what is left out between two sections.


def sections(text: str, size: int = SECTION_BYTES, overlap: int = OVERLAP_CHARACTERS) -> Places:
    """They overlap, so that a value is whole in at least one. `size` is in bytes."""
    found: Places = []
    start = 0
    while True:
        fitting = text[start : start + size].encode()[:size]
        end = start + len(fitting.decode(errors="ignore"))
        if end == len(text):
            return [*found, (start, end)]
        end = _break_before(text, end, overlap)
        found.append((start, end))
        start = _break_before(text, end - overlap, overlap)


def _break_before(text: str, position: int, reach: int) -> int:
    for gap in "\n ":
        if (at := text.rfind(gap, position - reach, position)) >= 0:
            return at + 1
    return position


def readings(case: Case, subject: str, text: str) -> list[Places]:
    """What each request shows: the sections that were chosen for the subject, or each in turn."""
    if chosen := case.sections.get(subject):
        return [[(start, end) for start, end in chosen]]
    return [[each] for each in sections(text)]


def excerpt(text: str, places: Places, gap: str = GAP) -> str:
    return gap.join(text[start:end] for start, end in places)
