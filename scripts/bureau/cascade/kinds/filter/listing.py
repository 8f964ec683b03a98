"""The model lists the IDs that match, in the whole list or in each block of it."""

import re
from functools import lru_cache

from bureau.cascade.kinds.base import Attempt, Case, Question
from bureau.cascade.kinds.filter.cleaning import IDENTIFIER, MOST_RECORDS, NOTHING
from bureau.files.records import Record
from bureau.models.request import Reply

VARIABLES = ("conditions", "fields", "records")
SETTINGS = {
    "block": {"type": "integer", "minimum": 1},
    "overlap": {"type": "integer", "minimum": 0},
    "own_ids_only": {"type": "boolean"},
    "strict_format": {"type": "boolean"},
}


def blocks(identifiers: list[str], size: int, overlap: int) -> list[list[str]]:
    starts = range(0, max(1, len(identifiers) - overlap), size - overlap)
    return [identifiers[start : start + size] for start in starts]


@lru_cache(4 * MOST_RECORDS)
def words_in(reply: str) -> frozenset[str]:
    return frozenset(re.findall(IDENTIFIER, reply.casefold()))


def is_list(reply: str, identifiers: set[str]) -> bool:
    """Return whether a reply is only comma-separated IDs or "none", with an optional full stop."""
    entries = [each.strip() for each in reply.strip().removesuffix(".").casefold().split(",")]
    return entries == [NOTHING] or identifiers.issuperset(entries)


def questions(case: Case) -> dict[str, Question]:
    task, records = case.task, case.task["records"]
    size, overlap = case.method.get("block", len(records)), case.method.get("overlap", 0)
    shared = {key: task[key] for key in ("conditions", "fields")}
    return {
        f"{block[0]} to {block[-1]}": Question(shared | {"records": {k: records[k] for k in block}})
        for block in blocks(list(records), size, overlap)
        if case.item in block
    }


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    """Return a match if every block that contains the record lists it."""
    own = questions(case)
    texts = {part: reply["text"] for part, reply in replies.items() if "error" not in reply}
    naming = [part for part, text in texts.items() if case.item.casefold() in words_in(text)]
    known, void = {identifier.casefold() for identifier in case.task["records"]}, []
    if case.method.get("strict_format"):
        void = [part for part in {*own, *naming} if not is_list(texts[part], known)]
    facts: Record = {
        "blocks": {part: part in naming for part in own if part not in void},
        "foreign": [part for part in naming if part not in own and part not in void],
        "void": [part for part in own if part in void],
    }
    if facts["foreign"] and not case.method.get("own_ids_only", True):
        return Attempt(True, 1.0, facts)
    if not facts["blocks"]:
        return Attempt(None, 0.0, facts)
    cut = any(p not in naming and replies[p]["finish"] == "length" for p in facts["blocks"])
    doubt = "the list may have gone on to name it" if cut else ""
    # A reply such as "12" for T12 is malformed, and does not mean that nothing matches.
    if any(words_in(texts[part]).isdisjoint({*known, NOTHING}) for part in facts["blocks"]):
        doubt = f"the reply names no record, and does not say '{NOTHING}'"
    return Attempt(all(facts["blocks"].values()), 1.0, facts, doubt=doubt)
