"""A few typical texts of each label, for a summary."""

from collections import defaultdict

from bureau.cascade.taught import NO_FIT
from bureau.files.records import Record
from bureau.files.sheets.sheet import MOST_CELL_CHARACTERS
from bureau.jobs.certification.decide import Verdict
from bureau.jobs.discovery.clustering import typical_first
from bureau.jobs.learning.results import Results
from bureau.jobs.learning.selection import without_near_duplicates
from bureau.models.vectors import as_matrix

_QUOTES, _CANDIDATES = 3, 60
_LONG_CHARACTERS = 400
_NEAR = 0.8  # Quotes with a higher cosine similarity are near-duplicates.
_LEAST_CONFIDENCE = 0.5
_RANKS = {"given": 0, "accepted": 0, "likely": 1}  # Rows of any other status come last.


def _is_quotable(verdict: Verdict, is_multi: bool) -> bool:
    """Return whether the row probably has its label. A set's confidence does not tell that."""
    is_unlikely = not is_multi and (verdict["confidence"] or 0) < _LEAST_CONFIDENCE
    return verdict["status"] in _RANKS or not (is_unlikely or NO_FIT in verdict["reason"])


def typical_quotes(results: Results, verdicts: list[Verdict]) -> dict[str, list[Record]]:
    """Return a few quotes per label, preferring reliable, short, typical and distinct texts."""
    by_label: dict[str, dict[str, Verdict]] = defaultdict(dict)

    def text_of(verdict: Verdict) -> str:
        return results.texts[verdict["row"] - 1]

    def rank(verdict: Verdict) -> tuple[int, bool]:
        return _RANKS.get(verdict["status"], 2), len(text_of(verdict)) > _LONG_CHARACTERS

    for each in sorted(verdicts, key=lambda x: (rank(x), -(x["confidence"] or 1))):
        # Quotes are never truncated, so each must fit in a cell even if every character counts as
        # two.
        fits = len(text_of(each)) <= MOST_CELL_CHARACTERS // 2
        if each["id"] and fits and _is_quotable(each, results.job.multi):
            for label in results.job.answer_type.labels_in(each["answer"]):
                if len(by_label[label]) < _CANDIDATES:
                    by_label[label].setdefault(each["id"], each)
    vectors, found = results.vectors({i for its in by_label.values() for i in its}), {}
    for label, its in by_label.items():
        ids = list(its)
        if vectors.keys() >= its.keys():
            order = typical_first(as_matrix([vectors[each] for each in ids]), [*range(len(ids))])
            ids = without_near_duplicates([ids[each] for each in order], vectors, _NEAR)
        chosen = sorted(map(its.__getitem__, ids), key=rank)[:_QUOTES]
        found[label] = [
            {"text": text_of(x), "row": x["row"], "status": x["status"]} for x in chosen
        ]
    return found
