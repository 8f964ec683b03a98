"""HTTP calls to a server, and a message for each way in which they fail."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Lock, Semaphore
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from bureau.files.errors import BureauError, warn
from bureau.files.records import Record

_PASSING_FAULTS = (408, 429, 502, 503, 504)  # `post` itself tries again after 500.
_LONGEST_WAIT = 60
_PEEK_SECONDS = 10
_TOO_LONG = re.compile(r"context.{0,20}(size|length|window)", re.IGNORECASE)
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


@dataclass(frozen=True)
class Server:
    """An entry under `models` that has a `url`."""

    url: str
    model: str
    revision: str
    key_variable: str = ""
    concurrency: int = 4
    timeout_seconds: float = 300
    retries: int = 4
    billions: float = 1
    template_options: Record = field(default_factory=dict)


class UnansweredError(BureauError):
    """A failure of one request only. Its message must read well after "the task is"."""


class TooLongError(UnansweredError):
    """The prompt does not fit the server's context."""


class BadRequestError(BureauError):
    """The server refuses some field of the call."""


def _key_of(server: Server) -> str:
    if not server.key_variable:
        return ""
    key = os.environ.get(server.key_variable, "").strip()
    # requests would quote a key that it cannot put in a header.
    if not re.fullmatch("[!-~]+", key):
        raise BureauError("the variable that `key_variable` names is not set, or holds no key")
    address = urlsplit(server.url)
    if address.scheme == "http" and not _LOOPBACK.fullmatch(address.hostname or ""):
        warn(f"{server.url} is not https, so the key and your texts travel unencrypted")
    return key


def _is_full(response: requests.Response) -> bool:
    return response.status_code == 500 and bool(_TOO_LONG.search(response.text))


class Client:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._key = _key_of(server)
        self._queue, self._places = Lock(), Semaphore(server.concurrency)
        self._session = session = self._new_session()
        retry = Retry(
            server.retries,
            allowed_methods=None,
            status_forcelist=_PASSING_FAULTS,
            backoff_factor=1,
            backoff_max=_LONGEST_WAIT,
            backoff_jitter=0.5,
            retry_after_max=_LONGEST_WAIT,
            raise_on_status=False,
        )
        adapter = HTTPAdapter(pool_maxsize=server.concurrency, max_retries=retry)
        session.mount("http://", adapter)
        session.mount("https://", adapter)

    def _new_session(self) -> requests.Session:
        session = requests.Session()
        # A proxy in the environment would get the texts, and the config does not name it.
        session.trust_env = False
        session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        if self._key:
            session.headers["Authorization"] = f"Bearer {self._key}"
        return session

    def close(self) -> None:
        self._session.close()

    def peek(self, url: str) -> str:
        """Return the text of a page that may not exist, or "" after any failure, with no retry."""
        seconds = min(_PEEK_SECONDS, self.server.timeout_seconds)
        with suppress(requests.RequestException), self._new_session() as session:
            response = session.get(url, timeout=seconds, allow_redirects=False)
            return response.text if response.status_code == 200 else ""
        return ""

    def _send(self, url: str, body: Record, places: int) -> requests.Response:
        """Wait until `places` of the concurrent slots are free, and hold them during the call."""
        server = self.server
        with self._queue:
            for _ in range(places):
                self._places.acquire()
        try:
            return self._session.post(
                url,
                json={"model": server.model, **body},
                timeout=server.timeout_seconds,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise BureauError(f"{server.url}: {self._cause(error)}") from None
        finally:
            self._places.release(places)

    def post(self, url: str, body: Record) -> Record:
        response = self._send(url, body, 1)
        # llama-server's calls share one context, and all fail when it is full. One alone may fit.
        for attempt in range(max(self.server.retries, _is_full(response))):
            if response.status_code == 500:
                time.sleep(min(2**attempt - 1, _LONGEST_WAIT))
                places = self.server.concurrency if _is_full(response) else 1
                response = self._send(url, body, places)
        if response.status_code != 200:
            raise self._refusal(response)
        with self.reading():
            return dict(response.json())

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn any error from parsing a malformed reply into one clear message."""
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
            message = f"{self.server.url}: its reply is not a chat completion; check the url"
            raise BureauError(message) from None

    def _cause(self, error: requests.RequestException) -> str:
        tries = f"(tried {self.server.retries + 1} times). Finished replies are cached"
        if isinstance(error, requests.exceptions.SSLError):
            return "no trusted TLS connection; REQUESTS_CA_BUNDLE can name your own authority"
        if "timed out" in str(error):
            return f"no answer within {self.server.timeout_seconds} s {tries}"
        return f"cannot be reached {tries}"

    def _refusal(self, response: requests.Response) -> BureauError:
        said = response.text
        with suppress(ValueError, LookupError, TypeError):
            error = response.json()["error"]
            said = error if isinstance(error, str) else str(error["message"])
        if self._key:
            said = said.replace(self._key, "(the key)")
        said = " ".join("".join(c if c.isprintable() else " " for c in said).split())[:300]
        code = response.status_code
        if code == 413 or (code in (400, 500) and _TOO_LONG.search(said)):
            return TooLongError(f"too long: the server says: {said}")
        if "token repeat limit" in said:  # Ollama gives up on a model that repeats itself.
            return UnansweredError(f"unanswered: the server says: {said}")
        hints = {401: "; check `key_variable`", 404: "; check `model`, and that `url` ends in /v1"}
        hint = "; redirects are not followed" if response.is_redirect else hints.get(code, "")
        fault = BadRequestError if code in (400, 422) else BureauError
        return fault(f"{self.server.url}: HTTP {code} ({said}){hint}")
