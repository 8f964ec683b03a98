"""Exports of references, in RIS or in PubMed's format: one row for each record."""

import re
from collections.abc import Iterator
from pathlib import Path

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import Sheet
from bureau.files.text import decode, encoding_notes, with_unix_lines

# Each column, with the tags that databases use for it, the most usual first.
_COLUMNS = {
    "id": ("PMID", "ID", "AN"),
    "title": ("TI", "T1", "BTI", "CT"),
    "abstract": ("AB", "N2"),
    "authors": ("AU", "A1", "FAU"),
    "year": ("PY", "Y1", "DA", "DP"),
    "journal": ("JT", "JF", "JO", "T2", "JA"),
    "doi": ("DO",),
    "keywords": ("KW", "OT", "MH"),
}
# A word processor may have put in no-break spaces and dashes.
_TAGGED = re.compile(r"([A-Z][A-Z0-9]\s{1,2}|[A-Z]{3}\s|[A-Z]{4})[\u2013-](?:\s|$)(.*)")
_START = re.compile(r"(?m)^\ufeff?(?:TY\s{1,2}[\u2013-]\s\S|PMID[\u2013-]\s?[0-9])")
_START_WITHIN = 1000  # Some databases write a few lines about themselves first.
Tags = dict[str, list[str]]


def is_export(text: str) -> bool:
    return bool(_START.search(with_unix_lines(text[:_START_WITHIN])))


def _records(text: str) -> Iterator[Tags]:
    """Yield each record's values by their tags. A line with no tag continues the one above."""
    record: Tags = {}
    values: list[str] = []
    for line in text.split("\n"):
        if found := _TAGGED.match(line.lstrip("\ufeff")):
            tag = found[1].strip()
            if (tag in ("TY", "PMID") and tag in record) or tag == "ER":
                yield from filter(None, [record])
                record, values = {}, []
            if tag != "ER" and (record or tag in ("TY", "PMID")):
                (values := record.setdefault(tag, [])).append(found[2].strip())
        elif values and line.strip():
            values[-1] += f" {line.strip()}"
    yield from filter(None, [record])


def _row(record: Tags) -> list[str]:
    row = {}
    for column, tags in _COLUMNS.items():
        values = next((record[tag] for tag in tags if any(record.get(tag, []))), [])
        row[column] = (" " if column in ("title", "abstract") else "; ").join(values)
    row["year"] = year[0] if (year := re.search("[0-9]{4}", row["year"])) else ""
    marked = (each for tag in ("LID", "AID") for each in record.get(tag, []) if "[doi]" in each)
    row["doi"] = row["doi"] or next(marked, "").removesuffix(" [doi]")
    return [*row.values(), "\n\n".join(filter(None, (row["title"], row["abstract"])))]


def read(path: Path, encoding: str) -> Sheet:
    text, encoding = decode(path, encoding)
    if not (rows := list(map(_row, _records(with_unix_lines(text))))):
        raise BureauError(f"{path}: has no record that starts with 'TY  - ' or 'PMID- '")
    places = [f"record {number}" for number in range(1, len(rows) + 1)]
    return Sheet(str(path), [*_COLUMNS, "text"], rows, places, encoding_notes(encoding))
