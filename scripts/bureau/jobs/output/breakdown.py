"""The `--by` option: label counts grouped by a column's values, or by month for dates."""

import re
from collections import Counter, defaultdict
from datetime import date

from bureau.cascade.values.conventions import read_span, settle
from bureau.cascade.values.readings import Span
from bureau.cascade.values.spans import spans_in
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.files.sheets.sheet import Sheet, as_text, folded
from bureau.jobs.certification.decide import Verdict
from bureau.jobs.spec import Job

MOST_GROUPS = 200
_EMPTY, _NO_DATE = "(empty)", "(no date)"
_DATE_SHARE = 0.8  # A column holds dates if this share of its non-empty cells are dates.
_MOST_DATE_CHARACTERS = 50
_NUMBER = re.compile(r"\d+|(?!\d\d\.\d\d\.\d\d$)\d{1,3}\.\d+\.\d{1,3}")
_WEEKDAY, _TIME = re.compile(r"([^\W\d]+\.?,? )?"), re.compile(r"([T ,]+\d{1,2}:\d\d.*)?")


def _as_date(text: str) -> Span | None:
    """Return the date in a cell, or None. Plain digits and versions like 2.1.10 are not dates."""
    if len(text) > _MOST_DATE_CHARACTERS or _NUMBER.fullmatch(text):
        return None
    found = spans_in(text, "date")
    if len(found) != 1 or not _WEEKDAY.fullmatch(text[: found[0].start]):
        return None
    return found[0] if _TIME.fullmatch(text[found[0].end :]) else None


def _months(sheet: Sheet, cells: list[object]) -> list[str] | None:
    """Return each row's month, if the cells are dates."""
    texts = [x.isoformat()[:10] if isinstance(x, date) else as_text(x).strip() for x in cells]
    spans = {text: span for text in {*texts} if (span := _as_date(text))}
    if sum(x in spans for x in texts) < max(1, _DATE_SHARE * sum(map(bool, texts))):
        return None
    conventions, months = settle([each] for each in spans.values()), {"": _EMPTY}
    for text, span in spans.items():
        if len({x[:7] for x in span.readings.values()}) > 1 and span.readings.keys().isdisjoint(
            conventions
        ):
            raise BureauError(
                f"{sheet.place(texts.index(text))}: {text!r} can be read in two ways, and no other "
                "date shows which is meant; write the dates as 2026-03-14"
            )
        months[text] = read_span(span, conventions)[0][:7]
    return [months.get(each, _NO_DATE) for each in texts]


def groups_of(sheet: Sheet, column: str) -> list[str]:
    """Return each row's group. Values that differ only in case or spacing share a group."""
    if not (groups := _months(sheet, cells := sheet.column(column))):
        texts = [" ".join(as_text(each).split()) or _EMPTY for each in cells]
        spelt = {folded(text): text for text, _ in reversed(Counter(texts).most_common())}
        groups = [spelt[folded(each)] for each in texts]
    if (count := len({*groups})) > MOST_GROUPS:
        cause = f"has {count:,} different values, and the limit is {MOST_GROUPS}"
        raise BureauError(f"{sheet.source}: --by {column!r} {cause}")
    return groups


def _order(group: str) -> tuple[bool, float, str]:
    number = (
        float(group) if group.removeprefix("-").replace(".", "", 1).isdecimal() else float("inf")
    )
    return group in (_EMPTY, _NO_DATE), number, folded(group)


def breakdown(job: Job, sheet: Sheet, verdicts: list[Verdict]) -> list[Record]:
    """Return each group's counts. They are exact where a person labelled all of its rows."""
    members = defaultdict(list)
    for group, verdict in zip(groups_of(sheet, job.by), verdicts, strict=False):
        if verdict["id"]:
            members[group].append(verdict)
    return [
        {
            "group": group,
            "rows": len(members[group]),
            "is_exact": all(each["status"] == "given" for each in members[group]),
            "counts": dict(job.answer_type.label_counts(x["answer"] for x in members[group])),
        }
        for group in sorted(members, key=_order)
    ]
