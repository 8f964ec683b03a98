"""Rows as they are sent to the page: a row to label, search results, or a page of bulk rows."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from bureau.cli.labelling.app.pointing import Document, names_used
from bureau.cli.labelling.app.progress import STAGES
from bureau.files.records import Record
from bureau.files.sheets.sheet import Sheet, folded
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.decide import Status
from bureau.jobs.labels.importers.decisions import may_skip, version_of
from bureau.jobs.labels.store import Label, Store
from bureau.jobs.learning.batches import AUDIT, SHARED
from bureau.jobs.learning.recheck import disputed
from bureau.jobs.learning.results import Prediction, Results

BULK_ROWS = 10  # Each row gets a digit as its shortcut, and all fit on one screen.
LISTED_ROWS = 50
_SUGGESTIONS, _EXCERPT_CHARACTERS = 5, 300
_QUOTES = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u201e", "'''\"\"\"")


def searchable(text: str) -> str:
    return folded(text.translate(_QUOTES))


def search_terms(query: str) -> list[str]:
    """Return the query's words, and its phrases in quotation marks."""
    found = re.findall(r'"([^"]*)"?|(\S+)', searchable(query))
    return [term for phrase, word in found if (term := phrase.strip() or word)]


def excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT_CHARACTERS else f"{text[:_EXCERPT_CHARACTERS]}…"


def source_of(label: Label) -> str:
    if label.origin == "browser":
        return label.annotator or "this app"
    return label.annotator or Path(label.source).name or "the input file"


@dataclass(frozen=True)
class Rows:
    results: Results
    store: Store
    statuses: list[Status]  # These may be slightly out of date.
    is_blind: bool
    sheet: Sheet

    def text_of(self, identifier: str) -> str:
        """Return a row's text. For extraction from a cell, remove markup as the extractor does."""
        number, job = self.results.first_rows[identifier], self.results.job
        text = self.results.texts[number]
        return job.answer_type.readable(text) if job.fields and not self.sheet.is_folder else text

    def file_of(self, identifier: str) -> Path | None:
        """Return the path of a row's document, or None if the job does not read documents."""
        if not self.sheet.is_folder:
            return None
        source, name = (
            Path(self.results.job.input),
            self.sheet.places[self.results.first_rows[identifier]],
        )
        return source / name if source.is_dir() else source

    def _prediction(self, identifier: str) -> Prediction:
        """Return a row's prediction. For an accepted row, use the one frozen by its audit."""
        if self.statuses[self.results.first_rows[identifier]] == "accepted":
            audits = (x for x in reversed(self.store.audits.values()) if identifier in x.rows)
            if audit := next((x for x in audits if x.outcome in ("passed", "partly")), None):
                return Prediction(*audit.rows[identifier][1:])
        return self.results.predictions.get(identifier) or Prediction()

    def _head(self, identifier: str) -> Record:
        number = self.results.first_rows[identifier]
        version, name = version_of(self.store, identifier), self.results.rows[number].get("name")
        return {"id": identifier, "number": number + 1, "name": name, "version": version}

    def card(self, identifier: str, batch_name: str = "") -> Record:
        results, store, text = self.results, self.store, self.text_of(identifier)
        batch = store.batches.get(batch_name, {})
        is_draw = batch.get("drawn") == AUDIT
        labels = (
            [] if is_draw or identifier in batch.get(SHARED, []) else store.standing(identifier)
        )
        prediction = Prediction() if is_draw or self.is_blind else self._prediction(identifier)
        ranked = sorted(prediction.shares, key=lambda each: -prediction.shares[each])
        likeliest = [*results.job.answer_type.labels_in(prediction.answer), *ranked]
        card = self._head(identifier) | {
            "text": text,
            "batch": batch_name,
            "why": STAGES.get(batch.get("drawn", ""), ("", ""))[1],
            "labels": [{"label": each.label, "source": source_of(each)} for each in labels],
            "answer": prediction.answer,
            "suggestions": list(dict.fromkeys(likeliest))[:_SUGGESTIONS],
            "maySkip": may_skip(store, identifier),
        }
        if fields := results.job.field_types:
            card["isDocument"] = self.sheet.is_folder
            card["pieces"] = Document(results, text).pieces()
            card["names"] = {x: names_used(store, x) for x in fields if fields[x] == "text"}
            card["doubts"] = {name: x.get("doubt", "") for name, x in prediction.evidence.items()}
        return card

    def _answer(self, identifier: str) -> Gold | None:
        if labels := [x.label for x in self.store.standing(identifier) if x.label is not None]:
            return labels[-1]
        return None if self.is_blind else self._prediction(identifier).answer

    def _status(self, identifier: str) -> str:
        settled = self.store.settled
        if identifier in settled.conflicts or identifier in settled.skipped:
            return "conflict" if identifier in settled.conflicts else "skipped"
        is_given = bool(self.store.standing(identifier))
        status = self.statuses[self.results.first_rows[identifier]]
        return "given" if is_given else "review" if status == "given" else status

    def find(self, texts: list[str], query: str, status: str, label: str, start: int) -> Record:
        """Return one page of matching rows. `texts` holds the searchable text of every row."""
        results, terms = self.results, search_terms(query)
        ids = [*dict.fromkeys(row["id"] for row in results.rows if row["id"])]
        doubted = {*disputed(results, self.store)} if status == "disagreements" else set[str]()

        def matches(identifier: str) -> bool:
            number = results.first_rows[identifier]
            names = (
                (str(number + 1), searchable(results.rows[number].get("name", ""))) if terms else ()
            )
            if not all(term in texts[number] or term in names for term in terms):
                return False
            if status == "disagreements":
                return identifier in doubted or self._status(identifier) == "conflict"
            is_of_label = not label or label in results.job.answer_type.labels_in(
                self._answer(identifier)
            )
            return is_of_label and status in ("", self._status(identifier))

        found = list(filter(matches, ids))
        listed = [
            self._head(each)
            | {"text": excerpt(self.text_of(each)), "answer": self._answer(each)}
            | {"status": "disputed" if each in doubted else self._status(each)}
            for each in found[start : start + LISTED_ROWS]
        ]
        return {"count": len(found), "rows": listed, "pageRows": LISTED_ROWS}

    def bulk_groups(self, statuses: list[str]) -> dict[str, list[str]]:
        """Return the ids of unlabelled texts, grouped by prediction, the most confident first."""
        results, out, groups = self.results, self.store.rows_out(), defaultdict(list)
        for identifier in dict.fromkeys(results.unlabelled(self.store)):
            number, answer = results.first_rows[identifier], results.prediction(identifier).answer
            is_test_row = results.rows[number]["role"] in ("certifies", "skipped")
            is_open = self.statuses[number] in statuses and identifier not in out
            if isinstance(answer, str) and is_open and not is_test_row:
                groups[answer].append(identifier)
        return {k: sorted(its, key=lambda x: -self._confidence(x)) for k, its in groups.items()}

    def _confidence(self, identifier: str) -> float:
        return self.results.prediction(identifier).confidence or 0

    def bulk_page(self, statuses: list[str], wanted: str) -> Record:
        """Return a page of rows predicted as `wanted`, or else the most confident page."""
        groups = self.bulk_groups(statuses)
        worths = {k: sum(map(self._confidence, its[:BULK_ROWS])) for k, its in groups.items()}
        label = wanted if wanted in groups else max(worths, key=worths.__getitem__, default="")
        rows = [
            self._head(x) | {"text": self.text_of(x)} for x in groups.get(label, [])[:BULK_ROWS]
        ]
        return {
            "label": label,
            "rows": rows,
            "groups": sorted((k, len(x)) for k, x in groups.items()),
        }
