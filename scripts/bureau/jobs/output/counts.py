"""How many rows have each label, corrected for the errors that a random sample shows."""

from math import hypot

from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.decide import Outcome
from bureau.jobs.certification.guarantee import lower_bound
from bureau.jobs.labels.store import Store
from bureau.jobs.labels.warnings import some
from bureau.jobs.learning.results import Results

Pairs = list[tuple[Gold | None, Gold | None]]  # An answer, and the row's label if it got one.
COLUMNS = ("label", "answered", "estimate", "ci_low", "ci_high", "precision", "recall")
_MOST_SHOWN = 8
_TAIL = 0.025
_LEAST_LABELLED, _LEAST_EXPECTED = 3, 8
_LEAST_SHARE = 0.25  # Of the rows that a label should have, going by the labelled ones.


def _sample(
    results: Results, store: Store, outcome: Outcome, left_out: Pairs
) -> tuple[Pairs, dict[str, Gold | None]]:
    """Return random rows that were not trained on, and the answers of those that they stand for."""
    plan, assessment, is_right = results.plan, outcome.assessment, results.job.answer_type.is_right
    if assessment and assessment.audit.kind == "sequential":
        frozen, draws = assessment.audit.rows, dict(assessment.draws)
        pairs = [(frozen[identifier].answer, label) for identifier, label in draws.items()]
        return pairs, {i: each.answer for i, each in frozen.items() if i not in draws}
    # Corrections take the uncertain rows away, so that the rest are no longer like the sample.
    if store.settled.labels.keys() & results.first_rows.keys() or not plan["is_whole"]:
        return [], {}
    is_unproven = results.job.gold and not outcome.certificate
    if not plan["is_random"] or (
        is_unproven and results.is_unlike_gold(results.with_role("", "added"))
    ):
        return [], {}
    given, ids = results.given(store), [row["id"] or "" for row in results.rows]
    pairs = [
        (results.prediction(ids[n]).answer, given.get(n)) for n in results.with_role("certifies")
    ]
    pairs = [(a, a if gold and is_right(a, gold) else gold) for a, gold in pairs or left_out]
    return pairs, {ids[n]: results.prediction(ids[n]).answer for n in results.with_role("")}


def _scaled(marks: list[bool | None], rows: int, guess: float) -> tuple[float, ...]:
    """Return how many of `rows` have a label, going by a sample, and how far off that may be."""
    have, blank, total = marks.count(True), marks.count(None), len(marks)
    share = have / (total - blank) if total > blank else guess
    low, high = lower_bound(have, total, _TAIL), 1 - lower_bound(total - have - blank, total, _TAIL)
    return rows * share, rows * (share - low), rows * (high - share)


def count_labels(results: Results, store: Store, outcome: Outcome, left_out: Pairs) -> list[Record]:
    """`left_out` are random training rows, each predicted without its label, if there are such."""
    if not (kind := results.job.answer_type).has_options:
        return []
    pairs, answers = _sample(results, store, outcome, left_out)
    rest = [each for each in outcome.verdicts if each["status"] != "given" and each["id"]]
    reached = [answers[each["id"]] for each in rest if each["id"] in answers]
    given = kind.label_counts(x["answer"] for x in outcome.verdicts if x["status"] == "given")
    unknown = kind.label_counts(each["answer"] for each in rest if each["id"] not in answers)
    sampled, answered = kind.label_counts(reached), kind.label_counts(x["answer"] for x in rest)
    held = [(kind.labels_in(a), None if g is None else kind.labels_in(g)) for a, g in pairs]
    accuracy = sum(answer == gold for answer, gold in pairs) / max(1, len(pairs))
    counts = []
    for label in dict.fromkeys([*results.plan["shared"]["options"], *given]):
        count = dict.fromkeys(COLUMNS) | {
            "label": label,
            "answered": given[label] + answered[label],
        }
        if pairs or not rest:
            marks = [(label in a, None if g is None else label in g) for a, g in held]
            found = _scaled([g for a, g in marks if a], sampled[label], accuracy)
            missed = _scaled([g for a, g in marks if not a], len(reached) - sampled[label], 0)
            known = given[label] + found[0] + missed[0]
            below, above = map(hypot, found[1:], missed[1:])
            # Nothing shows what the rows outside the sample's reach hold.
            count["estimate"], count["ci_low"] = round(known + unknown[label]), int(known - below)
            count["ci_high"] = int(known + above + len(rest) - len(reached) + 0.999)
            if any(a for a, _ in marks) and found[0] + missed[0]:
                count["precision"] = round(found[0] / max(1, sampled[label]), 3)
                count["recall"] = round(found[0] / (found[0] + missed[0]), 3)
        counts.append(count)
    return sorted(counts, key=lambda count: -count["answered"])


def count_lines(counts: list[Record]) -> list[str]:
    """Return the summary's lines. The report has a table in place of those indented twice."""
    lines = []
    if counts and counts[0]["estimate"] is not None:
        shown = f"the {_MOST_SHOWN} commonest labels" if len(counts) > _MOST_SHOWN else "each label"
        lines.append(f"Rows with {shown}, corrected for errors; results/counts.csv has all:")
        for count in counts[:_MOST_SHOWN]:
            line = "    {label}: {estimate:,} (95% interval {ci_low:,} to {ci_high:,})"
            if count["recall"] is not None:
                line += ", precision {precision:.0%}, recall {recall:.0%}"
            lines.append(line.format(**count))
    if unseen := [
        repr(c["label"]) for c in counts if not c["answered"] and (c["ci_high"] or 0) > 0
    ]:
        lines.append(
            f"Warning: no row was given {some(unseen)}. Only --recall promises to find a label."
        )
    return lines


def missed_labels(results: Results, outcome: Outcome) -> list[str]:
    """Warn of labels that are seldom predicted. A promise on all rows can be kept without them."""
    kind = results.job.answer_type
    asked = [x["answer"] for x in outcome.verdicts if x["status"] not in ("given", "pending")]
    given, found = kind.label_counts(results.gold.values()), kind.label_counts(asked)
    missed = [
        f"{label!r} on {found[label]:,} rows, of about {expected:,.0f}"
        for label, count in given.most_common()
        for expected in [count / len(results.gold) * len(asked)]
        if count >= _LEAST_LABELLED and expected >= _LEAST_EXPECTED
        if found[label] < _LEAST_SHARE * expected
    ]
    warning = (
        f"Warning: some labels are found far less often than your labelled rows suggest: "
        f"{some(missed)}. No promise covers a single label; give more such rows with --examples."
    )
    return [warning] if missed and kind.has_options else []
