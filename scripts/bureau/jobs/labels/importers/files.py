"""Importing the files that a job names into its store.

Importing is idempotent. A changed file replaces its own labels, and no others.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from bureau.files.records import Record, digest
from bureau.files.sheets.formats import content_digest, is_table_name, read_sheet
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.answer_types import Gold
from bureau.jobs.labels.importers.columns import (
    GoldRows,
    labels_in,
    read_labelled,
    read_sample,
    read_saved,
)
from bureau.jobs.labels.importers.edits import read_edits
from bureau.jobs.labels.importers.rereading import Rereading
from bureau.jobs.labels.importers.sample import TASK
from bureau.jobs.labels.store import Label, Origin, Slot, Store
from bureau.jobs.names import EDITED, table_file
from bureau.jobs.rows import text_ids

_MERGED = 1_000_000  # More than any source has copies of one text.


def source_name(store: Store, path: str | Path) -> str:
    """Return a file's name in the store. It is relative, so that the job's folder can be moved."""
    return os.path.relpath(Path(path).expanduser().absolute(), store.job.work)


def sources_named(store: Store, name: str) -> set[str]:
    """Return the sources that a user means by this file or column.

    Edits to the output itself were read from copies of it, which are in the work folder.
    """
    copy = re.compile(rf"{EDITED}/\w+/{re.escape(Path(name).name)}")
    sources = {each.source for each in store.labels()} - {""}
    return {x for x in sources if x in (name, source_name(store, name)) or copy.fullmatch(x)}


def forget(store: Store, name: str) -> int:
    """Withdraw the labels of a file or a gold column, and return how many there were."""
    sources = sources_named(store, name)
    labels = [each for each in store.labels() if each.source in sources]
    unread = ({"event": "file", "source": each} for each in sources)
    store.add(*(each.withdrawal() for each in labels), *unread)
    return len(labels)


def release(store: Store, name: str) -> int:
    """Let others label the rows of a batch that will not come back, and return their number."""
    rows = 0
    for annotator, batch in store.batches_out().items():
        file = batch["exported_to"]
        if name == Path(file).name or file == source_name(store, name):
            rows += len(batch["ids"])
            # An annotator's later batch takes the place of the earlier one.
            empty = {"event": "batch", "batch": f"{batch['batch']} released", "ids": []}
            store.add(empty | {"annotator": annotator})
    return rows


def examples_of(store: Store) -> list[Record]:
    """Return every labelled text in the format of a file of examples, for use in another job."""
    found = []
    for identifier in store.texts():
        labels = store.standing(identifier) or store.standing(identifier, with_examples=True)
        if identifier in store.settled.labels:
            labels = [max((x for x in labels if x.label), key=lambda each: len(each.text))]
        for each in labels if identifier not in store.settled.conflicts else []:
            if each.text and each.label is not None:
                found.append(
                    {"text": each.text, "label": store.job.answer_type.portable(each.label)}
                )
    return found


class Importer:
    def __init__(
        self,
        store: Store,
        sheet: Sheet,
        ids: list[str | None],
        texts: list[str],
        conventions: list[str],
    ) -> None:
        self._store, self._sheet, self._ids, self._conventions = store, sheet, ids, conventions
        labels = store.renaming.readable(store.label_set)
        self._job, self._row_texts = replace(store.job, labels=labels), texts
        self._texts = {i: text for i, text in zip(ids, texts, strict=True) if i}
        self._rereading = Rereading(store, sheet, ids, texts)
        self.notes: list[str] = []

    def run(self) -> GoldRows:
        """Import every file, and return the gold labels of the input's rows."""
        store, job = self._store, self._job
        store.require_same_question()
        self._follow_texts()
        self._rereading.follow()
        # A correction resolves a conflict only if the conflict existed before this import.
        conflicts = dict(store.settled.conflicts)
        gold = self._import_gold()
        known = job.answer_type.label_counts(each.label for each in store.labels())
        for name in job.examples:
            _, texts, labels = read_labelled(job, name, self._conventions, known)
            self._import_examples(name, [(texts[row], label) for row, label in labels.items()])
        for name in job.corrections:
            self._import_corrections(Path(name), conflicts, known)
        self._rereading.follow()  # A file of corrections may have the earlier ids too.
        named = {",".join(job.gold), *(source_name(store, each) for each in job.sources())}
        kept = Counter(x.source for x in store.labels() if x.is_from_file and x.source not in named)
        if kept:
            self.notes.append(
                f"{kept.total():,} labels are kept from earlier runs, such as those from "
                f"{Path(next(iter(kept))).name}. `bureau label OUTPUT --forget FILE` takes a "
                "file's labels back."
            )
        if unused := store.unused():
            cause = "are for another question or other labels, and are not used"
            self.notes.append(f"Warning: {unused:,} corrections {cause}.")
        return gold

    def _renamed(self, label: Gold) -> Gold:
        return self._store.renaming.answer(self._job.answer_type, label)

    def _labels(
        self, origin: Origin, source: str, found: Iterable[tuple[str, str, Gold]]
    ) -> list[Label]:
        copies, labels = Counter[str](), []
        for identifier, text, label in found:
            copy, columns = copies[identifier], self._job.texts
            name = self._renamed(label)
            labels.append(Label(identifier, text, name, origin, source, copy=copy, columns=columns))
            copies[identifier] += 1
        return labels

    def _replace(self, old: list[Label], new: list[Label], name: str) -> None:
        """Replace a source's `old` labels with its `new` ones, and note what changed."""
        before, events = {(each.id, each.slot): each for each in old}, []
        for label in new:
            earlier = before.pop((label.id, label.slot), None)
            if not earlier or earlier.label != label.label:
                replaces = [*(earlier.replaces if earlier else []), *label.replaces]
                events.append(replace(label, replaces=replaces).to_event())
        self._store.add(*events, *(each.withdrawal() for each in before.values()))
        lost = Counter((x.id, str(x.label)) for x in old) - Counter(
            (x.id, str(x.label)) for x in new
        )
        if changed := [(i, label) for i, label in lost.elements() if i in self._texts]:
            row, example = self._ids.index(changed[0][0]) + 1, changed[0][1]
            self.notes.append(
                f"{name} has changed or taken back {len(changed):,} of its earlier labels, such as "
                f"{example[:60]!r} in row {row}."
            )

    def _follow_texts(self) -> None:
        """Keep each label with its row when --text names other columns, which changes the ids."""
        job, lost = self._job, defaultdict(list)
        for label in self._store.labels():
            is_of_row = label.origin not in ("gold", "example")
            if is_of_row and label.id not in self._texts and label.columns != job.texts:
                lost[tuple(label.columns)].append(label)
        for columns, labels in lost.items():
            became = defaultdict(set)
            for old, new in zip(text_ids(job, self._sheet, columns), self._ids, strict=True):
                became[old].add(new)
            copies, events = Counter[tuple[str, Slot]](), list[Record]()
            for label in labels:
                if len(became[label.id]) == 1 and (new := became[label.id].copy().pop()):
                    # Rows that now share one text keep a label each, which may then conflict.
                    copy = label.copy + _MERGED * copies[new, label.slot]
                    copies[new, label.slot] += 1
                    moved = replace(
                        label, id=new, text=self._texts[new], columns=job.texts, copy=copy
                    )
                    events += [moved.to_event(), label.withdrawal()]
            self._store.add(*events)

    def _import_gold(self) -> GoldRows:
        job, ids, old = self._job, self._ids, self._store.labels("gold")
        if job.sample:
            source, gold = (
                source_name(self._store, job.sample),
                read_sample(job, self._sheet, self._conventions, self._rereading.earlier_texts),
            )
            self._import_examples(job.sample, gold.strays)
        elif job.gold:
            labels = labels_in(job, self._sheet, job.gold, self._row_texts, self._conventions)
            source, gold = ",".join(job.gold), GoldRows(labels)
        else:
            return self._stored_gold()
        rows = ((i, self._texts[i], gold.labels[n]) for n in sorted(gold.labels) if (i := ids[n]))
        new = self._labels("gold", source, rows)
        # A new gold column replaces an old one, but the labels from another file must be kept.
        relabelled = {each.id for each in new}
        kept = [
            each
            for each in old
            if each.source != source and each.id not in relabelled and not each.copy
            if job.sample or is_table_name(each.source)
        ]
        self._store.add(
            *(e for x in kept for e in (replace(x, origin="correction").to_event(), x.withdrawal()))
        )
        self._replace(self._store.labels("gold"), new, Path(job.sample).name or "The gold column")
        labels = {row: self._renamed(label) for row, label in gold.labels.items()}
        lost = [n for n, x in labels.items() if self._store.renaming.is_lost(job.answer_type, x)]
        labels = {row: labels[row] for row in sorted(labels.keys() - {*lost})}
        return replace(gold, labels=labels, skipped=[*gold.skipped, *lost])

    def _stored_gold(self) -> GoldRows:
        """Return the gold labels of earlier runs, which may no longer be a random sample."""
        stored = {
            (x.id, x.copy): x.label
            for i in self._store.texts()
            for x in self._store.standing(i)
            if x.origin == "gold"
        }
        copies, labels = Counter[str | None](), {}
        for row, identifier in enumerate(self._ids if stored else []):
            if label := stored.get((identifier or "", copies[identifier])):
                labels[row] = label
                copies[identifier] += 1
        return GoldRows(labels, is_random=False)

    def _import_examples(self, name: str, found: list[tuple[str, Gold]]) -> None:
        source, task = source_name(self._store, name), self._job.answer_type.task
        new = self._labels(
            "example", source, ((task(t)["id"], t, g) for t, g in found if t.strip())
        )
        old = [each for each in self._store.labels("example") if each.source == source]
        self._replace(old, new, Path(name).name)

    def _import_corrections(
        self, path: Path, conflicts: dict[str, list[Label]], known: Collection[str]
    ) -> None:
        store, job, source = self._store, self._job, source_name(self._store, path)
        old = [each for each in store.labels("correction") if each.source == source]
        beside = [
            content_digest(x) for name in job.tables if (x := table_file(path, name)).exists()
        ]
        key = digest([content_digest(path), job.question_key, sorted(store.job.labels), *beside])
        imported = {each.get("source"): each.get("key") for each in store.files}
        if imported.get(source) == key or (not old and key in imported.values()):
            return
        if (sheet := read_sheet(path, TASK)).matching(TASK):
            found = read_saved(job, sheet, self._texts, self._conventions, known)
        else:
            labelled = {each for each in store.texts() if store.standing(each)}
            found, warnings = read_edits(job, path, self._sheet, labelled, self._conventions)
            self.notes += warnings
            # An output that lacks an earlier edit was regenerated, so it withdraws nothing.
            edited = {each.id for each in found}
            old = [each for each in old if each.id in edited]
        new = self._labels(
            "correction", source, ((i, self._texts.get(i, ""), x) for i, x, _ in found)
        )
        for label, (identifier, _, seen) in zip(new, found, strict=True):
            shown = seen and self._renamed(seen)
            changed = [
                x for x in store.standing(identifier) if shown and store.agree(x.label, shown)
            ]
            label.replaces.extend(x.key for x in (*changed, *conflicts.get(identifier, [])))
        self._replace(old, new, path.name)
        store.add({"event": "file", "source": source, "key": key})
