"""Downloads from the Hugging Face hub.

The hub's own client starts a file afresh in each process, so the transfer is done here.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

import requests
from huggingface_hub import constants, hf_hub_url
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from safetensors import SafetensorError, safe_open
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from bureau.files.errors import BureauError, warn
from bureau.files.records import file_digest

ATTEMPTS = 4
SHA256_LENGTH = 64
_LONGEST_WAIT = 600  # Seconds. The hub counts requests in windows of five minutes.


class NotOnHubError(BureauError):
    """The hub answered that it has no such file."""


def is_whole(path: Path) -> bool:
    """These two formats show when they are cut short. A GGUF file has a checksum beside it."""
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safe_open(path, framework="numpy")
    except (FileNotFoundError, ValueError, SafetensorError):
        return False
    return path.exists()


def download(repo: str, revision: str, name: str, folder: Path) -> Path:
    """The file's path under `folder`. A transfer that was cut goes on where it stopped."""
    target = folder / name
    if is_whole(target):
        return target
    if target.exists():
        warn(f"{target} is damaged, and is fetched again")
    place = f"{name} of {repo} at revision {revision}"
    if constants.HF_HUB_OFFLINE:
        raise BureauError(f"{place} is not in {folder}, and HF_HUB_OFFLINE is set")
    url = hf_hub_url(repo, name, revision=revision)
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _transfer(url, target, place)
            break
        except requests.RequestException as error:
            wait = _asked_wait(error.response)
            if attempt == ATTEMPTS or wait > _LONGEST_WAIT:
                raise _failure(place, error, wait) from None
            if wait:
                warn(f"the hub is busy, and asks for a wait of {wait:.0f} s")
            time.sleep(max(attempt, wait))
    return target


def _asked_wait(response: requests.Response | None) -> float:
    """The seconds in its Retry-After header, which may also be a date."""
    with suppress(InvalidHeader):
        if response is not None and (header := response.headers.get("Retry-After")):
            return Retry().parse_retry_after(header)
    return 0


def _failure(place: str, error: requests.RequestException, wait: float) -> BureauError:
    response = error.response
    cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
    advice = f"The hub asks for a wait of {wait:.0f} s, so" if wait else "Check the connection and"
    return BureauError(
        f"cannot download {place} ({cause}). {advice} run again: "
        "the download goes on where it stopped"
    )


def _refusal(response: requests.Response, place: str) -> BureauError:
    """A gated model and a wrong name can both get HTTP 401. A header tells them apart."""
    start = f"the hub refuses {place} (HTTP {response.status_code})"
    match response.headers.get("X-Error-Code"):
        case "GatedRepo":
            return BureauError(
                f"{start}: the model is gated. Accept its terms on its page, and set HF_TOKEN"
            )
        case "RepoNotFound":
            return NotOnHubError(
                f"{start}: there is no such repository. Check `repo`; a private one needs HF_TOKEN"
            )
        case "RevisionNotFound":
            return NotOnHubError(f"{start}: the repository has no such revision. Check `revision`")
        case "EntryNotFound":
            return NotOnHubError(f"{start}: the repository has no such file")
    return NotOnHubError(
        f"{start}. Check the names, set HF_TOKEN if the model is gated, "
        "or give a local GGUF file as `path`"
    )


def _transfer(url: str, target: Path, place: str) -> None:
    headers = {**build_hf_headers(), "Accept-Encoding": "identity"}
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    head = requests.head(url, headers=headers, timeout=timeout, allow_redirects=True)
    if head.status_code in (401, 403, 404):
        raise _refusal(head, place)
    head.raise_for_status()
    # A large file's checksum is on the hub's redirect; the store behind it has a tag of its own.
    linked = [
        hop.headers["X-Linked-Etag"] for hop in head.history if "X-Linked-Etag" in hop.headers
    ]
    tag = "".join(filter(str.isalnum, [*linked, head.headers.get("ETag", "")][0]))
    size = int(head.headers.get("Content-Length", 0))

    # The tag is in the name, so that two versions of a file are never joined.
    partial = target.with_name(f"{target.name}.{tag[:16]}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    have = partial.stat().st_size if partial.exists() else 0
    if have < size or not size:
        wanted = {**headers, "Range": f"bytes={have}-"} if have and size else headers
        with requests.get(url, headers=wanted, timeout=timeout, stream=True) as response:
            response.raise_for_status()
            _save(response, partial, have if response.status_code == 206 else 0, size, target.name)
    if partial.stat().st_size < size:
        raise requests.ConnectionError
    if len(tag) == SHA256_LENGTH and file_digest(partial) != tag:
        partial.unlink()
        raise BureauError(f"{place} arrived damaged (wrong SHA-256); run again")
    partial.replace(target)


def _save(response: requests.Response, partial: Path, have: int, size: int, label: str) -> None:
    with (
        partial.open("ab" if have else "wb") as file,
        tqdm(desc=label, total=size, initial=have, unit="B", unit_scale=True, mininterval=1) as bar,
    ):
        for chunk in response.iter_content(1 << 18):
            file.write(chunk)
            bar.update(len(chunk))
