"""Downloads from the Hugging Face hub into Bureau's folder of models.

A file in the client's cache under HF_HOME is copied from there, and nothing is added to that cache.
A file that a stopped run had begun is downloaded again from its start.
"""

import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

# The client reads these as it is imported. Its telemetry tells the hub which other tools run here,
# and its Xet transfers have not been tested with Bureau.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")

import httpx2
import huggingface_hub as hf
from huggingface_hub import errors
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from safetensors import SafetensorError, safe_open

from bureau.files.errors import BureauError, warn
from bureau.files.records import file_digest
from bureau.models.progress import ByteBar

_COMMIT = re.compile("[0-9a-f]{40}")
_SHA256 = re.compile("[0-9a-f]{64}")
_WEIGHTS = (".gguf", ".safetensors")
_HEAD_SECONDS = 10
_ADVICE = {
    errors.GatedRepoError: "the model is gated. Accept its terms on its page, and set HF_TOKEN",
    errors.RepositoryNotFoundError: (
        "there is no such repository. Check `repo`; a private one needs HF_TOKEN"
    ),
    errors.RevisionNotFoundError: "the repository has no such revision. Check `revision`",
}


class NotOnHubError(BureauError):
    """The hub answered that the repository has no such file."""


def is_whole(path: Path) -> bool:
    """Return whether the file exists and, if it is JSON or safetensors, is not truncated.

    A GGUF file is checked elsewhere, against the checksum that is stored beside it.
    """
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".safetensors":
            safe_open(path, framework="numpy")
    except (FileNotFoundError, ValueError, SafetensorError):
        return False
    return path.exists()


def download(repo: str, revision: str, name: str, folder: Path) -> Path:
    """Return the file's path under `folder`, and fetch it unless it is there and whole."""
    target = folder / name
    if not is_whole(target):
        if target.exists():
            warn(f"{target} is damaged, and is fetched again")
        fetch(repo, revision, name, folder)
    return target


def fetch(repo: str, revision: str, name: str, folder: Path) -> None:
    """Put the hub's file in `folder`, which the caller has locked."""
    # A fixed name: what a killed run leaves behind is deleted by the next.
    draft = folder / ".download"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        path = _obtained(repo, revision, name, draft)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.replace(folder / name)
    except (httpx2.HTTPError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        raise _failure(f"{name} of {repo} at revision {revision}", error) from None
    except (ValueError, RuntimeError, httpx2.InvalidURL) as error:
        raise BureauError(f"cannot download {name} of {repo}: {error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _obtained(repo: str, revision: str, name: str, folder: Path) -> Path:
    """Put the file under `folder`, from the client's cache under HF_HOME or else from the hub."""
    cached = hf.try_to_load_from_cache(repo, name, revision=revision)
    is_damaged = isinstance(cached, str) and not _is_sound(Path(cached))
    # The client would ask the hub even where that can name no newer file.
    if not is_damaged and (_COMMIT.fullmatch(revision) or hf.is_offline_mode()):
        if isinstance(cached, str):
            folder.mkdir(parents=True)
            return Path(shutil.copyfile(cached, folder / "copy"))
        if cached is not None:
            raise NotOnHubError(f"{repo} has no {name} at revision {revision}")
    path = hf.hf_hub_download(
        repo,
        name,
        revision=revision,
        local_dir=folder,
        cache_dir=folder / "empty" if is_damaged else None,
        tqdm_class=ByteBar,
    )
    # The client checks the size alone.
    checksum = _checksum(repo, revision, name) if name.endswith(_WEIGHTS) else None
    if checksum and file_digest(Path(path)) != checksum:
        raise BureauError(f"{name} of {repo} arrived damaged (wrong SHA-256); run again")
    return Path(path)


def _is_sound(cached: Path) -> bool:
    """Check a file in the client's cache, where weights link to a file named by its ETag."""
    tag = cached.resolve().name
    # A mirror's tag may be no checksum, and with no network the file could not be replaced.
    is_checked = cached.suffix in _WEIGHTS and _SHA256.fullmatch(tag) and not hf.is_offline_mode()
    return is_whole(cached) and (not is_checked or file_digest(cached) == tag)


def _headers(repo: str, revision: str, name: str) -> list[httpx2.Headers]:
    """Return the headers of the hub's answer and of each redirect, after one brief attempt."""
    with suppress(httpx2.HTTPError, errors.OfflineModeIsEnabled):
        url = hf.hf_hub_url(repo, name, revision=revision)
        answer = hf.get_session().head(url, headers=build_hf_headers(), timeout=_HEAD_SECONDS)
        return [each.headers for each in (*answer.history, answer)]
    return []


def is_reachable(repo: str, revision: str, name: str) -> bool:
    return bool(_headers(repo, revision, name))


def _checksum(repo: str, revision: str, name: str) -> str | None:
    """Return the SHA-256 that the hub gives for a large file, ignoring a mirror's own ETag."""
    linked = " ".join(each.get("X-Linked-Etag", "") for each in _headers(repo, revision, name))
    return found[0] if (found := _SHA256.search(linked)) else None


def _failure(place: str, error: BaseException) -> BureauError:
    if hf.is_offline_mode():
        return BureauError(f"{place} is not on this machine, and HF_HUB_OFFLINE is set")
    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error
    if not isinstance(error, errors.HfHubHTTPError):
        return BureauError(f"cannot download {place} ({error}). Check the connection and run again")
    status = error.response.status_code
    start = f"the hub refuses {place} (HTTP {status})"
    for kind, advice in _ADVICE.items():
        if isinstance(error, kind):
            return BureauError(f"{start}: {advice}")
    if status == 404 or isinstance(error, errors.RemoteEntryNotFoundError):
        return NotOnHubError(f"{start}: the repository has no such file")
    if status in (401, 403):
        return BureauError(f"{start}. Check the names, and set HF_TOKEN if the model is gated")
    return BureauError(f"{start}. Run again later")
