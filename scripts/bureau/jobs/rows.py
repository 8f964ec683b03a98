"""The texts and names of the rows of a user's table."""

import re
import unicodedata
from collections.abc import Sequence

from bureau.files.errors import BureauError
from bureau.files.records import digest
from bureau.files.sheets.sheet import (
    MOST_TEXT_CHARACTERS,
    ErrorCell,
    Sheet,
    as_text,
    shortened,
)
from bureau.jobs.spec import Job

_MOST_NAME_CHARACTERS = 100
DEFAULT_TEXT = "text"


def main_column(names: Sequence[str]) -> str:
    """Return the column by which a file's header is found."""
    return names[0] if names else DEFAULT_TEXT


def text_cells(sheet: Sheet, names: Sequence[str]) -> list[tuple[object, ...]]:
    default = sheet.columns[0] if len(sheet.columns) == 1 else DEFAULT_TEXT
    return list(zip(*map(sheet.column, names or [default]), strict=True))


def _joined(cells: tuple[object, ...]) -> str:
    if any(isinstance(cell, ErrorCell) for cell in cells):
        return ""
    parts = list(map(as_text, cells))
    return parts[0] if len(parts) == 1 else "\n\n".join(filter(str.strip, parts))


def text_column(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Return each row's text, joining several columns as paragraphs."""
    texts = list(map(_joined, text_cells(sheet, names)))
    for row, text in enumerate(texts):
        if len(text) > MOST_TEXT_CHARACTERS:
            raise BureauError(
                f"{sheet.place(row)}: the text is past the limit of "
                f"{MOST_TEXT_CHARACTERS:,} characters"
            )
    return texts


def texts_under(job: Job, sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Return the texts in the columns that an earlier run read, or else in the job's own."""
    exist = all(map(sheet.matching, names or [DEFAULT_TEXT]))
    return text_column(sheet, names if exist else job.texts)


def mark_of(text: str) -> str:
    """Return a hash that identifies a text even after its case or punctuation has changed."""
    return digest(re.sub(r"[\W_]", "", text[:400]).casefold()[:100])[:12]


def text_ids(job: Job, sheet: Sheet, names: Sequence[str]) -> list[str | None]:
    texts = texts_under(job, sheet, names)
    return [job.answer_type.task(text)["id"] if text.strip() else None for text in texts]


def text_key(cell: object) -> str:
    return tidy(shortened(as_text(cell))).lstrip("' ")


def text_keys(sheet: Sheet, names: Sequence[str]) -> list[tuple[str, ...]]:
    """Return keys that match a row with our copy of it, whose cells may be quoted or cut."""
    return [tuple(map(text_key, cells)) for cells in text_cells(sheet, names)]


def unreadable_rows(sheet: Sheet, names: Sequence[str]) -> dict[int, str]:
    """Return the reason for each row that is not empty but has no readable text."""
    return sheet.unreadable | {
        row: f"the text is the error {cell}"
        for row, cells in enumerate(text_cells(sheet, names))
        for cell in cells
        if isinstance(cell, ErrorCell)
    }


def header_notes(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """Warn if a file's only column may have no header, so that its first text was lost."""
    if names or len(sheet.columns) > 1 or not sheet.header_line or sheet.matching(DEFAULT_TEXT):
        return []
    return [f"Warning: {sheet.columns[0][:60]!r} was taken as the header, and got no answer."]


def row_names(sheet: Sheet, job: Job) -> list[str]:
    """Return the first column if it identifies the rows, as a ticket number does, or else []."""
    taken = (*(job.texts or [DEFAULT_TEXT]), job.tests or "tests", *job.gold)
    if len(sheet.columns) == 1 or any(0 in sheet.matching(name) for name in taken):
        return []
    names = [as_text(row[0]).strip() for row in sheet.rows]
    are_short = all(0 < len(name) <= _MOST_NAME_CHARACTERS for name in names)
    return names if are_short and len({*names}) == len(names) else []


def tidy(text: str) -> str:
    """Normalise the Unicode and the whitespace, which can differ between saves of a text."""
    return re.sub(r"[^\S\n]+", " ", unix_lines(unicodedata.normalize("NFC", text)))


def unix_lines(source: str) -> str:
    return re.sub("\r\n?", "\n", source).strip()
