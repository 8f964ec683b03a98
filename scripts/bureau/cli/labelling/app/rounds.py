"""The queue of rows to label, and the background work that keeps it and the output up to date.

Selecting rows, fitting the classifier and running the workflow each take longer than a user should
wait between two rows. Each therefore has its own thread, and works on a snapshot of the store.
"""

import sys
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import NamedTuple

from bureau.cli.labelling.app.progress import Progress, progress_of
from bureau.cli.labelling.app.server import message_of
from bureau.cli.labelling.session import Session
from bureau.files.errors import BureauError, describe
from bureau.jobs.labels.importers.decisions import version_of
from bureau.jobs.labels.store import Store
from bureau.jobs.learning.batches import AUDIT, Batch
from bureau.jobs.learning.results import Results

_BATCH_ROWS, _LEAST_QUEUED = 25, 10
_REFIT_SHARE, _LEAST_TO_REFIT = 0.25, 5  # Refit once the labelled rows have grown by this much.
_PAUSE_SECONDS = 15  # The output is written when the user pauses for this long.
_POLL_SECONDS = 0.1


class Queued(NamedTuple):
    id: str
    version: str  # The row leaves the queue once its labels differ from this version.
    batch: str


class Rounds:
    def __init__(self, session: Session) -> None:
        self._session, self._lock = session, session.lock
        self._queue, self._first = list[Queued](), list[Queued]()
        self._planned_from: Results | None = None
        self._wants_plan, self._wants_fit, self._wants_output = Event(), Event(), Event()
        self._planning, self._fitting = Lock(), Lock()
        self._edits = SimpleQueue[tuple[Callable[[], str], Future[str]]]()
        self._unfitted = self._unwritten = int(session.is_behind())
        self._changed_at, self._is_planned, self._was_promised = 0.0, False, False
        self.batch, self.fault, self.is_writing, self.is_editing = Batch(), "", False, False
        self.progress: Progress
        self._plan()

    @property
    def is_blind(self) -> bool:
        """Return whether predictions are hidden. During an audit, any row may be drawn next."""
        return self.batch.drawn == AUDIT

    @property
    def is_written(self) -> bool:
        return not self._unwritten and not self.is_writing

    @property
    def is_waiting(self) -> bool:
        """Return whether an empty queue may still be filled."""
        return not self._is_planned or self.batch.needs_refit or bool(self._unfitted)

    def queued(self) -> list[Queued]:
        store = self._session.store
        return [x for x in (*self._first, *self._queue) if x.version == version_of(store, x.id)]

    def ask_first(self, batches: dict[str, str]) -> None:
        """Put rows at the front of the queue. `batches` maps each row's id to its batch's name."""
        store, waiting = self._session.store, {*self.queued()}
        rows = [Queued(each, version_of(store, each), batch) for each, batch in batches.items()]
        self._first = [*rows, *(x for x in self._first if x in waiting and x.id not in batches)]

    def note_change(self, rows: int, is_correction: bool) -> None:
        """Record that the labels of some rows changed, and schedule the selection of more rows.

        A correction can invalidate an existing promise, so it also updates the output at once.
        """
        self._unfitted, self._unwritten = self._unfitted + rows, self._unwritten + rows
        self._changed_at, self._is_planned = time.monotonic(), False
        self._wants_plan.set()
        if is_correction and self._was_promised:
            self._wants_output.set()

    def write_output(self) -> None:
        """Bring the files up to date now. This also retries a run that failed."""
        if self.fault or self._unwritten:
            self.fault = ""
            self._wants_output.set()

    def edit_labels(self, edit: Callable[[], str]) -> str:
        """Apply an edit to the label set between two runs, and return its message."""
        self._edits.put((edit, outcome := Future[str]()))
        return outcome.result()

    def _take(self, batch: Batch, results: Results, snapshot: Store) -> None:
        """Replace the queue with the batch, unless the current queue is still usable.

        Every new batch adds a line to the ledger, so needless ones are avoided.
        """
        is_alike = (batch.drawn, batch.audit) == (self.batch.drawn, self.batch.audit)
        has_enough = len(self.queued()) >= min(_LEAST_QUEUED, len(batch.ids))
        serves = batch.ids and is_alike and has_enough and results is self._planned_from
        if not serves and not batch.needs_refit:
            name, self._planned_from = self._session.hand_out(batch), results
            self._queue = [Queued(each, version_of(snapshot, each), name) for each in batch.ids]
        self.batch = batch

    def _plan(self) -> None:
        session = self._session
        with self._planning:
            if self.is_editing:  # The run after an edit failed, so the results have the old labels.
                return
            results, snapshot = session.snapshot()
            seen = len(snapshot.events)
            batch = session.next_batch(results, snapshot, _BATCH_ROWS)
            progress = progress_of(results, snapshot, batch)
            with self._lock:
                is_current = len(session.store.events) == seen and session.results is results
                # An audit may be opened or closed only on the basis of the current labels.
                if snapshot.events[seen:] and not is_current:
                    self._wants_plan.set()
                    return
                session.store.add(*snapshot.events[seen:])
                self._take(batch, results, snapshot)
                self.progress, self._is_planned = progress, is_current
                self._schedule(batch, progress)

    def _schedule(self, batch: Batch, progress: Progress) -> None:
        if not self._is_planned:
            self._wants_plan.set()
        if self.fault:
            return
        due = min(_BATCH_ROWS, max(_LEAST_TO_REFIT, _REFIT_SHARE * progress["labelled"]))
        if batch.needs_refit or (self._unfitted >= due and not self.is_blind):
            self._wants_fit.set()
        is_promised, is_over = bool(progress["promise"]), not batch.ids and not batch.needs_refit
        if self._unwritten and (is_over or is_promised != self._was_promised):
            self._wants_output.set()
        self._was_promised = is_promised

    def _fit(self) -> None:
        with self._fitting:
            taken = self._unfitted
            if self.is_editing or not self._session.refit():
                # A run in progress may make another unnecessary, and it replans when it ends.
                if not self.is_writing and not self.fault:
                    self._wants_output.set()
                return
        with self._lock:
            self._unfitted, self._is_planned = max(0, self._unfitted - taken), False
            self._wants_fit.clear()
        self._wants_plan.set()

    def _write(self, run: Callable[[], object]) -> None:
        with self._lock:
            self._wants_output.clear()
            self.is_writing, self.fault, taken = True, "", self._unwritten
        try:
            run()
            with self._lock:
                self._unfitted = self._unwritten = self._unwritten - taken
                self._is_planned = self.is_editing = False
        finally:
            self.is_writing = False
        self._wants_plan.set()

    def _edit(self, edit: Callable[[], str], outcome: Future[str]) -> None:
        """Apply a label edit and rerun the job, blocking other uses of the outdated results."""
        with self._planning, self._fitting:
            try:
                with self._lock:
                    message = edit()
                    self.is_editing, self._unwritten = True, self._unwritten + 1
                    self._queue, self._first, self._is_planned = [], [], False
            except Exception as error:  # The waiting request reports the error.
                return outcome.set_exception(error)
            self._guarded(lambda: self._write(self._session.refresh_labels))
            return outcome.set_result(message)

    def _guarded(self, action: Callable[[], None]) -> None:
        """Run an action and record any failure, so that the page does not wait forever."""
        try:
            action()
        except (BureauError, OSError) as error:
            print(describe(error), file=sys.stderr)
            self.fault = message_of(error)
        except Exception as error:
            traceback.print_exc()
            self.fault = f"an internal error ({error!r})"

    def _whenever(self, wanted: Event, action: Callable[[], None]) -> None:
        while wanted.wait():
            wanted.clear()
            self._guarded(action)

    def _next_run(self) -> None:
        with suppress(Empty):
            self._edit(*self._edits.get(timeout=_POLL_SECONDS))
        is_pause = time.monotonic() - self._changed_at > _PAUSE_SECONDS
        if self._wants_output.is_set() or (self._unwritten and is_pause and not self.fault):
            self._write(self._session.refresh)

    def work_until_stopped(self) -> None:
        """Do the background work until Ctrl-C. The workflow runs here so that Ctrl-C stops it."""
        for work in (self._wants_plan, self._plan), (self._wants_fit, self._fit):
            Thread(target=self._whenever, args=work, daemon=True).start()
        with suppress(KeyboardInterrupt):
            while True:
                self._guarded(self._next_run)
        # The last run must see a store that no longer changes.
        self._planning.acquire()
        with self._lock:
            self.is_editing = True
