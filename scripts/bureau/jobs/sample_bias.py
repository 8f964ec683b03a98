"""Whether the labelled rows look like a random sample of the file."""

from collections import Counter

from scipy.stats import chi2_contingency, ks_2samp

from bureau.files.records import Record

_ALARM = 0.001  # Four tests: a random sample is doubted in under 1 run of 200.
_LEAST_ROWS = 20
_LEAST_EXPECTED = 5
_MEASURES = {"length": "their length", "confidence": "the confidence in them"}


def _answers_differ(sample: list[Record], rest: list[Record]) -> bool:
    totals = Counter(row["label"] for row in (*sample, *rest))
    least = _LEAST_EXPECTED * totals.total() / min(len(sample), len(rest))
    # The test needs a few rows in each cell, so rare answers are pooled.
    counts = [
        Counter(row["label"] if totals[row["label"]] >= least else None for row in rows)
        for rows in (sample, rest)
    ]
    answers = list(counts[0] + counts[1])
    table = [[each[answer] for answer in answers] for each in counts]
    return len(answers) > 1 and bool(chi2_contingency(table).pvalue < _ALARM)


def differences(sample: list[Record], rest: list[Record]) -> list[str]:
    """Each row has its `number`, `length`, `confidence` and `label`."""
    if min(len(sample), len(rest)) < _LEAST_ROWS:
        return []
    found = [
        name
        for key, name in (_MEASURES | {"number": "their place in the file"}).items()
        if ks_2samp(*([r[key] for r in rows] for rows in (sample, rest)), method="asymp").pvalue
        < _ALARM
    ]
    return found + ["the answers that they get"] * _answers_differ(sample, rest)


def warnings(rows: list[Record], answers: dict[str, Record], texts: list[str]) -> list[str]:
    sample, rest = list[Record](), list[Record]()
    # Corrections take the doubtful rows out of the rest, so only places and lengths compare.
    has_corrections = any(row["role"] == "corrected" for row in rows)
    blank = {"eligible": True, "answer": "", "confidence": 0}
    for number, row in enumerate(rows):
        if not row["id"] or row["role"] not in ("certifies", "corrected", ""):
            continue
        if (answer := blank if has_corrections else answers[row["id"]])["eligible"]:
            label = answer["answer"] if isinstance(answer["answer"], str) else ""
            measures = {"number": number, "length": len(texts[number]), "label": label}
            group = sample if row["role"] == "certifies" else rest
            group.append(measures | {"confidence": answer["confidence"]})
    unlike = "; ".join(differences(sample, rest))
    warning = (
        f"Warning: the labelled rows look unlike the rest ({unlike}). If they were not drawn at "
        "random, no promise holds; `bureau sample` draws some."
    )
    return [warning] if unlike else []
