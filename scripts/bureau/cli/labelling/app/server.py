"""The app's HTTP server, which listens on loopback and requires a secret token in the URL."""

import json
import os
import secrets
import sys
import webbrowser
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from bureau.files.errors import BureauError, describe
from bureau.files.records import Record

HOST = "127.0.0.1"
Route = Callable[[Record], Record]
_ASSETS = Path(__file__).with_name("assets")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_MOST_BYTES = 1 << 20
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# A request must not wait long for a thread that is fitting the classifier.
_SWITCH_SECONDS = 0.0005


def message_of(error: BureauError | OSError) -> str:
    return describe(error).removeprefix("bureau: ")


class AppServer(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__((HOST, port), _Handler)
        self.token, self.routes = secrets.token_urlsafe(24), dict[str, Route]()
        self.address = f"http://{HOST}:{self.server_port}/{self.token}/"
        self.files = {path.name: path for path in _ASSETS.iterdir()} | {"": _ASSETS / "app.html"}


class _Handler(BaseHTTPRequestHandler):
    server: AppServer
    timeout = 30
    disable_nagle_algorithm = True

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for header in (_HEADERS | own).items():
            self.send_header(*header)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def _reply(self, status: HTTPStatus, reply: Mapping[str, object]) -> None:
        self._send(status, json.dumps(reply).encode(), "application/json")

    def _name(self) -> str | None:
        """Return the name of the requested file or route, or reject the request and return None.

        The Host header is checked to prevent DNS rebinding. Its port is not checked, because an SSH
        tunnel may forward any local port here.
        """
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        token, slash, name = self.path.removeprefix("/").partition("/")
        if (
            host.partition(":")[0] in (HOST, "localhost")
            and (origin == f"http://{host}" or (origin is None and self.command == "GET"))
            and secrets.compare_digest(token.encode(), self.server.token.encode())
            and slash
        ):
            return name
        self._send(HTTPStatus.FORBIDDEN, b"Open the address that Bureau printed.", "text/plain")
        return None

    def do_GET(self) -> None:
        if (name := self._name()) is None:
            return
        if path := self.server.files.get(name):
            self._send(HTTPStatus.OK, path.read_bytes(), _TYPES[path.suffix])
        else:
            self._reply(HTTPStatus.NOT_FOUND, {"error": "there is no such page"})

    def do_POST(self) -> None:
        if (name := self._name()) is None:
            return
        try:
            if not 0 < (size := int(self.headers.get("Content-Length", ""))) <= _MOST_BYTES:
                raise ValueError
            request, routes = json.loads(self.rfile.read(size)), self.server.routes
            reply = routes[name](request) if routes else {"isStarting": True}
        except (BureauError, OSError) as error:
            self._reply(HTTPStatus.CONFLICT, {"error": message_of(error)})
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self._reply(HTTPStatus.BAD_REQUEST, {"error": "the request could not be read"})
        else:
            self._reply(HTTPStatus.OK, reply)

    def log_message(self, *_: object) -> None:
        """Log nothing, because a request's path contains the secret token."""


def _open_browser(address: str, path: Path) -> None:
    """Open the address through a private file, since other users can read command arguments."""
    path.unlink(missing_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(f'<meta http-equiv="refresh" content="0; url={address}">')
    webbrowser.open(path.as_uri())


@contextmanager
def serving(port: int, folder: Path) -> Iterator[AppServer]:
    """Start the server and print its address. The page waits until the routes are set."""
    try:
        server = AppServer(port)
    except (OSError, OverflowError) as error:
        raise BureauError(f"cannot listen on port {port}: {error}") from None
    sys.setswitchinterval(_SWITCH_SECONDS)
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        print(f"Label at {server.address}", flush=True)
        try:
            if sys.stdout.isatty() and (sys.platform == "darwin" or "DISPLAY" in os.environ):
                _open_browser(server.address, folder / "label.html")
            yield server
        finally:
            server.shutdown()
            (folder / "label.html").unlink(missing_ok=True)
