"""Decisions made in the labelling app. Each labels or skips some rows, and can be undone."""

from dataclasses import dataclass, replace
from itertools import groupby, islice

from bureau.files.errors import BureauError
from bureau.files.records import Record, digest
from bureau.jobs.answer_types import Gold
from bureau.jobs.labels.importers.batches import annotation
from bureau.jobs.labels.store import Label, Store
from bureau.jobs.learning.results import Results


class ConflictError(BureauError):
    """The error raised when a row's labels have changed since the person saw them."""

    def __init__(self, identifier: str) -> None:
        super().__init__("this row was changed in another tab, or by another person")
        self.identifier = identifier


@dataclass(frozen=True)
class Choice:
    id: str
    label: Gold | None  # None skips the row.
    version: str  # A digest of the row's labels, as the person saw them.
    batch: Record  # The batch that contained the row, if any did.


def version_of(store: Store, identifier: str) -> str:
    return digest([each.key for each in store.standing(identifier)])[:12]


def may_skip(store: Store, identifier: str) -> bool:
    """Return whether the row may be skipped, which must not hide a label given individually."""
    labels = [each.label for each in store.standing(identifier) if each.label is not None]
    is_conflict = not all(store.agree(each, labels[0]) for each in labels)
    return not labels or is_conflict or store.is_only_confirmed(identifier)


def _is_news(store: Store, choice: Choice) -> bool:
    """Return whether the choice is to be stored. Another tab may have made the same one."""
    if choice.version == version_of(store, choice.id):
        return True
    standing = store.standing(choice.id)
    if standing and all(store.agree(each.label, choice.label) for each in standing):
        return False
    raise ConflictError(choice.id)


def record(
    results: Results,
    store: Store,
    name: str,
    choices: list[Choice],
    annotator: str = "",
    **facts: str | bool,
) -> None:
    """Store all of the choices as one decision, or none of them. `facts` are set on each label.

    A label replaces those that the person saw. They stay in the store, so an undo restores them.
    """
    labels = []
    for choice in choices:
        if choice.id not in results.first_rows:
            raise BureauError("the file no longer has this row")
        if not _is_news(store, choice):
            continue
        if choice.label is None and not may_skip(store, choice.id):
            raise BureauError("this row has a label; undo that, or give it another")
        new = annotation(
            results, store, choice.id, choice.label, "browser", choice.batch, annotator
        )
        is_replacing = choice.label is not None or store.is_only_confirmed(choice.id)
        replaces = [each.key for each in store.standing(choice.id)] if is_replacing else []
        labels.append(replace(new, batch=name, replaces=replaces).to_event() | facts)
    store.add(*labels)


def _decision_of(label: Label) -> str:
    return label.batch or f"{label.id}-{label.copy}"


def latest_decisions(store: Store, count: int) -> dict[str, list[Label]]:
    """Return the decisions whose labels are still in force, by name, the latest first."""
    own = (each for each in reversed(store.history) if each.origin == "browser")
    standing = (each for each in own if each in store.standing(each.id))
    groups = ((name, list(labels)[::-1]) for name, labels in groupby(standing, _decision_of))
    return dict(islice(groups, count))


def undo(store: Store, name: str) -> list[Label]:
    """Undo a decision, except in rows that were changed again later, and return its labels."""
    own = (x for x in store.history if x.origin == "browser" and _decision_of(x) == name)
    if not (labels := [each for each in own if each in store.standing(each.id)]):
        raise BureauError("that was undone already, or its row has been labelled again since")
    store.add(*(each.withdrawal() for each in labels))
    return labels
