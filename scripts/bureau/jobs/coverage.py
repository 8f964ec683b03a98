"""Labels that the answers hardly ever hold. A promise about all rows can be kept without them."""

from bureau.files.records import Record
from bureau.jobs.answer_types import AnswerType

_LEAST_LABELLED = 3
_LEAST_EXPECTED = 8
_LEAST_SHARE = 0.25  # Of the rows that a label should have, going by the labelled ones.
_MOST_NAMED = 5


def missed_labels(kind: AnswerType, rows: list[Record], verdicts: list[Record]) -> list[str]:
    """A warning, if there are any. Corrections are no random sample, so they do not count."""
    pairs = list(zip(rows, verdicts, strict=False))
    labelled = [v for row, v in pairs if v["status"] == "given" and row["role"] != "corrected"]
    asked = [v for _, v in pairs if v["status"] in ("accepted", "review")]
    given, found = (
        kind.label_counts(verdict["answer"] for verdict in its) for its in (labelled, asked)
    )
    missed = [
        f"{label!r} on {found[label]:,} rows, of about {expected:,.0f}"
        for label, count in given.most_common()
        for expected in [count / len(labelled) * len(asked)]
        if count >= _LEAST_LABELLED
        and expected >= _LEAST_EXPECTED
        and found[label] < _LEAST_SHARE * expected
    ]
    more = f"; and {len(missed) - _MOST_NAMED} more" if len(missed) > _MOST_NAMED else ""
    warning = (
        "Warning: some labels are found far less often than your labelled rows suggest: "
        f"{'; '.join(missed[:_MOST_NAMED])}{more}. No promise covers a single label; give more "
        "such rows with --examples."
    )
    return [warning] if missed else []
