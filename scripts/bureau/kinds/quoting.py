"""Extraction that cannot invent: the model can only write a span of the text, or N/A.

For a typed field, code finds the candidates. For text, any run of words may be quoted.
"""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from string import ascii_uppercase

from bureau.engine.grammar import literal
from bureau.files.records import Record
from bureau.kinds.base import Attempt, Case, Question
from bureau.kinds.label_words import spoken
from bureau.kinds.sections import sections
from bureau.kinds.weighing import probabilities
from bureau.values.conventions import read_span
from bureau.values.cues import cue_logits
from bureau.values.spans import ANY, Span, spans_in

VARIABLES = ("text", "question", "field", "type", "description", "examples")
ABSENT = "N/A"
NUMERIC = ("money", "number")
# A model may put a currency before an amount: as GBNF, and the characters that this allows.
_CURRENCY = '([A-Z]{0,3} [$€£]? " "?)'
_SYMBOLS = f"{ascii_uppercase}$€£ "
_CUE_CHARACTERS = 40
_BETWEEN_WORDS = r"(?!(?<=[^\W\d])[^\W\d]|(?<=\d)\d)"  # Not inside a run of letters or of digits.


@dataclass(frozen=True)
class Part:
    """One field in one section."""

    field: str
    start: int
    end: int
    # The places that each way of writing a candidate stands for. Empty for a text field.
    candidates: dict[str, list[Span]]


def _candidates(text: str, kind: str, spans: list[Span]) -> dict[str, list[Span]]:
    found: dict[str, list[Span]] = {}
    for span in spans:
        written = " ".join(text[span.start : span.end].replace("\u2212", "-").split())
        found.setdefault(written, []).append(span)
    # Models like to tidy a value as they copy it.
    tidied = [(value, span) for span in spans for value in span.readings.values()]
    for value, span in tidied:
        found.setdefault(value, [span])
    if kind == "money":
        return {re.sub("^(-?)[^0-9]*", r"\1", key): each for key, each in found.items()}
    return found


def _by_cues(case: Case) -> dict[str, Record]:
    """The readings of the fields whose names point to a candidate surely enough to ask no model."""
    task, readings = case.task, {}
    for field, kind in task["fields"].items() if "cues" in case.method else ():
        if kind == "text" or not (spans := spans_in(task["text"], kind)):
            continue
        logits, absent = cue_logits(task["text"], spans, field, kind)
        ranked = sorted(zip(logits, spans, strict=True), key=lambda each: -each[0])
        # A value that stands twice is one candidate, at its better place.
        by_value = {tuple(span.readings.values()): logit for logit, span in reversed(ranked)}
        confidence = round(max(probabilities([*by_value.values(), absent])[:-1]), 6)
        if confidence >= case.method["cues"]:
            readings[field] = reading_of(task, field, ranked[0][1], confidence) | {"by": "cues"}
    return readings


def _parts(task: Record, settled: Collection[str]) -> Iterator[tuple[str, Part]]:
    text = task["text"]
    for field, kind in task["fields"].items():
        if field in settled:
            continue
        spans = [] if kind == "text" else spans_in(text, kind)
        for start, end in sections(text):
            inside = [span for span in spans if start <= span.start and span.end <= end]
            if inside or (kind == "text" and re.search(r"\w", text[start:end])):
                part = Part(field, start, end, _candidates(text, kind, inside))
                yield f"{field} from {start}", part


def _grammar(kind: str, part: Part) -> str:
    value = f"({' | '.join(map(literal, part.candidates))})" if part.candidates else "span"
    currency = _CURRENCY if kind == "money" else ""
    return rf'root ::= ({currency} {value} | {literal(ABSENT)})? "\"" [,}}]'


def questions(case: Case) -> dict[str, Question]:
    task, asked = case.task, {}
    descriptions = task.get("descriptions", {})

    def about(field: str) -> Record:
        kind = task["fields"][field]
        return {"field": spoken(field), "type": kind, "description": descriptions.get(field, "")}

    examples = [
        {
            "text": example["text"],
            "answers": [
                about(field) | {"value": value or ABSENT}
                for field, value in example["gold"].items()
            ],
        }
        for example in task.get("examples", [])
    ]
    for name, part in _parts(task, _by_cues(case)):
        text = task["text"][part.start : part.end]
        variables = {"text": text, "question": task["question"], "examples": examples}
        asked[name] = Question(
            variables | about(part.field),
            grammar=_grammar(task["fields"][part.field], part),
            source="" if part.candidates else text,
            weighed=True,
        )
    return asked


def _places(task: Record, part: Part, written: str) -> list[Span]:
    if part.candidates:
        is_money = task["fields"][part.field] == "money"
        return part.candidates.get(written.lstrip(_SYMBOLS) if is_money else written, [])
    text, words = task["text"], r"\s+".join(map(re.escape, written.split()))
    # A server may ignore the grammar, so its rules are checked: "No" is no quote from "November".
    if not re.match(r"\s*\w", written) or written[-1].isspace():
        return []
    whole = re.compile(f"{_BETWEEN_WORDS}{words}{_BETWEEN_WORDS}")
    found = whole.finditer(text[part.start : part.end])
    return [Span(part.start + m.start(), part.start + m.end(), {ANY: m[0]}) for m in found]


def reading_of(task: Record, field: str, span: Span | None, confidence: float) -> Record:
    if span is None:
        return {"value": None, "confidence": confidence, "doubt": ""}
    value, is_guess = read_span(span, task.get("conventions", []))
    doubt = f"'{field}' can be read in two ways; --locale settles it" if is_guess else ""
    place = {"quote": task["text"][span.start : span.end], "start": span.start, "end": span.end}
    return {"value": value, "confidence": confidence, "doubt": doubt, **place}


def _reading(task: Record, part: Part, reply: Record) -> Record:
    cues = spoken(part.field).casefold().split()

    def follows_its_name(span: Span) -> int:
        before = task["text"][max(0, span.start - _CUE_CHARACTERS) : span.start].casefold()
        return sum(cue in before for cue in cues)

    places = [] if reply["text"] == ABSENT else _places(task, part, reply["text"])
    span = max(places, key=follows_its_name, default=None)
    reading = reading_of(task, part.field, span, round(math.exp(reply["written_logprob"]), 6))
    if reply["finish"] == "length":
        return reading | {"doubt": f"the value of '{part.field}' was cut short"}
    if span is None and reply["text"] not in ("", ABSENT):  # A server may ignore the grammar.
        return reading | {
            "confidence": 0.0,
            "doubt": f"the '{part.field}' given is not in the text",
        }
    return reading


def _joined(readings: list[Record]) -> Record:
    """The surest value of any section. A section with another value lowers its confidence."""
    # A section whose reply could not be read may hold the true value.
    unread = [{"doubt": r["doubt"]} for r in readings if r["value"] is None and r["doubt"]]
    doubt = unread[0] if unread else {}
    if not (present := [each for each in readings if each["value"] is not None]):
        nothing = {"value": None, "confidence": 1.0, "doubt": ""}
        return min([*readings, nothing], key=lambda each: each["confidence"]) | doubt
    best = max(present, key=lambda each: each["confidence"])
    rival = max((r["confidence"] for r in present if r["value"] != best["value"]), default=0)
    return best | {"confidence": round(best["confidence"] * (1 - rival), 6)} | doubt


def read(case: Case, replies: dict[str, Record]) -> Attempt:
    task, settled = case.task, _by_cues(case)
    readings: dict[str, list[Record]] = {field: [] for field in task["fields"]}
    for name, part in _parts(task, settled):
        readings[part.field].append(_reading(task, part, replies[name]))
    fields = {field: _joined(its) for field, its in readings.items()} | settled
    return attempt_from(task, fields, min(each["confidence"] for each in fields.values()))


def attempt_from(task: Record, fields: dict[str, Record], confidence: float) -> Attempt:
    answer = {
        field: float(value) if value and task["fields"][field] in NUMERIC else value
        for field, each in fields.items()
        for value in [each["value"]]
    }
    doubt = next((each["doubt"] for each in fields.values() if each["doubt"]), "")
    return Attempt(answer, confidence, {"fields": fields, "confidence": confidence}, doubt=doubt)
