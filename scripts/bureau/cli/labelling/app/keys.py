"""Keyboard shortcuts for labels. They are derived from the ledger, so they stay stable."""

from collections.abc import Iterable, Iterator

from bureau.jobs.labels.store import Store

# No shortcut is a prefix of another. A job that starts with few labels gets one-digit shortcuts.
_FEW = [*map(str, range(1, 10)), *(f"0{n}" for n in range(1, 10))]
_MANY = [*map(str, range(10, 100)), *_FEW[9:]]


def label_keys(store: Store, options: list[str]) -> dict[str, str]:
    """Return each label's shortcut, oldest label first, or "" once the shortcuts run out."""
    keys: dict[str, str] = {}
    free: Iterator[str] | None = None

    def add(names: Iterable[str]) -> None:
        nonlocal free
        if new := [each for each in names if each not in keys]:
            free = free or iter(_FEW if len(new) < 10 else _MANY)
            keys.update({name: next(free, "") for name in new})

    question, labels_in = store.job.question_key, store.job.answer_type.labels_in
    for event in (each for each in store.events if each["question"] == question):
        if event["event"] == "batch":
            add(event.get("options", []))
        elif event["event"] == "label" and keys and event["origin"] in ("batch", "browser"):
            add(labels_in(event["label"]))
        elif event["event"] == "relabel" and (new := event["new"]):
            old, is_merge = event["old"], new in keys and new != event["old"]
            keys = {new if k == old else k: v for k, v in keys.items() if k != old or not is_merge}
    add(options)
    return {name: key for name, key in keys.items() if name in options}
