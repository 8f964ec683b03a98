"""The labelling app's API. Each route takes a JSON object and returns one."""

import base64
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bureau.cascade.kinds.yes_no import NO, YES
from bureau.cli.labelling.app.keys import label_keys
from bureau.cli.labelling.app.misfits import proposed_labels
from bureau.cli.labelling.app.pointing import Document, label_of
from bureau.cli.labelling.app.rounds import Rounds
from bureau.cli.labelling.app.rows import Rows, excerpt, searchable
from bureau.cli.labelling.app.server import Route
from bureau.cli.labelling.session import Session
from bureau.files.errors import BureauError
from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.labels import editing
from bureau.jobs.labels.importers import decisions
from bureau.jobs.labels.importers.batches import NEW, latest_batch, options_of, read_typed
from bureau.jobs.labels.importers.decisions import Choice, ConflictError
from bureau.jobs.labels.store import BULK, Label
from bureau.jobs.labels.warnings import letters_of, looks_joined
from bureau.jobs.learning.results import Results
from bureau.jobs.names import REPORT, RESULTS

_HISTORY = 30
_CAPTIONS = {YES: "Relevant", NO: "Not relevant"}  # For a filter.
_UNSENT = ("statuses", "label_counts")


def _decision_name(request: Record) -> str:
    if not re.fullmatch(r"\w{8,40}", name := request["decision"]):
        raise ValueError
    return str(name)


def _fields(fields: Record) -> list[Record]:
    return [
        {"name": name, "columns": _fields(field.get("columns", {}))}
        | {key: field.get(key) for key in ("type", "description", "list")}
        for name, field in fields.items()
    ]


class Api:
    def __init__(self, session: Session, rounds: Rounds) -> None:
        self._session, self._rounds = session, rounds
        self._known: tuple[Results, list[str]] | None = None
        self._searched: tuple[list[str], list[str]] = ([], [])

    def routes(self) -> dict[str, Route]:
        def locked(route: Route, request: Record) -> Record:
            with self._session.lock:
                return route(request)

        routes = (self.state, self.row, self.find, self.read, self.bulk)
        changes = (self.decide, self.confirm, self.undo)
        found: dict[str, Route] = {x.__name__: partial(locked, x) for x in (*routes, *changes)}
        return found | {"edit": self.edit, "propose": self.propose, "page": self.page}

    @property
    def _rows(self) -> Rows:
        session, rounds = self._session, self._rounds
        statuses = rounds.progress["statuses"]
        if len(statuses) != len(session.results.rows):  # The input has changed since the last plan.
            statuses = ["review"] * len(session.results.rows)
        return Rows(session.results, session.store, statuses, rounds.is_blind, session.sheet)

    @property
    def _options(self) -> list[str]:
        """Return the job's labels. They are cached because finding them scans all rows."""
        results = self._session.results
        if not self._known or self._known[0] is not results:
            has_options = results.job.answer_type.has_options
            self._known = results, options_of(results, self._session.store) if has_options else []
        return self._known[1]

    def _job(self) -> Record:
        job, store = self._session.results.job, self._session.store
        counts = self._rounds.progress["label_counts"]
        labels = [
            {
                "name": name,
                "caption": _CAPTIONS[name] if job.where else name,
                "description": editing.description_of(store, name),
                "key": key,
                "rows": counts.get(name, 0),
            }
            for name, key in label_keys(store, self._options).items()
        ]
        return {
            "file": Path(job.input).name,
            "output": job.output,
            "summary": job.summary,
            "report": str(self._session.work / RESULTS / REPORT),
            "question": job.question,
            "conditions": job.where,
            "labels": labels,
            "dropped": list(store.renaming.dropped),
            "hasNamedLabels": job.answer_type.has_named_labels,
            "isMulti": job.multi,
            "fields": _fields(job.fields),
        }

    def _decision(self, name: str, labels: list[Label]) -> Record:
        given = [each for each in labels if each.label is not None]
        return {
            "name": name,
            "id": labels[0].id if labels[0].id in self._session.results.first_rows else None,
            "text": excerpt(labels[0].text),
            "label": given[0].label if given else None,
            "rows": len(labels),
            "labelled": len(given),
        }

    def state(self, request: Record) -> Record:
        """Return the app's state, including the next row if the request sets `wantsRow`."""
        rounds, results = self._rounds, self._session.results
        if request.get("writes") or (request.get("retries") and rounds.fault):
            rounds.write_output()
        queued = [each for each in rounds.queued() if each.id in results.first_rows]
        history = decisions.latest_decisions(self._session.store, _HISTORY)
        has_row = queued and request.get("wantsRow")
        return {
            "job": self._job(),
            "progress": {k: v for k, v in rounds.progress.items() if k not in _UNSENT},
            "history": [self._decision(*each) for each in history.items()],
            "next": self._rows.card(queued[0].id, queued[0].batch) if has_row else None,
            "isOver": not queued and not rounds.is_waiting,
            "isBlind": rounds.is_blind,
            "isWritten": rounds.is_written,
            "isWriting": rounds.is_writing,
            "fault": rounds.fault,
        }

    def row(self, request: Record) -> Record:
        if request["id"] not in self._session.results.first_rows:
            raise BureauError("the file no longer has this row")
        return self._rows.card(request["id"])

    def find(self, request: Record) -> Record:
        if self._searched[0] is not (texts := self._session.results.texts):
            is_same = self._searched[0] == texts
            self._searched = texts, self._searched[1] if is_same else list(map(searchable, texts))
        filters = (str(request.get(key, "")) for key in ("query", "status", "label"))
        query, status, label = filters
        return self._rows.find(self._searched[1], query, status, label, int(request["start"]))

    def read(self, request: Record) -> Record:
        """Parse the request's `fields`, and return the value that each would be stored as."""
        document = Document(self._session.results, self._rows.text_of(request["id"]))
        return {path: document.read(path, entry) for path, entry in request["fields"].items()}

    def page(self, request: Record) -> Record:
        """Return an image of one page of a row's document, and the document's page count."""
        # Imported here because few jobs need it.
        from bureau.files.documents.pictures import page_count, page_png

        with self._session.lock:
            path = self._rows.file_of(request["id"])
        if not path or not (count := page_count(path)):
            return {"pages": 0}
        return {"pages": count, "png": base64.b64encode(page_png(path, request["page"])).decode()}

    def _require_open(self) -> None:
        if self._rounds.is_editing:
            raise BureauError("the job must first run on the changed labels")

    def _label(self, names: list[str], added: list[str]) -> Gold:
        """Return the answer made of these labels. New labels must be listed in `added`."""
        store, options = self._session.store, list(self._options)
        kind = store.job.answer_type
        for name in added if kind.has_named_labels else []:
            if looks_joined(name, [*map(letters_of, options)]):
                raise BureauError(f"{name!r} looks like several labels; add one at a time")
            names = [*names, *kind.labels_in(read_typed(store, [NEW + name], options, []))]
        names = [store.renaming.name(each) if each not in options else each for each in names]
        if unknown := [each for each in names if each not in options]:
            raise BureauError(f"{unknown[0]!r} is no longer a label of this job")
        if len(names) != 1 and not store.job.multi:
            raise ValueError
        return kind.holding(list(dict.fromkeys(names)))

    def _store(self, request: Record, choices: list[Choice], **facts: str | bool) -> Record | None:
        """Record a decision, or return a conflict if a row's labels changed since it was shown."""
        session = self._session
        name, annotator = _decision_name(request), session.annotator
        try:
            decisions.record(session.results, session.store, name, choices, annotator, **facts)
        except ConflictError as conflict:
            return {"conflict": self._rows.card(conflict.identifier)}
        self._rounds.note_change(len(choices), not facts and not choices[0].batch)
        return None

    def decide(self, request: Record) -> Record:
        """Label or skip one row.

        Nothing is stored if the reply has a `conflict`, or has `readings` for the user to check.
        """
        self._require_open()
        label: Gold | None = None
        if "fields" in request:
            readings = self.read(request)
            is_queried = any("query" in x for x in readings.values()) and not request.get("insists")
            if is_queried or any("error" in each for each in readings.values()):
                return {"readings": readings}
            label = label_of(self._session.results.job.fields, readings)
        elif "labels" in request:
            label = self._label(request["labels"], request.get("added", []))
        batch = self._session.store.batches.get(request["batch"], {})
        batch = batch if request["id"] in batch.get("ids", []) else {}
        refusal = self._store(request, [Choice(request["id"], label, request["version"], batch)])
        if request.get("added"):
            self._known = None
        return refusal or {"state": self.state({"wantsRow": True})}

    def _require_no_audit(self) -> None:
        if self._rounds.is_blind:
            raise BureauError("an audit is under way, so suggestions are hidden until it ends")

    def bulk(self, request: Record) -> Record:
        self._require_no_audit()
        statuses = ["review"] if request.get("isForReview") else ["review", "likely"]
        return self._rows.bulk_page(statuses, request.get("label", ""))

    def confirm(self, request: Record) -> Record:
        """Give the ticked rows of a bulk page its label. Skip the others, and queue them first."""
        self._require_open()
        kind, rows = self._session.results.job.answer_type, request["rows"]
        added = [request["added"]] if "added" in request else []
        label = self._label(kind.labels_in(request.get("label")), added)
        choices = [
            Choice(x["id"], label if x["isTicked"] else None, x["version"], {}) for x in rows
        ]
        if refusal := self._store(
            request, choices, drawn=BULK, in_rounds=self._rounds.batch.in_rounds
        ):
            return refusal
        self._known = None if added else self._known
        self._rounds.ask_first({each.id: "" for each in choices if each.label is None})
        return {"state": self.state({})}

    def propose(self, request: Record) -> Record:
        self._require_no_audit()
        return {"groups": proposed_labels(*self._session.snapshot())}

    def undo(self, request: Record) -> Record:
        """Undo a decision. If it was for one row, which is now unlabelled, show that row next."""
        self._require_open()
        store = self._session.store
        first, *others = labels = decisions.undo(store, request["decision"])
        self._rounds.note_change(len(labels), is_correction=True)
        if not others and first.drawn != BULK and not store.standing(first.id):
            batch = latest_batch(store, first.id) if first.drawn != "chosen" else {}
            self._rounds.ask_first({first.id: batch.get("batch", "")})
        self._known = None
        return {"state": self.state({"wantsRow": True})}

    def edit(self, request: Record) -> Record:
        """Rename, merge, describe or drop a label, and reply once the job has run again."""
        session, name = self._session, str(request["label"])
        edits: dict[str, Callable[..., str]] = {
            "rename": editing.rename_to,
            "describe": editing.describe,
            "drop": editing.drop,
        }
        edit, values = (
            edits[request["edit"]],
            [] if request["edit"] == "drop" else [str(request["value"])],
        )
        message = self._rounds.edit_labels(
            lambda: edit(session.results, session.store, name, *values)
        )
        with session.lock:
            self._known = None
            return {"message": message, "state": self.state({})}
