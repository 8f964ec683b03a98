"""Turn words with positions into plain text in which rows are lines and columns are aligned.

Words in one cell are separated by one space, and cells by two or more. The text alone therefore
keeps the layout, for a person, a model and the rules that read tables.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product, starmap
from statistics import median

from bureau.files.documents.document import Page

# These are multiples of the font size.
_CELL_GAP, _SAME_LINE, _HALF_LINE = 0.75, 0.3, 0.8
# Within this range, a gap starts a paragraph if it is wider than the page's usual gap.
_PARAGRAPH_GAPS = (1.5, 2.2)
_WIDER = 1.3
_MOST_COLUMNS = 400
_PROSE_WORDS, _PROSE_LINES = 5, 6


@dataclass(frozen=True)
class Word:
    text: str
    left: float
    right: float
    baseline: float  # Grows down the page.
    size: float
    is_unsure: bool = False
    space: float = 0  # The width of a space, if the font is monospaced.


Line = list[Word]


def _are_stacked(first: Word, second: Word) -> bool:
    return max(first.left, second.left) - min(first.right, second.right) < first.size / 4


def lines_of(words: Sequence[Word]) -> list[Line]:
    lines: list[Line] = []
    for word in sorted(words, key=lambda each: each.baseline):
        first = lines[-1][0] if lines else None
        if first and word.baseline - first.baseline <= _SAME_LINE * min(word.size, first.size):
            lines[-1].append(word)
        else:
            lines.append([word])
    # A one-line cell may be centred beside a two-line cell. It is joined to the upper line.
    joined = lines[:1]
    for line in lines[1:]:
        above = joined[-1]
        drop = (line[0].baseline - above[0].baseline) / min(line[0].size, above[0].size)
        if drop <= _HALF_LINE and not any(starmap(_are_stacked, product(above, line))):
            above += line
        else:
            joined.append(line)
    return joined


def _cells(line: Line) -> list[Line]:
    cells: list[Line] = []
    for word in sorted(line, key=lambda each: each.left):
        last = cells[-1][-1] if cells else word
        widest = max(_CELL_GAP * min(word.size, last.size), 1.5 * word.space)
        # Words that overlap belong to two blocks, one of which has overflowed.
        if cells and -word.size < word.left - last.right <= widest:
            cells[-1].append(word)
        else:
            cells.append([word])
    return cells


def _is_right_to_left(text: str) -> bool:
    return any(unicodedata.bidirectional(each) in ("R", "AL") for each in text)


def _in_reading_order(cell: Line) -> Line:
    """Reverse the words of a Hebrew or Arabic cell, keeping runs of Latin words in order."""
    if not any(_is_right_to_left(word.text) for word in cell):
        return cell
    runs = groupby(cell, lambda word: bool(re.search("[A-Za-z]", word.text)))
    ordered = [list(words)[:: 1 if is_latin else -1] for is_latin, words in runs]
    return [word for run in reversed(ordered) for word in run]


def _is_prose(cell: Line) -> bool:
    return sum(word.text[0].isalpha() for word in cell) >= _PROSE_WORDS


def _by_column(lines: list[Line]) -> Iterator[Line]:
    """Yield the lines in reading order, which is column by column for two-column prose."""
    pairs = [
        cells for cells in map(_cells, lines) if len(cells) == 2 and all(map(_is_prose, cells))
    ]
    if len(pairs) < _PROSE_LINES:
        yield from lines
        return
    gutter = median(right[0].left - right[0].size / 2 for _, right in pairs)

    def crosses(line: Line) -> bool:
        return any(cell[0].left < gutter < cell[-1].right for cell in _cells(line))

    for is_wide, group in groupby(lines, crosses):
        run = list(group)
        if is_wide or 3 * sum(_cells(line) in pairs for line in run) < max(len(run), _PROSE_LINES):
            yield from run
            continue
        for is_left in (True, False):
            sides = ([word for word in line if (word.left < gutter) == is_left] for line in run)
            yield from filter(None, sides)


def _gaps(lines: list[Line]) -> list[str]:
    """Return the separator after each line, which is a blank line where the gap is large."""
    levels = [min(word.baseline for word in line) for line in lines]
    sizes = [max(word.size for word in line) for line in lines[1:]]
    drops = [(low - high) / size for (high, low), size in zip(pairwise(levels), sizes, strict=True)]
    regular = sorted(each for each in drops if each > 1) or [1]
    least, most = _PARAGRAPH_GAPS
    limit = min(most, max(least, _WIDER * regular[len(regular) // 10]))
    return ["\n" if 0 <= each <= limit else "\n\n" for each in drops]


def page_of(lines: list[Line]) -> Page:
    if not (words := [word for line in lines for word in line]):
        return Page()
    margin, page = min(word.left for word in words), Page()
    unit = max(
        median((word.right - word.left) / len(word.text) for word in words),
        (max(word.right for word in words) - margin) / _MOST_COLUMNS,
        1e-3,
    )
    lines = list(_by_column(lines))
    for line, gap in zip(lines, ["", *_gaps(lines)], strict=True):
        page.text += gap
        start, cells = len(page.text), _cells(line)
        is_reversed = 2 * sum(_is_right_to_left(word.text) for word in line) >= len(line)
        for cell in reversed(cells) if is_reversed else cells:
            column = 0 if is_reversed else round((cell[0].left - margin) / unit)
            used = len(page.text) - start
            page.text += " " * max(column - used, 2 if used else 0)
            for number, word in enumerate(_in_reading_order(cell)):
                page.text += " " if number else ""
                if word.is_unsure:
                    page.unsure.append([len(page.text), len(page.text) + len(word.text)])
                page.text += word.text
    return page
