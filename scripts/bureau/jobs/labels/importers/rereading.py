"""Keeping each label with its document when the same file yields a different text.

A row's id is a hash of its text, which can change with the release of Bureau or of Tesseract. So
the store also holds a hash of each labelled document's file.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

from bureau.files.records import Record, file_digest
from bureau.files.sheets.documents import files_in
from bureau.files.sheets.sheet import Sheet
from bureau.jobs.labels.store import Store
from bureau.migrations import earlier_text

_DOCUMENTS = "documents"


class Rereading:
    def __init__(self, store: Store, sheet: Sheet, ids: list[str | None], texts: list[str]) -> None:
        self._store, self._ids, self._texts = store, ids, texts
        self._earlier_text = cache(earlier_text)
        paths = files_in(Path(store.job.input)) if sheet.is_folder else []
        is_by_text = store.job.texts in ([], ["text"]) and len(paths) == len(ids)
        self._paths = {row: path for row, path in enumerate(paths) if is_by_text and ids[row]}

    def earlier_texts(self) -> dict[int, str]:
        """Return the texts that earlier releases read, for the rows where they differ."""
        texts = {row: self._earlier_text(path) for row, path in self._paths.items()}
        return {row: text for row, text in texts.items() if text and text != self._texts[row]}

    def _moves(self, strays: set[str], known: dict[str, str]) -> dict[str, int]:
        """Return the row of each of these ids whose file is still there."""
        moves = {}
        if strays & known.keys():
            rows = {file_digest(path): row for row, path in self._paths.items()}
            moves = {each: rows[known[each]] for each in strays if known.get(each) in rows}
        if strays - known.keys():
            task, texts = self._store.job.answer_type.task, self.earlier_texts().items()
            moves |= {old: row for row, text in texts if (old := task(text)["id"]) in strays}
        return moves

    def follow(self) -> None:
        """Move the labels of documents that now have other ids, and note each labelled file."""
        if not self._paths:
            return
        store, events = self._store, list[Record]()
        known = {
            i: x for e in store.events if e["event"] == _DOCUMENTS for i, x in e["files"].items()
        }
        labels = [each for each in store.labels() if each.origin != "example"]
        moves = self._moves({each.id for each in labels} - {*self._ids}, known)
        for label in (each for each in labels if each.id in moves):
            row = moves[label.id]
            moved = replace(label, id=self._ids[row] or "", text=self._texts[row])
            events += [moved.to_event(), label.withdrawal()]
        store.add(*events)
        unknown = {each.id for each in store.labels()} - known.keys()
        paths = {self._ids[row]: path for row, path in self._paths.items()}
        if files := {i: file_digest(path) for i, path in paths.items() if i in unknown}:
            store.add({"event": _DOCUMENTS, "files": files})
