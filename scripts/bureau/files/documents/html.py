"""HTML as the text that a browser shows, with the columns of its tables in line."""

import re
from collections.abc import Iterator
from itertools import accumulate, zip_longest
from typing import Any

from bureau.files.documents.inline import lowered, raised, with_level_cents
from bureau.files.errors import BureauError

_BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "dd", "div", "dl", "dt", "figure"),
    *("footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main", "nav"),
    *("ol", "p", "pre", "section", "table", "td", "th", "tr", "ul"),
}
_UNSEEN = {"head", "script", "style", "template", "title"}
# A price that is struck out no longer holds.
_STRUCK = {"del", "s", "strike"}
_HIDDEN = re.compile(r"(?i)display\s*:\s*none|line-through")
_TAGS = "|".join(sorted({*_BLOCKS, *_STRUCK, "a", "b", "body", "em", "font", "html", "i", "u"}))
_MARKUP = re.compile(
    rf"(?i)</(?:{_TAGS}|span|strong|sub|sup|small)>|<br\s*/?>|&(?:nbsp|amp|euro|pound|quot|#\d+);"
)
# In a cell, angle brackets that are not an HTML tag are kept as text, as around an email address.
_NO_TAG = re.compile(
    rf"(?i)<(?!!|/?(?:{_TAGS}|{'|'.join(_UNSEEN)}|br|img|span|strong|su[bp]|small|t(?:body|head|foot)"
    r"|meta|link|center|code|col|colgroup|\w+:\w+)[\s/>])"
)
_BREAK = "\ue000"  # Marks the end of a block. Several in a row become one line break.
_KEPT_SPACE = "\ue001"  # A space that aligns a column, and so must not be collapsed.
_MOST_SPAN = 50
_MOST_CELL_WIDTH = 120  # A table with a wider cell is used for page layout, not for data.


def parse(source: str) -> Any:
    from lxml import etree, html  # Imported here, because most jobs read no markup.

    parser = html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    try:
        return html.document_fromstring(source.encode(errors="replace"), parser)
    except etree.ParserError:  # It has no content.
        return html.Element("html")


def _tidied(text: str) -> str:
    text = re.sub(rf" *{_BREAK}(?: *{_BREAK})* *", "\n", text)
    return with_level_cents(re.sub(r"\n{3,}", "\n\n", re.sub(r" *\n *", "\n", text))).strip()


def rows_of(table: Any) -> Iterator[list[str]]:
    """Yield each row's cells. A cell that spans columns is followed by empty ones."""
    for row in table.xpath("tr | */tr"):
        cells = []
        for cell in row.xpath("td | th"):
            span = cell.get("colspan", "")
            cells.append(_tidied(_inner(cell)).replace(_KEPT_SPACE, " "))
            cells += [""] * (min(int(span[:9]), _MOST_SPAN) - 1 if span.isdecimal() else 0)
        yield cells


def aligned(rows: list[list[str]]) -> str:
    """Return a table as lines, with two spaces or more between its columns."""
    split = [[cell.split("\n") for cell in row] for row in rows]
    columns = zip_longest(*split, fillvalue=[""])
    widths = [max(len(line) for cell in column for line in cell) + 2 for column in columns]
    if max(widths, default=0) > _MOST_CELL_WIDTH and not all(
        any(char.isdigit() for char in row[-1]) for row in rows[1:] if row
    ):
        return "\n".join(cell for row in rows for cell in row if cell)
    lines = []
    for row in split:
        for parts in zip_longest(*row, fillvalue=""):
            line = ""
            for part, start in zip(parts, accumulate([0, *widths]), strict=False):
                line = line.ljust(start) + part
            lines.append(line.rstrip())
    return "\n".join(filter(None, lines))


def _inner(element: Any, keeps_spaces: bool = False) -> str:
    def spaced(text: str | None) -> str:
        if keeps_spaces:
            return (text or "").replace(" ", _KEPT_SPACE)
        return re.sub(r"[ \t\r\n]+", " ", text or "")

    pieces = [spaced(element.text)]
    for child in element:
        pieces += [_outer(child, keeps_spaces), spaced(child.tail)]
    return re.sub("  +", " ", "".join(pieces))


def _outer(element: Any, keeps_spaces: bool) -> str:
    tag = element.tag
    if tag in _UNSEEN or tag in _STRUCK or _HIDDEN.search(element.get("style", "")):
        return ""
    if tag == "br":
        return "\n"
    if tag == "table" and element.find(".//table") is None and element.xpath("tr | */tr"):
        return _BREAK + aligned(list(rows_of(element))).replace(" ", _KEPT_SPACE) + _BREAK
    text = _inner(element, keeps_spaces or tag == "pre")
    if tag in ("sup", "sub"):
        return raised(text) if tag == "sup" else lowered(text)
    # Quote it as a plain-text mail would.
    if tag == "blockquote" and element.get("type") == "cite":
        text = "\n".join(f"> {line}" for line in _tidied(text).split("\n"))
    return f"{_BREAK}{text}{_BREAK}" if tag in _BLOCKS else text


def text_of(source: str) -> str:
    try:
        return _tidied(_outer(parse(source), False)).replace(_KEPT_SPACE, " ")
    except RecursionError:
        raise BureauError("its HTML is nested too deeply") from None


def without_markup(text: str) -> str:
    """Return a cell's text as a browser would show it. Text that is not HTML is unchanged."""
    if ("<" not in text and "&" not in text) or not _MARKUP.search(text):
        return text
    source = _NO_TAG.sub("&lt;", text)
    # A text with only inline tags keeps its own line breaks.
    if not re.search(r"(?i)<(?:p|div|br|table|li)\b", source):
        source = f"<pre>{source}</pre>"
    try:
        return text_of(source) or text
    except BureauError:
        return text
