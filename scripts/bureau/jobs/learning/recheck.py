"""Labelled rows that deserve a second look: a new label may fit them, or they may be mistakes."""

from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results
from bureau.models.vectors import as_matrix

RECHECK = "recheck"  # The value of `drawn` for a batch of these rows.
_ROWS_A_NEW_LABEL = 15
_DISPUTED_FROM = 0.9  # The classifier's confidence in another label.


def affected(results: Results, store: Store) -> list[str]:
    """Return the rows that were labelled before a label was added, and are most like that label."""
    added = {name: since for name, since in store.options_since.items() if since}
    if not added:
        return []
    kind, found = results.job.answer_type, list[str]()
    labelled = {i: kind.labels_in(gold) for i, gold in results.labels_by_text(store).items()}
    names = {name: kind.task(words)["id"] for name, words in kind.names([*added]).items()}
    vectors = results.vectors({*labelled, *names.values()})
    for name, since in added.items():
        with_it = {identifier for identifier, labels in labelled.items() if name in labels}
        examples = [vectors[each] for each in sorted({*with_it, names[name]} & vectors.keys())]
        earlier = {each.id for each in store.history[:since]} & labelled.keys() & vectors.keys()
        if examples and (ids := sorted(earlier - with_it)):
            likeness = (as_matrix([vectors[each] for each in ids]) @ as_matrix(examples).T).max(1)
            nearest = [ids[each] for each in (-likeness).argsort(kind="stable")[:_ROWS_A_NEW_LABEL]]
            seen = {each.id for each in store.history[since:] if not each.is_from_file}
            found += [each for each in nearest if each not in seen]
    return list(dict.fromkeys(found))


def disputed(results: Results, store: Store) -> list[str]:
    """Return the rows whose held-out prediction contradicts their label, most confident first.

    An audit's draws are left out, because rechecking only its errors would bias it.
    """
    kind, confidences = results.job.answer_type, {}
    settled = {x.id for x in store.history if x.audit or x.drawn in (RECHECK, "conflict")}
    settled |= {identifier for audit in store.audits.values() for identifier, _ in audit.draws}
    for identifier, gold in results.labels_by_text(store).items():
        if identifier not in settled and (its := results.left_out.get(identifier)):
            is_confident = (its.confidence or 0) >= _DISPUTED_FROM
            if is_confident and not kind.is_right(its.answer, gold):
                confidences[identifier] = its.confidence or 0
    return sorted(confidences, key=lambda each: (-confidences[each], each))
