"""Estimates of how many rows have each label, corrected for errors using a random sample."""

from dataclasses import dataclass, field
from math import hypot, inf

from bureau.files.errors import counted
from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.decide import Outcome
from bureau.jobs.certification.evidence import Assessment
from bureau.jobs.certification.guarantee import lower_bound
from bureau.jobs.labels.store import Store
from bureau.jobs.labels.warnings import some
from bureau.jobs.learning.results import Results

Pairs = list[tuple[Gold | None, Gold | None]]  # Each is a prediction and the true label, if known.
COLUMNS = ("label", "answered", "estimate", "ci_low", "ci_high", "precision", "recall")
_TAIL = 0.025
_LEAST_LABELLED, _LEAST_EXPECTED = 3, 8
_LEAST_SHARE = 0.25  # Warn if a label is predicted for less than this share of the expected rows.
_LEAST_RANDOM, _RANDOM_A_LABEL = 50, 5  # With fewer random rows, a correction is mostly noise.
# If more than this share of an audit's rows were labelled since, the rest are biased to be easy.
_MOST_TAKEN = 0.2
_MOST_UNREACHED = 0.05


@dataclass(frozen=True)
class _Sample:
    """A random sample with out-of-sample predictions, and the other rows of the file."""

    pairs: Pairs = field(default_factory=list)
    # The predictions of the rows that the sample represents.
    reached: list[Gold | None] = field(default_factory=list)
    # Labels that are known, and need no estimate.
    known: list[Gold | None] = field(default_factory=list)
    unreached: list[Gold | None] = field(default_factory=list)  # The predictions of all other rows.


def _of_unlabelled(outcome: Outcome, pairs: Pairs, answers: dict[str, Gold | None]) -> _Sample:
    rest = [each for each in outcome.verdicts if each["status"] != "given" and each["id"]]
    return _Sample(
        pairs,
        [answers[each["id"]] for each in rest if each["id"] in answers],
        [each["answer"] for each in outcome.verdicts if each["status"] == "given"],
        [each["answer"] for each in rest if each["id"] not in answers],
    )


def _audited(outcome: Outcome, assessment: Assessment) -> _Sample:
    audit, draws = assessment.audit, dict(assessment.draws)
    rows = {i: x.answer for i, x in audit.rows.items() if audit.stage_of[i] <= assessment.stage}
    pairs = [(rows.pop(identifier), label) for identifier, label in draws.items()]
    sample = _of_unlabelled(outcome, pairs, rows)
    is_whole = len(sample.reached) >= (1 - _MOST_TAKEN) * len(rows)
    return sample if is_whole else _of_unlabelled(outcome, [], {})


def _of_gold(results: Results, store: Store, outcome: Outcome) -> _Sample:
    job, plan, nothing = results.job, results.plan, _of_unlabelled(outcome, [], {})
    # Corrections remove the uncertain rows, so the sample no longer represents the rest.
    if store.settled.labels.keys() & results.first_rows.keys() or not plan["is_whole"]:
        return nothing
    is_unproven = job.gold and not outcome.certificate
    if not plan["is_random"] or (
        is_unproven and results.is_unlike_gold(results.with_role("", "added"))
    ):
        return nothing
    given, ids = results.given(store), [row["id"] or "" for row in results.rows]
    pairs = [
        (results.prediction(ids[n]).answer, given.get(n)) for n in results.with_role("certifies")
    ]
    if not pairs and (job.gold or job.sample) and not plan["in_rounds"]:
        left_out = [n for n in results.with_role("fits") if ids[n] in results.left_out]
        pairs = [(results.left_out[ids[n]].answer, results.gold[n]) for n in left_out]
    pairs = [(a, a if g and job.answer_type.is_right(a, g) else g) for a, g in pairs]
    answers = {ids[n]: results.prediction(ids[n]).answer for n in results.with_role("")}
    return _of_unlabelled(outcome, pairs, answers)


def _of_rounds(results: Results, store: Store) -> _Sample | None:
    """Return the random sample from `bureau label`, or None if it is too small or unusable.

    The sample represents all other rows, whether or not they are labelled.
    """
    drawn = results.random_sample(store) if results.plan["in_rounds"] else []
    least = max(_LEAST_RANDOM, _RANDOM_A_LABEL * len(results.plan["shared"]["options"]))
    if len(drawn) < least or not results.left_out or not results.plan["is_whole"]:
        return None

    def answer(identifier: str) -> Gold | None:
        return (results.left_out.get(identifier) or results.prediction(identifier)).answer

    labels = {results.rows[number]["id"]: gold for number, gold in results.given(store).items()}
    others = [*results.random_order[len(drawn) :], *(i for i in drawn if i not in labels)]
    pairs = [(answer(each), labels.get(each)) for each in drawn]
    return _Sample(pairs, list(map(answer, others)), [labels[i] for i in drawn if i in labels])


def _scaled(marks: list[bool | None], rows: int, guess: float) -> tuple[float, ...]:
    """Estimate from a sample how many of `rows` have a label.

    Return the estimate and its distances to the lower and upper confidence limits.
    """
    have, blank, total = marks.count(True), marks.count(None), len(marks)
    share = have / (total - blank) if total > blank else guess
    low, high = lower_bound(have, total, _TAIL), 1 - lower_bound(total - have - blank, total, _TAIL)
    return rows * share, rows * (share - low), rows * (high - share)


def _counts(results: Results, outcome: Outcome, sample: _Sample) -> list[Record]:
    kind, pairs = results.job.answer_type, sample.pairs
    rest = [x["answer"] for x in outcome.verdicts if x["status"] != "given" and x["id"]]
    given = kind.label_counts(x["answer"] for x in outcome.verdicts if x["status"] == "given")
    tallies = (rest, sample.reached, sample.known, sample.unreached)
    answered, sampled, known, unknown = map(kind.label_counts, tallies)
    held = [(kind.labels_in(a), None if g is None else kind.labels_in(g)) for a, g in pairs]
    accuracy = sum(answer == gold for answer, gold in pairs) / max(1, len(pairs))
    counts = []
    for label in dict.fromkeys([*results.plan["shared"]["options"], *given]):
        count: Record = dict.fromkeys(COLUMNS)
        count |= {"label": label, "answered": given[label] + answered[label]}
        if pairs or not rest:
            marks = [(label in a, None if g is None else label in g) for a, g in held]
            found = _scaled([g for a, g in marks if a], sampled[label], accuracy)
            missed = _scaled(
                [g for a, g in marks if not a], len(sample.reached) - sampled[label], 0
            )
            middle = known[label] + found[0] + missed[0]
            below, above = map(hypot, found[1:], missed[1:])
            # Rows that the sample does not represent could have any label, so they widen the
            # interval.
            figures = {
                "estimate": round(middle + unknown[label]),
                "ci_low": int(middle - below),
                "ci_high": int(middle + above + len(sample.unreached) + 0.999),
            }
            for key, figure in figures.items():
                count[key] = min(max(figure, given[label]), given[label] + len(rest))
            if any(a for a, _ in marks) and found[0] + missed[0]:
                count["precision"] = round(found[0] / max(1, sampled[label]), 3)
                count["recall"] = round(found[0] / (found[0] + missed[0]), 3)
        counts.append(count)
    return sorted(counts, key=lambda count: -count["answered"])


def _width(counts: list[Record]) -> float:
    return sum(inf if x["estimate"] is None else x["ci_high"] - x["ci_low"] for x in counts)


def count_labels(results: Results, store: Store, outcome: Outcome) -> tuple[list[Record], int]:
    """Return each label's counts, and the number of rows that no random sample represents."""
    if not results.job.answer_type.has_options:
        return [], 0
    if outcome.assessment and outcome.assessment.audit.kind == "sequential":
        first = _audited(outcome, outcome.assessment)
    else:
        first = _of_gold(results, store, outcome)
    first = first if first.pairs else _of_unlabelled(outcome, [], {})
    # Test rows that represent the whole file give a better estimate than the rounds' random rows,
    # even if their interval is wider, because they only have to correct the unlabelled rows.
    is_whole = first.pairs and len(first.unreached) <= _MOST_UNREACHED * len(results.rows)
    samples = filter(None, (first, None if is_whole else _of_rounds(results, store)))
    found = [(_counts(results, outcome, each), len(each.unreached)) for each in samples]
    return min(found, key=lambda each: _width(each[0]))


def undercount_lines(results: Results, store: Store, unreached: int) -> list[str]:
    if unreached <= _MOST_UNREACHED * len(results.rows) or not results.given(store):
        return []
    return [
        f"Too few random rows are labelled to correct the counts of {counted(unreached, 'row')}, "
        "so rare labels are probably undercounted."
    ]


def count_lines(counts: list[Record]) -> list[str]:
    lines = []
    if counts and counts[0]["estimate"] is not None:
        lines.append("The report has each label's count, corrected for errors, with its interval.")
    if unseen := [
        repr(c["label"]) for c in counts if not c["answered"] and (c["ci_high"] or 0) > 0
    ]:
        lines.append(
            f"Warning: no row was given {some(unseen)}. Only --recall promises to find a label."
        )
    return lines


def missed_labels(results: Results, outcome: Outcome) -> list[str]:
    """Return a warning about labels that are predicted much less often than expected.

    An accuracy promise can hold even if such labels are missed entirely.
    """
    kind = results.job.answer_type
    asked = [x["answer"] for x in outcome.verdicts if x["status"] not in ("given", "pending")]
    given, found = kind.label_counts(results.gold.values()), kind.label_counts(asked)
    missed = [
        f"{label!r} on {counted(found[label], 'row')}, of about {expected:,.0f}"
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
