"""Extraction by quotation: the model can only write a span of the text, or N/A.

For a typed field, code finds the candidates. For a text field, any run of words may be quoted.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from bureau.cascade.forms import e_invoice
from bureau.cascade.forms.readings import IN_DOUBT, doubted, reading_at
from bureau.cascade.forms.readings import quotes_of as quotes_of
from bureau.cascade.kinds.base import Attempt, Case, Question, Subject
from bureau.cascade.kinds.candidates import (
    NUMERIC,
    Candidates,
    candidates_of,
    measured_share,
    spans_of,
)
from bureau.cascade.kinds.label_words import spoken
from bureau.cascade.kinds.rivals import rival_of
from bureau.cascade.kinds.sections import Places, excerpt, readings
from bureau.cascade.types import CAVEAT, Task
from bureau.cascade.values import lists, names
from bureau.cascade.values.conventions import read_span, upheld
from bureau.cascade.values.cues import cue_logits, is_named
from bureau.cascade.values.readings import ANY, Span
from bureau.cascade.values.words import BETWEEN_WORDS, with_word_breaks
from bureau.files.records import Record
from bureau.models.grammar import literal
from bureau.models.request import Reply

VARIABLES = ("text", "question", "field", "type", "description", "is_list", "columns", "examples")
ABSENT = "N/A"
# A model may write a currency before an amount. These are its grammar and its characters.
_CURRENCY = '([A-Z]{0,3} [$€£]? " "?)'
_SYMBOLS = f"{ascii_uppercase}$€£ "
_STRONG_CUE = 0.9
_LIST_LENGTH = 4  # A list may be this many times as long as one value.
# If a value may have been missed, this scales the confidence below the default threshold.
UNSEEN = 0.45
_NO_QUOTE = "\\"  # A quotation cannot contain this character, so it acts as a barrier.


@dataclass(frozen=True)
class Part:
    """One field in one request."""

    field: str
    places: Places
    # For each spelling of a candidate, its positions, the likeliest first. If this is empty, any
    # run of words may be quoted.
    spellings: dict[str, list[Span]]


def _spellings(text: str, kind: str, spans: list[Span]) -> dict[str, list[Span]]:
    found: dict[str, list[Span]] = {}
    for span in spans:
        written = " ".join(text[span.start : span.end].replace("\u2212", "-").split())
        ways = [written]
        # Models copy the digits, and leave out the sign or the scale beside them.
        if kind in NUMERIC and (digits := re.search(r"[.,]?[0-9](?:[0-9.,' ]*[0-9])?", written)):
            ways += [digits[0], written[digits.start() :]]
        for way in dict.fromkeys(ways):
            found.setdefault(way.lstrip(_SYMBOLS) if kind == "money" else way, []).append(span)
    # Models also tend to normalise a value, so its normal form is allowed too.
    for span in spans:
        for value in span.readings.values():
            found.setdefault(value, [span])
    return dict(sorted(found.items()))


def _without_model(case: Case, field: str, found: Candidates) -> Record | None:
    """Return a field's reading from the XML or the rules, or None if a model must be asked."""
    task = case.task
    if task.get("xml") and (paths := task.get("xml_paths", {}).get(field)):
        kind = task["fields"][field]
        declared = e_invoice.declared(task, field, {"type": kind, "xml": paths})
        return e_invoice.on_page(task, field, kind, declared, kind != "currency")
    if "cues" not in case.method or field in case.task.get("lists", []):
        return None
    first = found.spans[0] if found.spans else None
    if found.rule and first and found.shares[first] >= case.method["cues"]:
        return reading_of(case.task, field, first, measured_share(found.rule)) | {"by": found.rule}
    if first and case.method["cues"] == 0:
        reading = reading_of(case.task, field, first, found.shares[first]) | {"by": "its name"}
        return doubted(reading, field, "was chosen by its name alone, and no model was asked")
    return None


def _is_inside(span: Span, places: Places) -> bool:
    return any(start <= span.start and span.end <= end for start, end in places)


def _parts(case: Case, field: str, found: Candidates) -> Iterator[tuple[str, Part]]:
    """Yield the name and the part of each request about a field.

    The model is asked even if there is no candidate, because code may have missed the value.
    """
    text = case.task["text"]
    for places in readings(case, field, text):
        inside = [span for span in found.spans if _is_inside(span, places)]
        if inside or (not found.spans and re.search(r"\w", excerpt(text, places))):
            spellings = _spellings(text, case.task["fields"][field], inside)
            yield f"{field} from {places[0][0]}", Part(field, places, spellings)


def subjects(case: Case) -> dict[str, Subject]:
    descriptions = case.task.get("descriptions", {})
    return {
        field: Subject(
            f"{spoken(field)} {descriptions.get(field, '')}".strip(),
            [(span.start, span.end) for span in found.spans],
        )
        for field in case.task["fields"]
        if not _without_model(case, field, found := candidates_of(case.task, field))
    }


def _grammar(kind: str, part: Part, is_list: bool) -> str:
    value = f"({' | '.join(map(literal, part.spellings))})" if part.spellings else "span"
    currency = _CURRENCY if kind == "money" else ""
    value = f"{currency} {value}"
    value += f" ({literal(f'{lists.SEPARATOR} ')} {value})*" * is_list
    return rf'root ::= ({value} | {literal(ABSENT)})? "\"" [,}}]'


def questions(case: Case) -> dict[str, Question]:
    task, asked = case.task, {}
    descriptions = task.get("descriptions", {})

    def about(field: str) -> Record:
        return {
            "field": spoken(field),
            "type": task["fields"][field],
            "description": descriptions.get(field, ""),
            "is_list": field in task.get("lists", []),
            "columns": [],
        }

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
    for field, kind in task["fields"].items():
        if _without_model(case, field, found := candidates_of(task, field)):
            continue
        for name, part in _parts(case, field, found):
            text = excerpt(task["text"], part.places)
            quotable = excerpt(task["text"], part.places, _NO_QUOTE)
            if is_list := field in task.get("lists", []):
                quotable = quotable.replace(lists.SEPARATOR, _NO_QUOTE)
            variables = {"text": text, "question": task["question"], "examples": examples}
            asked[name] = Question(
                variables | about(field),
                grammar=_grammar(kind, part, is_list),
                source="" if part.spellings else with_word_breaks(quotable),
                weighed=True,
                length=_LIST_LENGTH if is_list else 1,
            )
    return asked


def _quoted_places(task: Task, part: Part, written: str) -> list[Span]:
    """Return the positions of a quotation, with the one nearest to the field's name first."""
    text, words = task["text"], r"\s+".join(map(re.escape, written.split()))
    # A server may ignore the grammar, so word boundaries are checked: "No" is not in "November".
    if not re.match(r"\s*\w", written) or written[-1].isspace():
        return []
    whole = re.compile(f"{BETWEEN_WORDS}{words}{BETWEEN_WORDS}")
    spans = [
        Span(start + found.start(), start + found.end(), {ANY: found[0]})
        for start, end in part.places
        for found in whole.finditer(text[start:end])
    ]
    if len(spans) < 2:
        return spans
    logits = dict(zip(spans, cue_logits(text, spans, part.field, "text")[0], strict=True))
    return sorted(spans, key=lambda span: -logits[span])


def reading_of(task: Task, field: str, span: Span | None, confidence: float) -> Record:
    reading = {"value": None, "confidence": confidence, "doubt": ""}
    if span is None:
        return reading
    conventions = task.get("conventions", [])
    if len(span.readings) > 1:
        conventions = upheld(conventions, spans_of(task, task["fields"][field], field))
    value, doubt = read_span(span, conventions)
    return doubted(reading_at(task, field, value, span.start, span.end, confidence), field, doubt)


def _chosen(places: Sequence[Span], found: Candidates, is_list: bool) -> Span:
    """Return the span that a reply refers to, with a doubt if the rules prefer another."""
    span = places[0]
    if span.doubt:
        return span
    if any(each.readings != span.readings for each in places) and found.shares[span] < _STRONG_CUE:
        return replace(span, doubt="occurs twice, with another sign or scale")
    if not is_list and found.shares[found.spans[0]] >= _STRONG_CUE > found.shares[span]:
        return replace(span, doubt="differs from the value that the text's labels suggest")
    return span


def _reading(task: Task, part: Part, found: Candidates, reply: Reply) -> Record:
    field, written, kind = part.field, reply["text"], task["fields"][part.field]
    confidence = round(math.exp(reply["written_logprob"]), 6)
    reading = reading_of(task, field, None, confidence)
    if written in ("", ABSENT):
        doubt = ""
    elif kind == "text" and (places := _quoted_places(task, part, written)):
        reading, doubt = reading_of(task, field, places[0], confidence), ""
    elif places := part.spellings.get(written.lstrip(_SYMBOLS) if kind == "money" else written, []):
        span = _chosen(places, found, field in task.get("lists", []))
        reading, doubt = reading_of(task, field, span, confidence), ""
    else:
        is_unread = kind != "text" and not part.spellings
        doubt = f"is written in a form that cannot be read as {kind}" if is_unread else ""
        reading, doubt = (
            reading | {"confidence": 0.0},
            doubt or "was answered with words that are not in the text",
        )
    return doubted(reading, field, "was cut short" if reply["finish"] == "length" else doubt)


def _joined(field: str, readings: list[Record]) -> Record:
    """Return the most confident reading of any section, discounted if another section differs."""
    if not readings:
        nothing = {"value": None, "confidence": 0.0, "doubt": ""}
        return doubted(nothing, field, "was not looked for, as the text has no words")
    # A section whose reply could not be read may hold the true value.
    unread = [{"doubt": r["doubt"]} for r in readings if r["value"] is None and r["doubt"]]
    doubt = unread[0] if unread else {}
    if not (present := [each for each in readings if each["value"] is not None]):
        return min(readings, key=lambda each: each["confidence"]) | doubt
    best = max(present, key=lambda each: each["confidence"])
    rival = max((r["confidence"] for r in present if r["value"] != best["value"]), default=0)
    return best | {"confidence": round(best["confidence"] * (1 - rival), 6)} | doubt


def _checked_total(task: Task, field: str, found: Candidates, reading: Record) -> Record:
    """If the model and the sums disagree, return the more confident total with a doubt."""
    likeliest = found.shares[found.spans[0]]
    chosen = next(span for span in found.spans if span.start == reading["start"])
    if found.shares[chosen] == likeliest:
        return reading
    if likeliest > reading["confidence"]:
        reading = reading_of(task, field, found.spans[0], likeliest)
    return doubted(reading, field, "is unsure, as the bill's sums and the model disagree")


def _by_model(case: Case, field: str, found: Candidates, replies: dict[str, Reply]) -> Record:
    task, parts = case.task, _parts(case, field, found)
    reading = _joined(field, [_reading(task, part, found, replies[name]) for name, part in parts])
    first = found.spans[0] if found.spans else None
    if reading["value"] is None and first and is_named(task["text"], first, field):
        reading = reading_of(task, field, first, 1 - reading["confidence"])
        return doubted(reading, field, "appears beside a value, but the model found none")
    if found.is_total and first and reading["value"] is not None:
        reading = _checked_total(task, field, found, reading)
    if field not in case.sections:
        return reading
    if reading["value"] is None:
        return reading | {"confidence": round(UNSEEN * reading["confidence"], 6)}
    has_rival = any(
        reading["value"] not in span.readings.values() and is_named(task["text"], span, field)
        for span in found.spans
        if not _is_inside(span, readings(case, field, task["text"])[0])
    )
    cause = "has another value in a section that was not read" if has_rival else ""
    return doubted(reading, field, cause)


def list_of(items: list[Record], confidence: float) -> Record:
    """Combine the readings of a list's values, dropping duplicates and keeping the first doubt."""
    doubt = next((each["doubt"] for each in items if each["doubt"]), "")
    first: dict[object, Record] = {}
    for each in filter(lambda each: each["value"] is not None, items):
        first.setdefault(" ".join(each["value"].casefold().split()), each)
    values = sorted(first.values(), key=lambda each: each["start"])
    return {
        "value": lists.joined(" ".join(each["value"].split()) for each in values),
        "confidence": round(min(confidence, IN_DOUBT) if doubt else confidence, 6),
        "doubt": doubt,
        "items": values,
    }


def _listed(task: Task, part: Part, found: Candidates, reply: Reply) -> list[Record]:
    """Return the readings of the values in a reply, fixing two habits of small models.

    They copy the words after a name, as in "Ana Lima, a nurse", and they list a party again under
    its short name, such as "Buyer". Both are removed, and the list is marked as uncertain.
    """
    said = kept = lists.parted(reply["text"]) or [""]
    if task["fields"][part.field] == "text":
        kept = [each for each in said if not names.is_short_name(each, task["text"])] or said
        kept = list(map(names.without_aside, kept))
    cause = "had words besides the names, which were removed" if kept != said else ""
    items = (_reading(task, part, found, reply | {"text": each}) for each in kept)
    return [doubted(each, part.field, cause) for each in items]


def _list_by_model(case: Case, field: str, found: Candidates, replies: dict[str, Reply]) -> Record:
    items, confidence = [], UNSEEN if field in case.sections else 1.0
    for name, part in _parts(case, field, found):
        reply = replies[name]
        confidence *= math.exp(reply["written_logprob"])
        items += _listed(case.task, part, found, reply)
    return list_of(items or [_joined(field, [])], confidence)


def read(case: Case, replies: dict[str, Reply]) -> Attempt:
    task, fields, caveats = case.task, {}, []
    for field in task["fields"]:
        found = candidates_of(task, field)
        by_model = _list_by_model if field in task.get("lists", []) else _by_model
        fields[field] = _without_model(case, field, found) or by_model(case, field, found, replies)
        if rival := rival_of(task, field, found, fields[field]):
            caveats.append(f"'{field}' could also be {rival[:60]!r}, which nothing rules out")
    attempt = attempt_from(task, fields, min(each["confidence"] for each in fields.values()))
    if caveats:
        attempt.facts[CAVEAT] = "; ".join(caveats)
    return attempt


def attempt_from(task: Task, fields: dict[str, Record], confidence: float) -> Attempt:
    if task.get("unsure"):
        cause = "was not found, and OCR is unsure of some words"
        fields = {n: x if x["value"] else doubted(x, n, cause) for n, x in fields.items()}
    answer = {
        field: float(value) if value and is_number and "items" not in each else value
        for field, each in fields.items()
        for value, is_number in [(each["value"], task["fields"][field] in NUMERIC)]
    }
    doubt = "; ".join(filter(None, [task.get("doubt"), *(x["doubt"] for x in fields.values())]))
    return Attempt(answer, confidence, {"fields": fields, "confidence": confidence}, doubt=doubt)
