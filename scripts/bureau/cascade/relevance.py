"""Choosing the sections of a long text that a language model reads, by embedding similarity."""

from collections.abc import Iterator

from bureau.cascade.history import SECTIONS
from bureau.cascade.kinds import all_kinds
from bureau.cascade.kinds.base import Case
from bureau.cascade.kinds.sections import Places, sections
from bureau.cascade.step import asked_cases
from bureau.cascade.types import Decision, Step, Task, text_of
from bureau.files.records import Record
from bureau.models.request import Reply, Request

# Small enough that a section of four-byte characters is still longer than its overlap.
_OVERLAP_SHARE = 1 / 16


def is_long(method: Record, text: str) -> bool:
    return SECTIONS in method and len(text) > method[SECTIONS]["longer_than"]


def most_read(method: Record, text: str) -> int:
    """Return the most characters of the text that one request shows."""
    limit = method.get(SECTIONS, {})
    return int(limit["count"] * limit["bytes"]) if is_long(method, text) else len(text)


def _choices(case: Case) -> Iterator[tuple[str, str, Places]]:
    """Yield each subject's name and wording, with the sections that could be relevant to it."""
    if not is_long(case.method, text := text_of(case.task)):
        return
    size = case.method[SECTIONS]["bytes"]
    every = sections(text, size, int(size * _OVERLAP_SHARE))
    every = [(start, end) for start, end in every if text[start:end].strip()]
    for name, subject in all_kinds()[case.task["kind"]].subjects(case).items():
        holding = [(s, e) for s, e in every if any(s <= a and b <= e for a, b in subject.places)]
        yield name, subject.wording, holding or every


def ask(step: Step, tasks: list[Task], earlier: list[Decision]) -> list[Request]:
    return [
        Request([{"role": "user", "content": wording}], options=options, id=identifier, part=name)
        for case in asked_cases(step, tasks, earlier)
        for identifier, text in [(case.task["id"], text_of(case.task))]
        for name, wording, places in _choices(case)
        for options in [list(dict.fromkeys(text[start:end] for start, end in places))]
    ]


def _merged(places: Places) -> Places:
    merged: Places = []
    for start, end in sorted(places):
        if merged and start <= merged[-1][1]:
            start = merged.pop()[0]
        merged.append((start, end))
    return merged


def _best(scores: dict[tuple[int, int], float], limit: Record) -> Places:
    ranked = sorted(scores, key=lambda place: -scores[place])
    opening = [min(scores)] if limit.get("opening") else []
    return _merged(list(dict.fromkeys(opening + ranked))[: limit["count"]])


def notes(
    step: Step, tasks: list[Task], earlier: list[Decision], replies: dict[tuple[str, str], Reply]
) -> Iterator[Record]:
    """Yield a note of the chosen sections for each long text, in the form of a decision."""
    for case in asked_cases(step, tasks, earlier):
        chosen, rankings, text = {}, [], text_of(case.task)
        for name, wording, places in _choices(case):
            if "error" not in (reply := replies[case.task["id"], name]):
                scores = {place: reply["logprobs"][text[slice(*place)]] for place in places}
                chosen[name] = _best(scores, case.method[SECTIONS])
                listed = [[*place, score] for place, score in scores.items()]
                rankings.append({"wording": wording, "key": reply.get("key"), "scores": listed})
        if chosen:
            about: Record = {"id": case.task["id"], "item": case.item, "step": step["name"]}
            about |= {"outcome": "noted", "facts": {SECTIONS: chosen}, "compute": 0}
            yield about | {"rankings": rankings}
