"""How many rows have each label, corrected for the errors that a random sample shows."""

from math import hypot

from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.audit import Audit
from bureau.jobs.guarantee import lower_bound
from bureau.jobs.ledger import Ledger
from bureau.jobs.results import Results

Pairs = list[tuple[Gold | None, Gold | None]]  # An answer, and the row's label if it got one.
COLUMNS = ("label", "answered", "estimate", "ci_low", "ci_high", "precision", "recall")
_MOST_SHOWN = 8
_TAIL = 0.025


def _sample(results: Results, ledger: Ledger, left_out: Pairs) -> tuple[Pairs, set[str]]:
    """Random rows that the job was not fitted on, and the tasks that they stand for."""
    tuning, answers, is_right = results.tuning, results.answers, results.job.answer_type.is_right
    if ledger.audit and (audit := Audit(results, ledger)).is_current:
        pairs = [(answers[i]["answer"], audit.seen[i]) for i in dict.fromkeys(audit.drawn)]
        return pairs, {*audit.population} - audit.seen.keys()
    # Corrections take the doubtful rows away, so that the rest are no longer like the sample.
    if tuning["in_rounds"] or tuning["corrected"] or ledger.labels or not tuning["is_whole"]:
        return [], set()
    rows = [(n, row["id"]) for n, row in enumerate(results.rows) if row["role"] == "certifies"]
    pairs = [(answers[i]["answer"], results.given.get(n)) for n, i in rows] or left_out
    pairs = [(a, a if gold and is_right(a, gold) else gold) for a, gold in pairs]
    return pairs, {row["id"] for row in results.rows if row["id"] and not row["role"]}


def _scaled(marks: list[bool | None], rows: int, guess: float) -> tuple[float, ...]:
    """How many of `rows` have a label, going by a sample of them, and how far off that may be."""
    have, blank, total = marks.count(True), marks.count(None), len(marks)
    share = have / (total - blank) if total > blank else guess
    low, high = lower_bound(have, total, _TAIL), 1 - lower_bound(total - have - blank, total, _TAIL)
    return rows * share, rows * (share - low), rows * (high - share)


def count_labels(
    results: Results, ledger: Ledger, verdicts: list[Record], left_out: Pairs
) -> list[Record]:
    """`left_out` are random fitting rows, each answered without its label, if there are such."""
    if not results.job.answer_type.has_options:
        return []
    pairs, covered = _sample(results, ledger, left_out)
    labels_in = results.job.answer_type.labels_in
    rest = [each for each in verdicts if each["status"] != "given" and each["id"]]
    reached = [each for each in rest if each["id"] in covered]
    given, sampled, unknown = (
        results.job.answer_type.label_counts(verdict["answer"] for verdict in its)
        for its in (
            [each for each in verdicts if each["status"] == "given"],
            reached,
            [each for each in rest if each["id"] not in covered],
        )
    )
    held = [
        (labels_in(answer), None if gold is None else labels_in(gold)) for answer, gold in pairs
    ]
    accuracy = sum(answer == gold for answer, gold in pairs) / max(1, len(pairs))
    counts = []
    for label in dict.fromkeys([*results.tuning["shared"]["options"], *given]):
        count = dict.fromkeys(COLUMNS) | {"label": label}
        count["answered"] = given[label] + sampled[label] + unknown[label]
        if pairs or not rest:
            marks = [(label in a, None if g is None else label in g) for a, g in held]
            found = _scaled([g for a, g in marks if a], sampled[label], accuracy)
            missed = _scaled([g for a, g in marks if not a], len(reached) - sampled[label], 0)
            known, below, above = (
                given[label] + found[0] + missed[0],
                *map(hypot, found[1:], missed[1:]),
            )
            # Nothing shows what the rows outside the sample's reach hold.
            count["estimate"], count["ci_low"] = round(known + unknown[label]), int(known - below)
            count["ci_high"] = int(known + above + len(rest) - len(reached) + 0.999)
            if any(a for a, _ in marks) and found[0] + missed[0]:
                count["precision"] = round(found[0] / max(1, sampled[label]), 3)
                count["recall"] = round(found[0] / (found[0] + missed[0]), 3)
        counts.append(count)
    return sorted(counts, key=lambda count: -count["answered"])


def count_lines(counts: list[Record]) -> list[str]:
    """For the summary. The report has a table in place of the lines that are indented twice."""
    lines = []
    if counts and counts[0]["estimate"] is not None:
        shown = f"the {_MOST_SHOWN} commonest labels" if len(counts) > _MOST_SHOWN else "each label"
        lines.append(f"Rows with {shown}, corrected for errors; results/counts.csv has all:")
        for count in counts[:_MOST_SHOWN]:
            line = "    {label}: {estimate:,} (95% interval {ci_low:,} to {ci_high:,})"
            rates = ", precision {precision:.0%}, recall {recall:.0%}"
            lines.append((line + rates * (count["recall"] is not None)).format(**count))
    unseen = [c["label"] for c in counts if not c["answered"] and (c["ci_high"] or 0) > 0]
    if unseen:
        named = ", ".join(map(repr, unseen[:_MOST_SHOWN])) + " and more" * bool(
            unseen[_MOST_SHOWN:]
        )
        lines.append(f"Warning: no row was given {named}. Only --recall promises to find a label.")
    return lines
