"""JSON and JSON Lines: one object for each row."""

import json
import math
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from bureau.files.errors import BureauError
from bureau.files.sheets.sheet import ABSENT, Sheet, as_text, require_row_limit
from bureau.files.text import decode, encoding_notes, with_unix_lines, without_repeats

_DECODER = json.JSONDecoder(object_pairs_hook=without_repeats, strict=False)


def _with_whole_characters(value: object) -> object:
    """Replace half of an emoji, which is left where a program cut a text short, by U+FFFD."""
    written, count = re.subn("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
    return _DECODER.decode(written) if count else value


def _values(path: Path, text: str) -> list[tuple[str, Any]]:
    """Return each JSON value in the text with its place.

    The suffix is not trusted: either kind of file may hold one array, or one value on each line.
    """
    values: list[tuple[str, Any]] = []
    position, counted, line = 0, 0, 1
    while True:
        while text[position : position + 1].isspace() or text.startswith("\ufeff", position):
            position += 1
        if position == len(text):
            return values
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
            value = _with_whole_characters(value)
        except json.JSONDecodeError as error:
            at = line if values else error.lineno
            raise BureauError(f"{path}, line {at}: not JSON ({error.msg})") from None
        except (BureauError, ValueError, RecursionError) as error:
            raise BureauError(f"{path}, line {line}: cannot be read: {error}") from None
        values.append((f"line {line}", value))
        require_row_limit(path, len(values))


def read(path: Path, wanted: str, encoding: str) -> Sheet:
    text, encoding = decode(path, encoding)
    found, notes = _values(path, with_unix_lines(text)), encoding_notes(encoding)
    whole = found[0][1] if len(found) == 1 else None
    if isinstance(whole, dict) and not Sheet("", [*whole], [[*whole.values()]]).has(wanted):
        lists = [k for k, v in whole.items() if isinstance(v, list) and v and type(v[0]) is dict]
        if len(lists) == 1:
            notes.append(f"The rows are those under the key {lists[0]!r}.")
            whole = whole[lists[0]]
    if isinstance(whole, list):
        found = [(f"item {number}", each) for number, each in enumerate(whole, 1)]
    for place, value in found:
        if not isinstance(value, dict):
            raise BureauError(f"{path}, {place}: is not a JSON object; write one for each row")
    columns = list(dict.fromkeys(key for _, value in found for key in value))
    rows = [[value.get(key, ABSENT) for key in columns] for _, value in found]
    return Sheet(str(path), columns, rows, [place for place, _ in found], notes)


def _plain(cell: object) -> object:
    return float(cell) if isinstance(cell, Decimal) else as_text(cell)


def write(sheet: Sheet, path: Path, as_array: bool = False) -> list[str]:
    columns = sheet.distinct_columns()
    lines = (
        json.dumps(
            {
                name: None if isinstance(cell, float) and not math.isfinite(cell) else cell
                for name, cell in zip(columns, row, strict=True)
                if cell is not ABSENT
            },
            ensure_ascii=False,
            default=_plain,
        )
        for row in sheet.rows
    )
    text = "[\n" + ",\n".join(lines) + "\n]" if as_array else "\n".join(lines)
    path.write_text(text + "\n", encoding="utf-8")
    return []
