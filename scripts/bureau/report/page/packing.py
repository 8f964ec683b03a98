"""Packing of rows and their explanations for the page, limited so that it opens quickly."""

import base64
import gzip
import json
from dataclasses import dataclass

import numpy as np

from bureau.files.records import Record
from bureau.report.story import Row, shown

MOST_ROWS = 200_000
MOST_TEXT_CHARACTERS = 12_000_000
MOST_STORY_BYTES = 12_000_000
_STORIES_A_BUNDLE = 200
_MOST_ANSWER_CHARACTERS = 200


@dataclass(frozen=True)
class Packed:
    rows: list[Row]
    columns: Record
    bundles: list[str]  # Explanations as gzipped JSON in base64, which the page unpacks on demand.
    omissions: list[str]


def _urgency(row: Row) -> int:
    """Return a sort key that puts scored rows first, then rows for review, then the rest."""
    return 0 if "correct" in row.facets else 1 if row.facets["status"] == "review" else 2


def _coded(values: list[str]) -> Record:
    codes: dict[str, int] = {}
    return {"codes": [codes.setdefault(each, len(codes)) for each in values], "values": [*codes]}


def _longest_kept(lengths: list[int]) -> int:
    """Return the length at which to truncate texts so that their total fits the limit."""
    rising = np.sort(lengths)
    totals = np.cumsum(rising) + rising * np.arange(len(rising) - 1, -1, -1)
    if not len(over := np.flatnonzero(totals > MOST_TEXT_CHARACTERS)):
        return MOST_TEXT_CHARACTERS
    return int((MOST_TEXT_CHARACTERS - rising[: over[0]].sum()) // (len(rising) - over[0]))


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _bundle(rows: list[Row]) -> str:
    text = json.dumps([row.story() for row in rows], ensure_ascii=False, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _stories(rows: list[Row]) -> tuple[list[str], list[int]]:
    """Return the bundles of explanations, and each row's index in them (-1 if left out)."""
    order = sorted(range(len(rows)), key=lambda number: _urgency(rows[number]))
    bundles, places, room = list[str](), [-1] * len(rows), MOST_STORY_BYTES
    for start in range(0, len(order), _STORIES_A_BUNDLE):
        chosen = order[start : start + _STORIES_A_BUNDLE]
        while len(bundle := _bundle([rows[n] for n in chosen])) > room and len(chosen) > 1:
            chosen = chosen[: len(chosen) // 2]
        if (room := room - len(bundle)) >= 0:
            bundles.append(bundle)
            for place, number in enumerate(chosen, start):
                places[number] = place
        if room < 0 or len(chosen) < _STORIES_A_BUNDLE:
            break
    return bundles, places


def pack(everything: list[Row]) -> Packed:
    kept = sorted(range(len(everything)), key=lambda n: _urgency(everything[n]))[:MOST_ROWS]
    rows, omissions = [everything[number] for number in sorted(kept)], []
    first = "labelled rows and those for review come first"
    if len(rows) < len(everything):
        omissions.append(f"The list has {len(rows):,} of {len(everything):,} rows; {first}.")
    texts = _coded([row.text for row in rows])
    most = _longest_kept(list(map(len, texts["values"])))
    if cut := sum(len(text) > most for text in texts["values"]):
        omissions.append(
            f"The list and its search have the first {most:,} characters of {cut:,} longer texts. "
            "A story has the whole text."
        )
    texts["values"] = [_cut(text, most) for text in texts["values"]]
    bundles, places = _stories(rows)
    if untold := places.count(-1):
        omissions.append(
            f"{untold:,} rows have no story here; {first}. `bureau explain ID` tells any row's."
        )
    names = dict.fromkeys(name for row in rows for name in row.facets)
    columns = {
        "name": [row.names[0] for row in rows],
        "alias": [row.names[1] if len(row.names) > 2 else "" for row in rows],
        "text": texts,
        "answer": _coded([_cut(shown(row.answer), _MOST_ANSWER_CHARACTERS) for row in rows]),
        "confidence": [row.confidence for row in rows],
        "facets": {name: _coded([row.facets.get(name, "") for row in rows]) for name in names},
        "story": places,
        "storiesABundle": _STORIES_A_BUNDLE,
    }
    return Packed(rows, columns, bundles, omissions)
