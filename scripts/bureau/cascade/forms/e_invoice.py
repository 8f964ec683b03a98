"""Reading an e-invoice's values from its XML, and comparing them with its printed pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal, InvalidOperation

from bureau.cascade.forms.letterhead import name_key
from bureau.cascade.forms.readings import CONFIRMED, absent, doubted, reading_at, table_of
from bureau.cascade.forms.sums import Adjustment
from bureau.cascade.types import Task
from bureau.cascade.values.fields import FIELD_TYPES, NUMERIC
from bureau.cascade.values.spans import spans_in
from bureau.files.records import Record

BY = "the e-invoice's XML"
# The document types of UNTDID 1001 that EN 16931 treats as credit notes.
_CREDIT_TYPES = {"81", "83", "261", "262", "296", "308", "381", "396", "420", "458", "532"}
_TYPE_PATHS = (
    "/CreditNote/ID = 381",
    "/Invoice/InvoiceTypeCode",
    "ExchangedDocument/TypeCode",
    "HeaderExchangedDocument/TypeCode",
)
Elements = Sequence[Sequence[str]]  # The path and the text of each XML element.


def _matches(path: str, wanted: str) -> bool:
    """Return whether `path` ends with `wanted`, or equals it if `wanted` starts with a slash."""
    bare = "/" + re.sub(r"\[[0-9]+\]", "", path)
    return bare == wanted or bare.endswith(f"/{wanted}")


def _found(elements: Elements, paths: Sequence[str]) -> tuple[str, str] | None:
    for each in paths:
        wanted, _, constant = map(str.strip, each.partition("="))
        tail = wanted.rpartition("/")[2]
        for path, text in elements:
            if tail in path and _matches(path, wanted):
                return path, constant or text
    return None


def _normal(text: str, kind: str) -> str | None:
    with suppress(ValueError, InvalidOperation):
        if kind in NUMERIC:
            is_plain = re.fullmatch(r"[+-]?[0-9]{0,20}\.?[0-9]{0,20}", text)
            return (
                re.sub(r"(\.[0-9]{2}[0-9]*?)0+$", r"\1", f"{Decimal(text):f}") if is_plain else None
            )
        if kind == "date":
            return date.fromisoformat(text[:10]).isoformat()
        return ((value := FIELD_TYPES[kind](text)) and str(value)) or None
    return None


def _reading(task: Task, name: str, kind: str, elements: Elements, paths: Sequence[str]) -> Record:
    if not (found := _found(elements, paths)):
        return absent(CONFIRMED) | {"by": BY}
    path, text = found
    reading = absent(CONFIRMED) | {"value": (value := _normal(text, kind)), "quote": text}
    cause = "" if value else f"is {text[:60]!r} in the XML, which cannot be read as {kind}"
    return doubted(reading, name, cause) | {"path": path, "by": BY}


def _rows(elements: Elements, paths: Sequence[str]) -> list[Elements]:
    rows = defaultdict(list)
    ends = "|".join(re.escape(each.strip("/")) for each in paths)
    start = re.compile(rf"(?:^|.*?/)(?:{ends})(?:\[[0-9]+\])?(?=/)")
    for path, text in elements:
        if found := start.match(path):
            rows[found[0]].append((path, text))
    return list(rows.values())


def _is_credit_note(elements: Elements) -> bool:
    found = _found(elements, _TYPE_PATHS)
    return bool(found and found[1] in _CREDIT_TYPES)


def declared(task: Task, name: str, field: Record) -> Record:
    """Return what the XML gives for a field or a table."""
    if "columns" not in field:
        reading = _reading(task, name, field["type"], task["xml"], field["xml"])
        # A credit note's XML has positive amounts, so a sum over the output would be wrong.
        is_positive = field["type"] == "money" and Decimal(reading["value"] or 0) > 0
        if is_positive and _is_credit_note(task["xml"]):
            return doubted(reading, name, "is positive, but this is a credit note")
        return reading
    rows = [
        {
            k: _reading(task, k, x["type"], row, x.get("xml", []))
            for k, x in field["columns"].items()
        }
        for row in _rows(task["xml"], field["xml"])
    ]
    return table_of(rows, name) | {"by": BY}


def adjustments_in(task: Task, paths: Sequence[str]) -> Iterator[Adjustment]:
    """Yield the invoice's allowances and charges. A minus before a path negates its value."""
    for each in paths:
        if (found := _found(task["xml"], [each.lstrip("-")])) and (
            value := _normal(found[1], "money")
        ):
            yield Adjustment(
                -Decimal(value) if each.startswith("-") else Decimal(value), ":xml", found[0], 1
            )


def has_amount(task: Task, value: str) -> bool:
    numbers = (_normal(text, "money") for path, text in task["xml"] if "@" not in path)
    return any(each and is_same("money", each, value) for each in numbers)


def _code(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lstrip("0").casefold()


def is_same(kind: str, first: str, second: str) -> bool:
    """Return whether a value from the XML matches a printed one.

    Signs are ignored, because a page may print a minus before a discount or a credit.
    """
    if kind in NUMERIC:
        return abs(Decimal(first)) == abs(Decimal(second))
    if re.search("[0-9]", first) and _code(first) == _code(second):
        return True
    keys = name_key(first), name_key(second)
    return first == second or (
        kind == "text"
        and not re.search("[0-9]", first)
        and (keys[0] in keys[1] or keys[1] in keys[0])
    )


def _places(text: str, kind: str, value: str) -> Iterator[tuple[int, int]]:
    if kind == "text":
        gaps = r"[\W_]{0,3}".join(map(re.escape, re.sub(r"[\W_]", "", value)[:200]))
        yield from (x.span() for x in re.finditer(rf"(?i)(?<![^\W0_]){gaps}(?![^\W_])", text))
        return
    for span in spans_in(text, "number" if kind in NUMERIC else kind):
        if any(is_same(kind, value, each) for each in span.readings.values()):
            yield span.start, span.end


def _located(task: Task, name: str, reading: Record, start: int, end: int) -> Record:
    """Add a position to a reading, without losing a doubt that it already has."""
    found = reading_at(task, name, reading["value"], start, end, reading["confidence"])
    return reading | found | {"doubt": reading["doubt"] or found["doubt"]}


def on_page(task: Task, name: str, kind: str, reading: Record, is_needed: bool) -> Record:
    """Add the value's position in the text, or a doubt if it `is_needed` and is not printed."""
    if (value := reading["value"]) is None:
        return reading
    if task.get("typed"):  # The text is the XML itself.
        tags = " ".join(each.partition("[")[0] for each in reading["path"].split("/")[-3:])
        line = f"{tags}: {reading['quote']}"
        at = task["text"].find(line) if task["text"].count(line) == 1 else -1
        ends = at + len(tags) + 2, at + len(line)
        return reading if at < 0 else _located(task, name, reading, *ends)
    if place := next(_places(task["text"], kind, value), None):
        return _located(task, name, reading, *place)
    is_zero = kind in NUMERIC and not Decimal(value)
    cause = f"is {value[:60]} in the XML, and the page does not show that"
    return doubted(reading, name, cause if is_needed and not is_zero else "")
