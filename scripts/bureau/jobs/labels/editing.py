"""Checking an edit to the label set, and recording it."""

import shlex
from dataclasses import replace

from bureau.cascade.comparing import known_label, label_key
from bureau.files.errors import BureauError, suggest
from bureau.jobs.labels.importers.batches import options_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.results import Results

_LEAST_LABELS = 2
_MOST_DESCRIPTION_CHARACTERS = 500


def _options(results: Results, store: Store) -> list[str]:
    if not results.job.answer_type.has_named_labels:
        raise BureauError(f"{results.job.command} has no labels to rename or drop")
    return options_of(results, store)


def _existing(name: str, known: list[str]) -> str:
    if found := known_label(name.strip(), known):
        return found
    raise BureauError(f"{name.strip()!r} is not a label of this job; {suggest(name, known)}")


def _require_another_label(options: list[str]) -> None:
    if len(options) <= _LEAST_LABELS:
        raise BureauError(f"that would leave one label, and a job needs {_LEAST_LABELS}")


def _parted(written: str, known: list[str]) -> tuple[str, str]:
    """Return the two names in OLD=NEW, either of which may hold an equals sign."""
    pairs = [(written[:n], written[n + 1 :]) for n, each in enumerate(written) if each == "="]
    pairs = [(old, new) for old, new in pairs if old.strip() and new.strip()]
    if not pairs:
        raise BureauError(f"--rename is {written!r}; write it as OLD=NEW")
    old, new = next((each for each in pairs if known_label(each[0].strip(), known)), pairs[0])
    return _existing(old, known), new


def rename(results: Results, store: Store, written: str) -> str:
    """Carry out an edit that is written as OLD=NEW."""
    known = [*_options(results, store), *store.renaming.dropped]
    return rename_to(results, store, *_parted(written, known))


def rename_to(results: Results, store: Store, name: str, typed: str) -> str:
    """Rename a label, merge it into one that exists, or restore one that was dropped."""
    options, renaming = _options(results, store), store.renaming
    old = _existing(name, [*options, *renaming.dropped])
    kind = replace(results.job, labels={}).answer_type
    if len(names := kind.labels_in(kind.read_label([typed], []))) != 1 or not names[0]:
        raise BureauError(f"{typed!r} is not the name of one label")
    merged = known_label(names[0], [each for each in options if each != old])
    if renaming.name(new := merged or names[0]) not in (new, old):
        raise BureauError(f"{new!r} was renamed to {renaming.name(new)!r}; choose another name")
    if renaming.is_dropped(new) and label_key(new) != label_key(old):
        raise BureauError(f"{new!r} was dropped; restore it first, with --rename '{new}={new}'")
    if old == new and old in options:
        return f"{old!r} has that name already."
    if merged and old in options:
        _require_another_label(options)
    store.add({"event": "relabel", "old": old, "new": new, "is_merge": bool(merged)})
    if merged:
        return f"Merged {old!r} into {new!r}."
    return f"Renamed {old!r} to {new!r}." if old in options else f"Restored {old!r} as {new!r}."


def drop(results: Results, store: Store, name: str) -> str:
    old = _existing(name, options := _options(results, store))
    if old in store.job.recall:
        raise BureauError(f"--recall names {old!r}; run the job without that first")
    _require_another_label(options)
    rows, description = results.found(store)[old], store.job.labels.get(old, "")
    store.add({"event": "relabel", "old": old, "new": None, "description": description})
    fate = "keep their other labels" if results.job.multi else "are asked about again first"
    undo = shlex.quote(f"{old}={old}")
    return (
        f"Dropped {old!r}. The {rows:,} rows that had it {fate}, and a promise needs a new audit. "
        f"--rename {undo} undoes this."
    )


def description_of(store: Store, label: str) -> str:
    named = store.job.labels
    return named[label] if label in named else store.renaming.description(label, "")


def describe(results: Results, store: Store, name: str, description: str) -> str:
    label, new = _existing(name, _options(results, store)), " ".join(description.split())
    if len(new) > _MOST_DESCRIPTION_CHARACTERS:
        raise BureauError(f"a description has at most {_MOST_DESCRIPTION_CHARACTERS} characters")
    store.add({"event": "describe", "name": label, "old": description_of(store, label), "new": new})
    return f"Saved the description of {label!r}."
