"""A batch of rows for a person to label, and the record that it was handed out."""

import secrets
from dataclasses import dataclass, field, replace

from bureau.files.records import Record, digest
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.recheck import RECHECK
from bureau.jobs.learning.results import Results

# The reasons for which a row can be drawn.
AUDIT, CONFLICT, DROPPED, SHARED = "audit", "conflict", "dropped", "shared"
OVERLAP = 0.1  # The usual share of a batch that another annotator labels too.


@dataclass(frozen=True)
class Batch:
    """The rows to label next. If there are none and no refit is needed, labelling is finished."""

    ids: list[str] = field(default_factory=list)
    drawn: str = ""  # random, doubt, audit, review, conflict, dropped or recheck.
    left: int | None = 0  # The estimated rows left to label, including these, if known.
    needs_refit: bool = False
    audit: str = ""
    in_rounds: bool = True  # No promise is in force.
    shared: list[str] = field(default_factory=list)  # The `ids` that measure agreement.


def default_size(store: Store) -> int:
    """Return a batch's size, which starts small because early refits help the most."""
    return min(100, max(30, len(store.settled.labels) // 50 * 10))


def rows_to_share(results: Results, store: Store, annotator: str, count: int) -> list[str]:
    """Return rows that one other annotator has labelled, or has in a batch that is out.

    Random rows come first, as people agree less on the uncertain ones than on the file as a whole.
    """
    if not annotator:
        return []
    theirs = [(x.id, x.annotator, x.drawn) for x in store.labels() if x.label is not None]
    for name, batch in store.batches_out(annotator).items():
        theirs += [
            (i, name, SHARED if i in batch["shared"] else batch["drawn"]) for i in batch["ids"]
        ]
    taken = {
        i for i, name, drawn in theirs if name == annotator or drawn in (SHARED, CONFLICT, RECHECK)
    }
    found = {
        i: drawn for i, name, drawn in theirs if name and i not in taken and i in results.first_rows
    }
    return sorted(found, key=lambda i: (found[i] not in ("random", AUDIT), digest(i)))[:count]


def with_shared(batch: Batch, shared: list[str]) -> Batch:
    """Spread the shared rows over the batch, so that nobody can tell which they are."""
    ids = list(batch.ids)
    for number, each in enumerate(shared):
        ids.insert(number * len(ids) // len(shared) + 1, each)
    return replace(batch, ids=ids, shared=shared)


def hand_out(
    batch: Batch, store: Store, options: list[str], annotator: str = "", file: str = ""
) -> str:
    """Record that the batch was handed out, and return its name in the store.

    A batch that is written to a `file` is outstanding until that file is imported, or its annotator
    takes another batch.
    """
    seen = batch.ids if batch.drawn in (CONFLICT, RECHECK) else []
    event: Record = {"event": "batch", "ids": batch.ids, "drawn": batch.drawn, "audit": batch.audit}
    event |= {"in_rounds": batch.in_rounds, "annotator": annotator, "exported_to": file}
    event |= {"conflicts": {i: [x.key for x in store.standing(i)] for i in seen}}
    event |= {"shared": batch.shared}
    own = (
        (k, x) for k, x in reversed(store.batches.items()) if x.get("annotator", "") == annotator
    )
    name, last = next(own, ("", {}))
    is_same = all(last.get(key) == value for key, value in event.items())
    if batch.ids and not (is_same and (not file or annotator in store.batches_out())):
        event |= {} if store.options_since.keys() >= {*options} else {"options": options}
        # The letter keeps a spreadsheet from taking the name for a number.
        store.add(event | {"batch": (name := f"b{secrets.token_hex(5)}")})
    return name
