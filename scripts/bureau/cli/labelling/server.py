"""The labelling screen, served on loopback to the one user who has its address."""

import json
import os
import secrets
import sys
import webbrowser
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from bureau.cli.labelling.session import Session
from bureau.files.errors import BureauError, describe
from bureau.files.records import Record
from bureau.jobs.batches import options_of, read_typed
from bureau.jobs.rounds import begin, hand_out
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
        self.fault = ""

    def page(self) -> str:
        session = self.session
        batch = session.next_batch(_BATCH_ROWS)
        hand_out(batch, session.ledger)
        is_behind = batch.needs_refit or (not batch.ids and self.changes > 0)
        if is_behind and not self.is_running and not self.fault:
            self.wants_run.set()
        is_waiting = not batch.ids and (is_behind or self.is_running)
        return render_labelling(
            session.results, session.ledger, session.texts, batch, is_waiting, self.fault
        )

    def take(self, change: Record) -> None:
        session, identifier = self.session, change["id"]
        results, ledger = session.results, session.ledger
        if identifier not in session.rows:
            raise BureauError("the file no longer has this row; load the page again")
        if change["event"] == "undo":
            ledger.add({"event": "undo", "id": identifier})
        elif change["event"] == "skip":
            session.record({identifier: None})
        else:
            cell, conventions = change["label"], results.tuning["shared"]["conventions"]
            label = read_typed(results.job, [cell], options_of(results, ledger), conventions)
            session.record({identifier: label})
        self.changes, self.fault = self.changes + 1, ""
        if self.changes >= _BATCH_ROWS and ledger.frozen is None:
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
            server.is_running, server.changes = True, 0
        try:
            server.session.refresh(with_report=False)
        except (BureauError, OSError) as error:
            print(describe(error), file=sys.stderr)
            server.fault = str(error)
        server.is_running = False


def serve(session: Session, port: int) -> None:
    try:
        server = LabellingServer(session, port)
    except (OSError, OverflowError) as error:
        raise BureauError(f"cannot listen on port {port}: {error}") from None
    begin(session.results, session.ledger)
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
    print(*session.refresh(), sep="\n")
