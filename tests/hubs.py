"""A model hub on loopback."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants

COMMIT = "c0" * 20


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server, name = self.server, self.path.split("/", 5)[-1]
        name = self.path if self.path in server.files else name
        if server.refusals:
            status, headers = server.refusals.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            return b""
        if name not in server.files:
            self.send_error(404)
            return b""
        data = server.files[name]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(data) - start))
        self.send_header("X-Repo-Commit", COMMIT)
        checksum = hashlib.sha256(data).hexdigest()
        self.send_header("ETag", f'"{checksum[::-1]}"')
        if not server.is_mirror:
            self.send_header("X-Linked-Etag", f'"{checksum}"')
        self.end_headers()
        if self.command == "GET":
            server.transfers.append((name, start))
        return server.garble(data[start:])

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@contextmanager
def serving(files):
    """`files` are by name, or by the whole path of their address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.transfers, server.garble = files, [], bytes
        server.is_mirror = False
        server.refusals = []  # A status and headers for each of the next calls.
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def as_the_hub(files, folder, monkeypatch):
    """Serve this process, with empty folders for Bureau's models and for the hub's own cache."""
    with serving(files) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        path = "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + path)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(folder / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("BUREAU_MODELS", str(folder / "models"))
        server.waits = []
        monkeypatch.setattr("time.sleep", server.waits.append)
        yield server
