"""A long text in sections that fit a model."""

# A token is at least a byte, so a section and its prompt fit a context of 8,192 tokens.
SECTION_BYTES = 4000
OVERLAP_CHARACTERS = 200


def sections(text: str) -> list[tuple[int, int]]:
    """Where each starts and ends. They overlap, so that a value is whole in at least one."""
    found: list[tuple[int, int]] = []
    start = 0
    while True:
        fitting = text[start : start + SECTION_BYTES].encode()[:SECTION_BYTES]
        end = start + len(fitting.decode(errors="ignore"))
        if end == len(text):
            return [*found, (start, end)]
        end = _break_before(text, end)
        found.append((start, end))
        start = _break_before(text, end - OVERLAP_CHARACTERS)


def _break_before(text: str, position: int) -> int:
    for gap in "\n ":
        if (at := text.rfind(gap, position - OVERLAP_CHARACTERS, position)) >= 0:
            return at + 1
    return position
