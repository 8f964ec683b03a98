"""Suggestions for new labels, found by clustering the rows that fit no existing label."""

from collections import Counter

from bureau.files.records import Record
from bureau.jobs.discovery.groups import Grouper
from bureau.jobs.discovery.sampling import Sampled
from bureau.jobs.labels.importers.decisions import version_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results
from bureau.models.vectors import as_matrix

_LEAST_ROWS, _MOST_ROWS, _CONTEXT_ROWS = 3, 1000, 1000
_LEAST_TO_CLUSTER, _MOST_GROUPS, _SHOWN_ROWS = 10, 8, 10


def misfits(results: Results, store: Store) -> list[str]:
    """Return the ids of texts that were skipped, or are unlike the labels or the labelled rows."""

    def is_unlike(identifier: str) -> bool:
        prediction = results.prediction(identifier)
        has_none = results.job.multi and not results.job.answer_type.labels_in(prediction.answer)
        return bool(prediction.caveat or has_none)

    unlike = filter(is_unlike, {*results.unlabelled(store)})
    return sorted({*unlike, *store.settled.skipped} & results.first_rows.keys())


def proposed_labels(results: Results, store: Store) -> list[Record]:
    vectors, copies = results.vectors(results.first_rows), Counter(x["id"] for x in results.rows)
    own = [each for each in misfits(results, store)[:_MOST_ROWS] if each in vectors]
    if len(own) < _LEAST_ROWS:
        return []
    # The other rows provide a baseline of the words and topics that are common in this file.
    ids = [*own, *sorted(vectors.keys() & results.first_rows.keys() - {*own})[:_CONTEXT_ROWS]]
    texts = {results.texts[results.first_rows[each]]: each for each in ids}
    sampled = [Sampled(id=i, text=text, answers={i: copies[i]}) for text, i in texts.items()]
    grouper, places = Grouper(sampled, as_matrix([vectors[x] for x in ids])), [*range(len(own))]
    groups = grouper.clusters(places, 0 if len(own) >= _LEAST_TO_CLUSTER else 1)
    return [
        {
            "name": group.name,
            "count": group.rows,
            "rows": [
                {"id": texts[text], "text": text, "version": version_of(store, texts[text])}
                for text in group.members[:_SHOWN_ROWS]
            ],
        }
        for group in groups[:_MOST_GROUPS]
        if len(group.members) >= _LEAST_ROWS
    ]
