"""The comparison of a fresh run's replies with the recorded ones.

A reply differs if its text or its winning option differs. Replies that differ only in their
probabilities are counted separately. A request that the recorded run did not make is skipped.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from bureau.files.records import Record, read_records
from bureau.files.tables import write_table
from bureau.models.recording import Recording
from bureau.models.request import Card, Reply, Request

_COLUMNS = ("id", "part", "model", "difference", "recorded", "fresh")
_ANSWER, _ROUNDING = "answer", "probabilities"


def exchanges(reply_files: Iterable[Path]) -> Iterator[tuple[Request, Reply]]:
    """Yield each reply of these steps with its request."""
    for path in reply_files:
        requests = map(Request.from_record, read_records(path.with_name("requests.jsonl")))
        asked = {(request.id, request.part): request for request in requests}
        yield from ((asked[reply["id"], reply["part"]], reply) for reply in read_records(path))


def _answer(reply: Reply) -> str:
    """Return the generated text, followed by the highest-scoring option."""
    scores = reply.get("logprobs", {})
    return reply.get("text", "") + max(scores, key=scores.__getitem__, default="")


def _difference(recorded: Reply, fresh: Reply) -> str:
    if _answer(recorded) != _answer(fresh):
        return _ANSWER
    is_exact = all(recorded.get(key) == fresh.get(key) for key in ("logprobs", "written_logprob"))
    return "" if is_exact else _ROUNDING


def compare(
    recording: Recording, cards: list[Card], fresh: Iterable[tuple[Request, Reply]], table: Path
) -> list[str]:
    """Write the differences as a table and return a summary, if any request is in both runs."""
    theirs = recording.cards
    same = {c["name"]: c for c in cards if theirs.get(c["name"], {}).get("source") == c["source"]}
    rows: dict[str, Record] = {}
    for request, reply in fresh:
        if reply["model"] in same and (recorded := recording.find(reply["model"], request)):
            cells = (request.id, request.part, reply["model"], _difference(recorded, reply))
            answers = (_answer(recorded), _answer(reply))
            rows[reply["key"]] = dict(zip(_COLUMNS, cells + answers, strict=True))
    if not rows:
        table.unlink(missing_ok=True)
        return []
    differing = [row for row in rows.values() if row["difference"]]
    write_table(table, differing, _COLUMNS)
    changed = [row["id"] for row in differing if row["difference"] == _ANSWER]
    tasks = f", on the tasks {', '.join(sorted(set(changed)))}" if changed else ""
    lines = [f"{len(changed)} of {len(rows)} replies differ from the recorded ones{tasks}."]
    if rounded := len(differing) - len(changed):
        lines.append(f"{rounded} more differ in their probabilities alone.")
    if others := [name for name, card in same.items() if card["sha256"] != theirs[name]["sha256"]]:
        lines.append(f"The weights of {', '.join(others)} are not the recorded ones.")
    return [*lines, f"{table} lists the differences."] if differing else lines
