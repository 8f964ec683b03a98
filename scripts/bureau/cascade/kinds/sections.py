"""Splitting a long text into sections that fit a model's context."""

from bureau.cascade.kinds.base import Case

Places = list[tuple[int, int]]  # The start and end of each section, in the text's order.

# A token is at least a byte, so a section and its prompt fit a context of 8,192 tokens.
SECTION_BYTES = 4000
OVERLAP_CHARACTERS = 200
GAP = "\n[...]\n"  # Stands for what is left out between two sections.


def sections(text: str, size: int = SECTION_BYTES, overlap: int = OVERLAP_CHARACTERS) -> Places:
    """Split a text into sections of `size` bytes, which overlap to keep each value whole."""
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
    """Return the sections of each request: all the chosen ones together, or else one at a time."""
    if chosen := case.sections.get(subject):
        return [[(start, end) for start, end in chosen]]
    return [[each] for each in sections(text)]


def excerpt(text: str, places: Places, gap: str = GAP) -> str:
    return gap.join(text[start:end] for start, end in places)
