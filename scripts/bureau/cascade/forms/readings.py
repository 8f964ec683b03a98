"""Readings: the value found for a field or a cell, with its position and any doubt."""

from bisect import bisect
from collections.abc import Sequence
from decimal import Decimal
from itertools import groupby

from bureau.cascade.forms.page import Token
from bureau.cascade.types import Task
from bureau.files.records import Record

# The confidence of a value that arithmetic or an e-invoice confirms, the confidence of a value that
# only has a label, and the cap for a value in doubt. They rank rows, and are not probabilities.
CONFIRMED, LABELLED, IN_DOUBT = 0.98, 0.9, 0.5
UNSURE = "may be misread, as OCR is unsure of it"
OPEN = "is_open"  # This key marks a reading that a later tier may be able to settle.


def doubted(reading: Record, field: str, cause: str) -> Record:
    if reading["doubt"] or not cause:
        return reading
    confidence = min(reading["confidence"], IN_DOUBT)
    return reading | {"doubt": f"'{field}' {cause}", "confidence": confidence}


def left_open(reading: Record, field: str, cause: str) -> Record:
    """Return the reading with a doubt that a later tier may resolve, unless it has one already."""
    return (
        reading if reading["doubt"] or not cause else doubted(reading, field, cause) | {OPEN: True}
    )


def absent(confidence: float = LABELLED) -> Record:
    return {"value": None, "confidence": confidence, "doubt": ""}


def is_unsure(task: Task, start: int, end: int) -> bool:
    return any(first < end and start < last for first, last in task.get("unsure", []))


def reading_at(
    task: Task, field: str, value: str, start: int, end: int, confidence: float
) -> Record:
    reading = absent(confidence) | {"value": value, "quote": task["text"][start:end]}
    reading |= {"start": start, "end": end}
    if pages := task.get("pages"):
        reading["page"] = bisect(pages, start)
    return doubted(reading, field, UNSURE if is_unsure(task, start, end) else "")


def joined(parts: Sequence[Record], value: str) -> Record:
    """Return the reading of a value that is printed in several parts."""
    if len(parts) == 1:
        return parts[0] | {"value": value}
    doubt = next((each["doubt"] for each in parts if each["doubt"]), "")
    confidence = min(each["confidence"] for each in parts)
    return {"value": value, "confidence": confidence, "doubt": doubt, "items": list(parts)}


def number_at(task: Task, field: str, token: Token, value: Decimal) -> Record:
    return reading_at(task, field, f"{value:f}", token.start, token.end, LABELLED)


def words_at(task: Task, field: str, tokens: Sequence[Token]) -> Record:
    """Return the reading of some words, which may be on several lines."""
    if not tokens:
        return absent()
    text, parts = task["text"], []
    for _, group in groupby(tokens, lambda each: text.rfind("\n", 0, each.start)):
        its = list(group)
        start, end = its[0].whole[0], its[-1].whole[1]
        parts.append(
            reading_at(task, field, " ".join(text[start:end].split()), start, end, LABELLED)
        )
    return joined(parts, " ".join(each["value"] for each in parts))


def quotes_of(reading: Record) -> list[Record]:
    """Return the positions in the text that are the evidence for a reading."""
    if "rows" in reading:
        return [x for row in reading["rows"] for cell in row.values() for x in quotes_of(cell)]
    return [each for each in reading.get("items", [reading]) if "start" in each]


def table_of(rows: list[dict[str, Record]], name: str) -> Record:
    """Combine the readings of all cells into the reading of a table."""
    cells = [(n, cell) for n, row in enumerate(rows, 1) for cell in row.values()]
    doubts = [f"in row {n} of '{name}', {cell['doubt']}" for n, cell in cells if cell["doubt"]]
    more = f" ({len(doubts):,} cells are in doubt)" if len(doubts) > 1 else ""
    return {
        "value": [{column: cell["value"] for column, cell in row.items()} for row in rows] or None,
        "confidence": min((cell["confidence"] for _, cell in cells), default=LABELLED),
        "doubt": doubts[0] + more if doubts else "",
        "rows": rows,
    }
