"""The labelling screen, served on loopback to the one user who has its address."""

import json
import os
import secrets
import sys
import webbrowser
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from bureau.cli.labelling.session import Session
from bureau.files.errors import BureauError, describe, show
from bureau.files.records import Record
from bureau.jobs.answer_types import Gold
from bureau.jobs.certification.decide import settle
from bureau.jobs.labels.importers.batches import annotation, latest_batch, options_of, read_typed
from bureau.jobs.learning.batches import AUDIT
from bureau.report.page.labelling import render_labelling

HOST = "127.0.0.1"
_BATCH_ROWS = 25  # And so many new labels start a refit.
_MOST_BYTES = 1 << 20
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class LabellingServer(ThreadingHTTPServer):
    def __init__(self, session: Session, port: int) -> None:
        super().__init__((HOST, port), _Handler)
        self.session, self.path = session, f"/{secrets.token_urlsafe(24)}/"
        self.address = f"http://{HOST}:{self.server_port}{self.path}"
        self.wants_run, self.is_running = Event(), False
        self.changes = 0  # Since the last run began.
        self.fault, self._was_promised, self._is_auditing = "", False, False

    def page(self) -> str:
        session = self.session
        batch = session.next_batch(_BATCH_ROWS)
        session.hand_out(batch)
        self._is_auditing = batch.drawn == AUDIT
        is_promised = settle(session.results, session.store).certificate is not None
        self._was_promised |= is_promised
        is_behind = batch.needs_refit or ((is_promised or not batch.ids) and self.changes > 0)
        if is_behind and not self.is_running and not self.fault:
            self.wants_run.set()
        is_waiting = not batch.ids and (is_behind or self.is_running)
        return render_labelling(session.results, session.store, batch, is_waiting, self.fault)

    def _record(self, identifier: str, label: Gold | None) -> None:
        """Store a label in the place of those that the row has. A skip replaces nothing."""
        results, store = self.session.results, self.session.store
        standing = store.standing(identifier)
        if (
            label is None
            and any(x.label for x in standing)
            and identifier not in store.settled.conflicts
        ):
            raise BureauError("this row has a label; undo that, or give it another")
        new = annotation(
            results,
            store,
            identifier,
            label,
            "browser",
            latest_batch(store, identifier),
            self.session.annotator,
        )
        copy = sum(each.id == identifier for each in store.history)
        replaces = [] if label is None else [each.key for each in standing]
        store.add(replace(new, copy=copy, replaces=replaces).to_event())

    def take(self, change: Record) -> None:
        results, store, identifier = self.session.results, self.session.store, change["id"]
        if identifier not in results.first_rows:
            raise BureauError("the file no longer has this row; load the page again")
        if change["event"] == "undo":
            own = [each for each in store.standing(identifier) if not each.is_from_file]
            store.add(*(each.withdrawal() for each in own[-1:]))
        elif change["event"] == "skip":
            self._record(identifier, None)
        else:
            cell, conventions = change["label"], results.plan["shared"]["conventions"]
            self._record(
                identifier, read_typed(store, [cell], options_of(results, store), conventions)
            )
        self.changes, self.fault = self.changes + 1, ""
        # Once there is a promise, any label may change it, and the files must say so at once.
        if self._was_promised or (self.changes >= _BATCH_ROWS and not self._is_auditing):
            self.wants_run.set()


class _Handler(BaseHTTPRequestHandler):
    server: LabellingServer
    timeout = 30

    def _send(self, status: HTTPStatus, text: str = "", kind: str = "plain") -> None:
        body = text.encode()
        self.send_response(status)
        own = {"Content-Type": f"text/{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for header in (_HEADERS | own).items():
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def _is_allowed(self) -> bool:
        """The host is checked against another site's name for this address. Any local port may
        lead here through an SSH tunnel."""
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        is_allowed = (
            host.partition(":")[0] in (HOST, "localhost")
            and origin in (f"http://{host}", *[None] * (self.command == "GET"))
            and secrets.compare_digest(self.path.encode(), self.server.path.encode())
        )
        if not is_allowed:
            self._send(HTTPStatus.FORBIDDEN, "Open the address that `bureau label` printed.")
        return is_allowed

    def do_GET(self) -> None:
        if not self._is_allowed():
            return
        try:
            with self.server.session.lock:
                page = self.server.page()
        except (BureauError, OSError) as error:
            self._send(HTTPStatus.INTERNAL_SERVER_ERROR, describe(error))
        else:
            self._send(HTTPStatus.OK, page, "html")

    def do_POST(self) -> None:
        if not self._is_allowed():
            return
        try:
            if not 0 < (size := int(self.headers.get("Content-Length", ""))) <= _MOST_BYTES:
                raise ValueError
            change = json.loads(self.rfile.read(size))
            with self.server.session.lock:
                self.server.take(change)
        except (BureauError, OSError) as error:
            self._send(HTTPStatus.CONFLICT, describe(error).removeprefix("bureau: "))
        except (ValueError, KeyError, TypeError, RecursionError):
            self._send(HTTPStatus.BAD_REQUEST, "that is no label")
        else:
            self._send(HTTPStatus.OK)

    def log_message(self, *_: object) -> None:
        """A request's path holds the token."""


def _open_browser(server: LabellingServer) -> None:
    """Through a private file, as other users can read a command's arguments."""
    path = server.session.work / "label.html"
    path.unlink(missing_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(f'<meta http-equiv="refresh" content="0; url={server.address}">')
    webbrowser.open(path.as_uri())


def _refit_when_wanted(server: LabellingServer) -> None:
    while server.wants_run.wait():
        with server.session.lock:
            server.wants_run.clear()
            is_due = server.changes >= _BATCH_ROWS
            server.is_running, server.changes = True, 0
        try:
            if is_due:
                server.session.refit()  # The next batch need not wait for the files.
            # Without an audit the report has no promise to keep up with, and can wait.
            server.session.refresh(with_report=bool(server.session.store.audits))
        except (BureauError, OSError) as error:
            print(describe(error), file=sys.stderr)
            server.fault = str(error)
        server.is_running = False


def serve(session: Session, port: int) -> None:
    try:
        server = LabellingServer(session, port)
    except (OSError, OverflowError) as error:
        raise BureauError(f"cannot listen on port {port}: {error}") from None
    server.changes = int(session.is_behind())
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        print(f"Label at {server.address}", flush=True)
        print("Each label is saved at once. Ctrl-C stops, and updates the output.", flush=True)
        if sys.stdout.isatty() and (sys.platform == "darwin" or "DISPLAY" in os.environ):
            _open_browser(server)
        with suppress(KeyboardInterrupt):
            _refit_when_wanted(server)
        server.shutdown()
    (session.work / "label.html").unlink(missing_ok=True)
    show(*session.refresh())
